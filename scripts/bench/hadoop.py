"""The benchmark on the test cluster: the launcher's defaults against Pig and an empty job."""

import os
import re
from pathlib import Path

from cases import CASES, Case
from local import Make
from timing import assert_same, digest, header, interleaved, options, ratio, row, seconds, shell

SCRIPTS = Path(__file__).resolve().parents[2] / "tests/rig/scripts"
RIVALS = {"hot": ["plain", "tuned"], "files": ["plain"], "tiny": ["plain"], "rank-1k": ["rank"]}
ROWS = "hadoop fs -cat 'result/part-*' | LC_ALL=C sort"
# Pig writes the scores as doubles, and a map's keys in any order.
MAPS = r"""hadoop fs -cat 'result/part-*' | jq -r '.group + "\t" + (.mappedTuple | to_entries | sort_by(.key)
  | map({key: (.key | ltrimstr("prefix-")), value: (.value | sub("\\.0\t"; "\t"))}) | from_entries | tojson)' | LC_ALL=C sort"""  # noqa: E501


class Job:
    """A command that starts jobs on the cluster, and what the first of its runs cost there."""

    def __init__(self, who: str, command: str, case: Case, rows: str | None) -> None:
        self.who, self.command, self.case, self.rows = who, command, case, rows
        self.status = ""

    def __call__(self) -> float:
        shell("hadoop fs -rm -r -f result > log")
        taken = seconds(f"{{ {self.command}\n}} > log 2>&1")
        if not self.status:
            jobs = sorted(set(re.findall(r"job_\d+_\d+", Path("log").read_text())))
            client = "hadoop org.apache.hadoop.mapred.JobClient"
            self.status = "".join(shell(f"{client} -status {job} 2> /dev/null") for job in jobs)
            if self.rows:
                assert_same(self.case, self.rows, MAPS if self.who == "rank.pig" else ROWS, self.who)
        return taken

    def total(self, counter: str) -> int:
        return sum(map(int, re.findall(rf"{re.escape(counter)}=(\d+)", self.status)))


def emptied(command: str) -> str:
    """A streaming job that has the settings and the input of a launcher's, and does nothing."""
    return shell(f"{command} --dry-run").split(" -mapper ")[0] + "-mapper 'wc -l' -reducer cat"


def race(name: str, case: Case, source: str) -> None:
    target = f"input{''.join(Path(source).suffixes)}"
    shell(f"hadoop fs -rm -r -f 'input*' result > log; hadoop fs -put -t 4 {source} {target}")
    command = f"pathroll hadoop {options(case)} --input {target} --output result"
    rows = digest(case, f"run-local.sh {options(case)} {source}")
    jobs = [Job("pathroll hadoop", command, case, rows), Job("empty job", emptied(command), case, None)]
    given = f"-p in=input.csv -p out=result -p udf=prefixes.jar -p top=10 -p here={SCRIPTS}"
    for script in RIVALS.get(name, []):
        pig = f"pig {given} -p jars={os.environ['JARS']}/pig {SCRIPTS}/{script}.pig"
        jobs.append(Job(f"{script}.pig", pig, case, rows))
    timings = interleaved(*jobs, rounds=3)
    for job, timing in zip(jobs, timings, strict=True):
        cpu, shuffled = job.total("CPU time spent (ms)") / 1000, job.total("Map output materialized bytes") / 1e6
        row(name, job.who, timing, f"{cpu:.0f}", f"{shuffled:.1f}", ratio(timing, timings[0]))


def hadoop(names: list[str], make: Make) -> None:
    header("case", "job", "seconds", "task CPU", "shuffled MB", "ratio")
    shell('jar cf prefixes.jar -C "$RIG/classes" Prefixes.class')
    for name in names or RIVALS:
        race(name, CASES[name], make(CASES[name]))
