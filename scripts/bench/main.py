"""Runs a benchmark in the current folder, and prints its table as Markdown. See run.sh."""

import argparse

from cases import CASES, Case
from doors import FEATURES, doors
from hadoop import hadoop
from inputs import Input
from local import engines, inflate, parts, release
from scaling import growth, large, lists, threads
from spark import spark

BENCHMARKS = {
    run.__name__: run for run in (engines, inflate, threads, growth, large, lists, parts, release, hadoop, spark, doors)
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="run.sh")
    parser.add_argument("benchmark", choices=BENCHMARKS)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES | FEATURES))
    parser.add_argument("--scale", type=float, default=1, help="times the usual number of records")
    parser.add_argument("--records", type=int, help="in place of the usual number")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    known = CASES | FEATURES if arguments.benchmark == "doors" else CASES
    if unknown := set(arguments.cases) - set(known):
        parser.error(f"{arguments.benchmark} has no case {unknown.pop()}")

    def make(case: Case) -> str:
        return Input(case.shape, arguments.records or round(case.records * arguments.scale), arguments.seed).make()

    BENCHMARKS[arguments.benchmark](arguments.cases, make)


if __name__ == "__main__":
    main()
