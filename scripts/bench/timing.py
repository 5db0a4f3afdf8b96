"""Times shell commands, and compares what they wrote."""

import shlex
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cases import Case

ROUNDS = 5


@dataclass(frozen=True)
class Timing:
    """The seconds, or another figure, of several runs of one thing."""

    runs: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.runs)

    def __str__(self) -> str:
        """The median, and half the range as a share of it."""
        return f"{self.median:.3g} ±{(max(self.runs) - min(self.runs)) / 2 / self.median:.0%}"


def shell(command: str) -> str:
    return subprocess.check_output(["bash", "-e", "-o", "pipefail", "-c", command], text=True)


def seconds(command: str, *wrapper: str) -> float:
    """Runs a program, or a pipeline in a shell."""
    words = ["bash", "-e", "-o", "pipefail", "-c", command] if {*"|<>"} & {*command} else shlex.split(command)
    # Replacing a file would add the time that it takes to free the old one.
    Path("out").unlink(missing_ok=True)
    started = time.perf_counter()
    subprocess.run([*wrapper, *words], check=True)
    return time.perf_counter() - started


def peak_mib(command: str) -> int:
    """Runs a command, and returns the memory of its largest process."""
    seconds(command, "/usr/bin/time", "-f", "%M", "-o", "peak")
    return round(int(Path("peak").read_text()) / 1024)


def cpu_seconds(command: str) -> float:
    """Runs a command, and returns its user and system time."""
    seconds(command, "/usr/bin/time", "-f", "%U %S", "-o", "cpu")
    return sum(map(float, Path("cpu").read_text().split()))


def interleaved(*rivals: str | Callable[[], float], rounds: int = ROUNDS) -> list[Timing]:
    """Runs each rival in turn, several times, so that a slow minute of the machine slows them all."""
    runs = [partial(seconds, rival) if isinstance(rival, str) else rival for rival in rivals]
    times = [[run() for run in runs] for _ in range(rounds)]
    return [Timing(list(column)) for column in zip(*times, strict=True)]


def ratio(theirs: Timing, ours: Timing, places: int = 2) -> str:
    return f"**{theirs.median / ours.median:.{places}f}x**"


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
