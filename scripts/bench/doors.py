"""The same job through each door: the command, the pipe, Hadoop and Spark. All are timed whole."""

from functools import partial
from pathlib import Path

from cases import CASES, NAMED, PLAIN, Case
from hadoop import ROWS, emptied
from local import Make
from spark import SETTINGS
from timing import assert_same, digest, header, interleaved, options, row, seconds, shell

NAMES = ["parquet-wide", "json-hot", "chargeback", "routes", "levels", "tree", "regex"]
FEATURES = {name: CASES[name] for name in NAMES} | {
    "orc-hot": Case("orc-hot", 5_000_000, NAMED),
    "having": Case("files", 5_000_000, f"{PLAIN} --parent --derive mean=sum_3/count --having count>20"),
    "inclusive": Case("hot", 5_000_000, f"{PLAIN} --inclusive"),
}


def cluster_seconds(case: Case, rows: str, command: str, result: str) -> str:
    """One run, since it takes so long."""
    taken = seconds(f"{command} > log 2>&1")
    assert_same(case, rows, result, command)
    return f"{taken:.3g}"


def doors(names: list[str], make: Make) -> None:
    header("case", "pathroll", "the pipe", "Hadoop", "an empty job", "Spark")
    for name in names or FEATURES:
        case = (CASES | FEATURES)[name]
        job, source = options(case), Path(make(case)).resolve()
        command = f"pathroll {job} {source} --no-output-header --output out"
        pipe = f"pathroll-mapper {job} {source} | LC_ALL=C sort | pathroll-reducer {job} > out"
        rows = digest(case, f"{{ {command}; cat out; }}")
        assert_same(case, rows, f"{{ {pipe}; cat out; }}", "the pipe")
        local = interleaved(command, pipe, rounds=3)
        if "--inclusive" in job:
            row(name, *local, "", "", "")
            continue

        shell(f"rm -rf result; hadoop fs -rm -r -f result 'input*' > log; hadoop fs -put {source} input")
        run = partial(cluster_seconds, case, rows)
        launcher = f"pathroll hadoop {job} --input input --output result"
        on_hadoop = run(launcher, ROWS)
        shell("hadoop fs -rm -r result > log")
        idle = seconds(f"{{ {emptied(launcher)}\n}} > log 2>&1")
        on_spark = run(
            f"pathroll spark {job} --input {source} --output {Path('result').resolve()} -- {SETTINGS}",
            "cat result/part-* | LC_ALL=C sort",
        )
        row(name, *local, on_hadoop, f"{idle:.3g}", on_spark)
