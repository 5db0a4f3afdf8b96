"""The benchmarks on one machine."""

import ctypes
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from zlib_ng import gzip_ng

import peers
from cases import CASES, Case
from timing import ROUNDS, assert_same, digest, header, interleaved, options, peak_mib, ratio, row, seconds, shell

Make = Callable[[Case], str]


def peer_seconds(engine: str, name: str, source: str) -> float:
    Path("theirs").unlink(missing_ok=True)
    return float(shell(f"{sys.executable} -B {peers.__file__} {engine} {name} {source} theirs"))


def engines(names: list[str], make: Make) -> None:
    """A first run of each program checks its rows and finds the fastest peer, which we then race."""
    header("case", "pathroll", "MiB", "fastest peer", "seconds", "ratio")
    for name in names or CASES:
        case = CASES[name]
        source = make(case)
        command = f"pathroll {options(case)} {source} --no-output-header --output out"
        memory, rows, first = peak_mib(command), digest(case, "cat out"), {}
        for engine in peers.engines(case):
            first[engine] = peer_seconds(engine, name, source)
            assert_same(case, rows, "cat theirs", engine)
        fastest = min(first, key=first.__getitem__)
        ours, theirs = interleaved(command, partial(peer_seconds, fastest, name, source))
        row(name, ours, memory, fastest, theirs, ratio(theirs, ours, 1))


def inflate_seconds(source: str) -> float:
    started, buffer = time.perf_counter(), bytearray(256 << 10)
    with gzip_ng.GzipNGFile(source) as text:
        while text.readinto(buffer):
            pass
    return time.perf_counter() - started


def inflate(names: list[str], make: Make) -> None:
    """A job on one gzip file, against zlib-ng when it inflates that file and keeps nothing."""
    header("case", "pathroll", "inflating alone", "our time over that")
    for name in names or ["gzip", "inventory"]:
        source = make(CASES[name])
        command = f"pathroll {options(CASES[name])} {source} --output out"
        ours, floor = interleaved(command, partial(inflate_seconds, source))
        row(name, ours, floor, ratio(ours, floor))


def release(names: list[str], make: Make) -> None:
    """This checkout against the one that the variable RELEASE names. Both have to write the same rows."""
    scripts = [Path(__file__).resolve().parents[1], Path(os.environ["RELEASE"]).resolve() / "scripts"]
    header("case", "this checkout", "the release", "ratio")
    for name in names or ["hot", "wide", "files", "debian", "tiny"]:
        case = CASES[name]
        commands = [f"{folder}/run-local.sh {options(case)} {make(case)} --output out" for folder in scripts]
        assert_same(
            case, digest(case, f"{{ {commands[0]}; cat out; }}"), f"{{ {commands[1]}; cat out; }}", "the release"
        )
        ours, theirs = interleaved(*commands, rounds=501 if name == "tiny" else 15)
        row(name, ours, theirs, ratio(theirs, ours))


def without_huge_pages(command: str) -> float:
    # PR_SET_THP_DISABLE, which children inherit.
    ctypes.CDLL(None).prctl(41, 1, 0, 0, 0)
    taken = seconds(command)
    ctypes.CDLL(None).prctl(41, 0, 0, 0, 0)
    return taken


def parts(_: list[str], make: Make) -> None:
    """Each binary and form on its own."""

    def compare(what: str, command: str, who: str, rival: str | Callable[[], float], rounds: int = ROUNDS) -> None:
        memory, (ours, theirs) = peak_mib(command), interleaved(command, rival, rounds=rounds)
        row(what, ours, memory, who, theirs, ratio(theirs, ours))

    header("what", "seconds", "MiB", "against", "seconds", "ratio")
    hot, files, job = make(CASES["hot"]), make(CASES["files"]), options(CASES["hot"])
    for name in ("hot", "wide", "files"):
        source = make(CASES[name])
        local = f"pathroll {job} {source} --output out"
        pipe = f"pathroll-mapper {job} {source} | sort | pathroll-reducer > out"
        compare(f"{name}: mapper, sort and reducer", pipe, "`pathroll`", local)
        compare(f"{name}: two threads", f"{local} --threads 2", "one thread", f"{local} --threads 1")
        if name != "hot":
            compare(f"{name}: huge pages", local, "small pages", partial(without_huge_pages, local))
    task = f"cat {hot} | pathroll-mapper {job} --threads 1 > out"
    compare("hot: mapper on one thread", task, "Polars on two", partial(peer_seconds, "Polars", "hot", hot))

    few = make(Case("hot", 2_000_000))
    prefixes = r"""{ n = split($2, s, "/"); p = ""; for (i = 2; i <= n; i++) print (p = p "/" s[i]) "\t" (i == n) "\t1\t" (i == n) * $3 "\t" $3 }"""  # noqa: E501
    classic = f"mawk -F , '{prefixes}' {few} | sort | datamash -g 1 sum 2-5 > out"
    pipe = f"pathroll-mapper {job} < {few} | sort | pathroll-reducer > out"
    compare("a tenth of hot: mapper, sort and reducer", pipe, "mawk, sort and datamash", classic, 3)

    ample = f"pathroll-mapper {job} --sorted {files} > lines"
    compare("files: mapper with `--memory 64M`", f"{ample} --memory 64M", "ample memory", ample)
    alone = f"pathroll-mapper {job} --sorted --threads 1 {make(CASES['wide'])} > out"
    compare("wide: mapper as a task, with `--memory 96M`", f"{alone} --memory 96M", "ample memory", alone)
    compare("files: reducer", "pathroll-reducer lines > out", "datamash", "datamash -g 1 sum 2-5 < lines > out", 3)
    for program in ("pathroll", "pathroll-mapper", "pathroll-reducer"):
        command = f"{program} {job} --no-output-header /dev/null"
        compare(f"no input: `{program}`", command, "`cat`", "cat /dev/null", 201)

    rollup = f"pathroll {job} {files} --output out"
    shell(f"{rollup}; rm -rf result; mv out result; pathroll {job} --where '1 > 9' {files} --output old")
    for form in ("--format terminal", "--format html", "--baseline old", "--baseline old --format tsv"):
        compare(f"files: `view {form}`", f"pathroll view {form} result > out", "the roll-up", rollup)
