"""The benchmark on Spark: our SQL against Spark's own, each in a new session.

As a program, it runs the statements on its input, and prints the seconds of the one that writes.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from cases import CASES, Case
from timing import assert_same, digest, header, interleaved, options, ratio, row, shell

SETTINGS = "--master local[*] --driver-memory 6g --conf spark.ui.enabled=false"

# It groups the leaves first, which is its faster plan.
THEIRS = """
CREATE TABLE theirs USING csv OPTIONS (sep '\\t') LOCATION '{output}' AS
WITH leaves AS (SELECT split(path, '/') AS parts, count(*) AS n, sum(amount) AS s FROM {table} GROUP BY path),
prefixes AS (SELECT parts, n, s, explode(sequence(2, size(parts))) AS i FROM leaves),
nodes AS (
  SELECT array_join(slice(parts, 1, i), '/') AS node, sum(if(i = size(parts), n, 0)) AS own_n, sum(n) AS all_n,
    sum(if(i = size(parts), s, 0)) AS own_s, sum(s) AS all_s
  FROM prefixes GROUP BY 1)
SELECT node, own_n, all_n - own_n AS below_n, all_n, own_s, all_s - own_s AS below_s, all_s FROM nodes SORT BY node;
"""


def query_seconds(case: Case, rows: str, who: str, script: str) -> float:
    Path("script.sql").write_text(script)
    taken = float(shell(f"rm -rf result; spark-submit {SETTINGS} {__file__} script.sql 2> log | tail -n 1"))
    assert_same(case, rows, "cat result/part-* | LC_ALL=C sort", who)
    return taken


def spark(names: list[str], make: Callable[[Case], str]) -> None:
    header("case", "input", "pathroll spark", "Spark's own SQL", "ratio")
    for name in names or ["parquet-hot", "parquet-wide", "parquet-files"]:
        case = CASES[name]
        source, output = Path(make(case)).resolve(), Path("result").resolve()
        rows, table = digest(case, f"run-local.sh {options(case)} {source}"), f"parquet.`{source}`"
        shell("rm -rf result")
        launch = f"pathroll spark {options(case)} --output {output} --dry-run"
        scripts = {
            "files": shell(f"{launch} --input {source} -- {SETTINGS} 2> log"),
            "table": shell(f"{launch} --table '{table}' -- {SETTINGS} 2> log"),
            "Spark": THEIRS.format(output=output, table=table),
        }
        rivals = [partial(query_seconds, case, rows, who, script) for who, script in scripts.items()]
        *ours, theirs = interleaved(*rivals, rounds=3)
        for who, timing in zip(scripts, ours, strict=False):
            row(name, who, timing, theirs, ratio(theirs, timing))


if __name__ == "__main__":
    from pyspark.sql import SparkSession

    session = SparkSession.builder.getOrCreate()
    for statement in Path(sys.argv[1]).read_text().split(";\n")[:-1]:
        started = time.perf_counter()
        session.sql(statement)
        if statement.lstrip().startswith("CREATE TABLE"):
            print(time.perf_counter() - started)
