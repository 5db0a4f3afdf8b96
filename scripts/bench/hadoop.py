"""The benchmark on the test cluster: the launcher's defaults against Pig and an empty job."""

import os
import re
from pathlib import Path

from cases import CASES, Case
from local import Make
from timing import assert_same, digest, header, options, row, shell, timed

SCRIPTS = Path(__file__).resolve().parents[2] / "tests/rig/scripts"
RIVALS = {"hot": ["plain", "tuned"], "files": ["plain"], "tiny": ["plain"], "rank-1k": ["rank"]}
ROWS = "hadoop fs -cat 'result/part-*' | LC_ALL=C sort"
# Pig writes the scores as doubles, and a map's keys in any order.
MAPS = r"""hadoop fs -cat 'result/part-*' | jq -r '.group + "\t" + (.mappedTuple | to_entries | sort_by(.key)
  | map({key: (.key | ltrimstr("prefix-")), value: (.value | sub("\\.0\t"; "\t"))}) | from_entries | tojson)' | LC_ALL=C sort"""  # noqa: E501


def run(name: str, who: str, command: str, ours: float = 0) -> float:
    """Runs a command, and prints its row from the history of the jobs that it started."""
    shell("hadoop fs -rm -r -f result > log")
    seconds = timed(f"{{ {command}\n}} > log 2>&1", 1).seconds
    jobs = sorted(set(re.findall(r"job_\d+_\d+", Path("log").read_text())))
    status = "".join(shell(f"hadoop org.apache.hadoop.mapred.JobClient -status {job} 2> /dev/null") for job in jobs)

    def total(counter: str) -> int:
        return sum(map(int, re.findall(rf"{re.escape(counter)}=(\d+)", status)))

    cpu, shuffled = total("CPU time spent (ms)") / 1000, total("Map output materialized bytes") / 1e6
    row(name, who, f"{seconds:.1f}", f"{cpu:.0f}", f"{shuffled:.1f}", f"**{seconds / ours:.2f}x**" if ours else "")
    return seconds


def launch(name: str, case: Case, source: str) -> tuple[str, float, str]:
    shell(f"hadoop fs -rm -r -f 'input*' > log; hadoop fs -put -t 4 {source} input{''.join(Path(source).suffixes)}")
    command = f"run-hadoop.sh {options(case)} --input input{''.join(Path(source).suffixes)} --output result"
    seconds = run(name, "run-hadoop.sh", command)
    rows = digest(case, f"run-local.sh {options(case)} {source}")
    assert_same(case, rows, ROWS, "Hadoop")
    return command, seconds, rows


def hadoop(names: list[str], make: Make) -> None:
    header("case", "job", "seconds", "task CPU", "shuffled MB", "against run-hadoop.sh")
    shell('jar cf prefixes.jar -C "$RIG/classes" Prefixes.class')
    for name in names or [*RIVALS, "small-files"]:
        case = CASES[name]
        if name == "small-files":
            whole = make(Case("hot", 2_000_000))
            shell(f"rm -rf parts.csv; mkdir parts.csv; split -a 4 -n l/2000 {whole} parts.csv/")
            launch("a tenth of hot, in one file", case, whole)
            launch("the same in 2,000 files", case, "parts.csv")
            continue
        command, ours, rows = launch(name, case, make(case))
        shell("hadoop fs -rm -r result > log")
        empty = shell(f"{command} --dry-run").split(" -mapper ")[0] + "-mapper 'wc -l' -reducer cat"
        run(name, "empty job, same settings", empty, ours)
        for script in RIVALS.get(name, []):
            given = f"-p in=input.csv -p out=result -p udf=prefixes.jar -p top=10 -p here={SCRIPTS}"
            run(name, f"{script}.pig", f"pig {given} -p jars={os.environ['JARS']}/pig {SCRIPTS}/{script}.pig", ours)
            assert_same(case, rows, MAPS if script == "rank" else ROWS, script)
