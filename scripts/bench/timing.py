"""Times shell commands, and compares what they wrote."""

import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from cases import Case


@dataclass(frozen=True)
class Timing:
    seconds: float
    # Of the largest process.
    peak_mib: float


def shell(command: str) -> str:
    return subprocess.check_output(["bash", "-e", "-o", "pipefail", "-c", command], text=True)


def timed(command: str, runs: int = 3) -> Timing:
    """The best of some runs of a program, or of a pipeline in a shell. The first also measures memory."""
    words = ["bash", "-e", "-o", "pipefail", "-c", command] if {*"|<>"} & {*command} else shlex.split(command)

    def once(*wrapper: str) -> float:
        # Replacing a file would add the time that it takes to free the old one.
        Path("out").unlink(missing_ok=True)
        started = time.perf_counter()
        subprocess.run([*wrapper, *words], check=True)
        return time.perf_counter() - started

    seconds = [once("/usr/bin/time", "-f", "%M", "-o", "peak"), *(once() for _ in range(runs - 1))]
    return Timing(min(seconds), int(Path("peak").read_text()) / 1024)


def options(case: Case) -> str:
    return shlex.join(case.options.split())


def digest(case: Case, rows: str) -> str:
    """Stands for the exact cells that a command prints, the root's aside. A zero has no places."""
    cells = ",".join(map(str, case.query.exact_cells()))
    zeros = r"| sed -E 's/\t0\.0+\b/\t0/g'" * ("Decimal" in case.query.columns)
    order = "| LC_ALL=C sort" * (case.options == "expand")
    return shell(rf"{rows} | grep -avP '^([^\t]*\t)?[/;]\t' | cut -f {cells} {zeros} {order} | cksum")


def assert_same(case: Case, ours: str, theirs: str, who: str) -> None:
    if digest(case, theirs) != ours:
        raise SystemExit(f"the rows of {who} differ from ours, for {case}")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))
