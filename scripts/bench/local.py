"""The benchmarks on one machine."""

import ctypes
import sys
from collections.abc import Callable
from pathlib import Path

import peers
from cases import CASES, Case
from timing import assert_same, digest, header, options, row, shell, timed

Make = Callable[[Case], str]


def peer_seconds(name: str, source: str, ours: str) -> dict[str, float]:
    """Each peer runs once, and the fastest twice more."""

    def run(engine: str) -> float:
        Path("theirs").unlink(missing_ok=True)
        return float(shell(f"{sys.executable} -B {peers.__file__} {engine} {name} {source} theirs"))

    seconds = {}
    for engine in peers.engines(CASES[name]):
        seconds[engine] = run(engine)
        assert_same(CASES[name], ours, "cat theirs", engine)
    fastest = min(seconds, key=seconds.__getitem__)
    return seconds | {fastest: min(seconds[fastest], run(fastest), run(fastest))}


def engines(names: list[str], make: Make) -> None:
    header("case", "run-local.sh", "MiB", "pipe", *peers.JOBS, "ratio")
    for name in names or CASES:
        case = CASES[name]
        source = make(case)
        local = timed(f"run-local.sh {options(case)} {source} --output out")
        ours = digest(case, "cat out")
        reduce = "| sort | pathroll-reducer" * (case.options != "expand")
        pipe = timed(f"pathroll-mapper {options(case)} {source} {reduce} > out", 1)
        assert_same(case, ours, "cat out", "the pipe")
        theirs = peer_seconds(name, source, ours)
        cells = (f"{theirs[engine]:.3g}" if engine in theirs else "" for engine in peers.JOBS)
        ratio = f"**{min(theirs.values()) / local.seconds:.1f}x**"
        row(name, f"{local.seconds:.3g}", round(local.peak_mib), f"{pipe.seconds:.3g}", *cells, ratio)


def parts(_: list[str], make: Make) -> None:
    """Each binary and form on its own."""

    def compare(what: str, ours: str, rival: str, seconds: float, runs: int = 3) -> None:
        timing = timed(ours, runs)
        ratio = f"**{seconds / timing.seconds:.2f}x**"
        row(what, f"{timing.seconds:.3g}", round(timing.peak_mib), rival, f"{seconds:.3g}", ratio)

    header("what", "seconds", "MiB", "against", "seconds", "ratio")
    hot, files, job = make(CASES["hot"]), make(CASES["files"]), options(CASES["hot"])
    one_thread = timed(f"run-local.sh {job} --threads 1 {hot} --output out").seconds
    fastest = min(peer_seconds("hot", hot, digest(CASES["hot"], "cat out")).values())
    task = f"cat {hot} | pathroll-mapper {job} --threads 1 > out"
    compare("hot: mapper, one thread, from a pipe", task, "the fastest peer", fastest)
    compare("hot: two threads", f"run-local.sh {job} --threads 2 {hot} --output out", "one", one_thread)
    one_thread = timed(f"run-local.sh {job} --threads 1 {files} --output out").seconds
    compare("files: two threads", f"run-local.sh {job} --threads 2 {files} --output out", "one", one_thread)

    packed = f"run-local.sh {job} {make(CASES['gzip'])} --output out"
    inflating = (
        timed(f"{packed} --threads 1").seconds - timed(f"run-local.sh {job} --threads 1 {hot} --output out").seconds
    )
    compare("gzip", packed, "what it adds on one thread", inflating)
    # PR_SET_THP_DISABLE, which children inherit.
    for name in ("wide", "files"):
        command = f"run-local.sh {job} {make(CASES[name])} --output out"
        ctypes.CDLL(None).prctl(41, 1, 0, 0, 0)
        small_pages = timed(command).seconds
        ctypes.CDLL(None).prctl(41, 0, 0, 0, 0)
        compare(f"{name}: huge pages", command, "none", small_pages)

    few = make(Case("hot", 2_000_000))
    prefixes = r"""{ n = split($2, s, "/"); p = ""; for (i = 2; i <= n; i++) print (p = p "/" s[i]) "\t" (i == n) "\t1\t" (i == n) * $3 "\t" $3 }"""  # noqa: E501
    classic = timed(f"mawk -F , '{prefixes}' {few} | sort | datamash -g 1 sum 2-5 > out", 1).seconds
    pipe = f"pathroll-mapper {job} < {few} | sort | pathroll-reducer > out"
    compare("hot, a tenth: mapper, sort, reducer", pipe, "mawk, sort, datamash", classic)

    ample = timed(f"pathroll-mapper {job} --sorted {files} > lines").seconds
    for form in ("--memory 64M", "--memory 64M --sorted"):
        compare(f"files: mapper `{form}`", f"pathroll-mapper {job} {form} {files} > out", "`--sorted`", ample)
    datamash = timed("datamash -g 1 sum 2-5 < lines > out").seconds
    compare("files: reducer", "pathroll-reducer lines > out", "datamash", datamash)
    cat = timed("cat /dev/null", 200).seconds
    for binary in ("mapper", "reducer"):
        compare(f"no input: {binary}", f"pathroll-{binary} {job} /dev/null", "cat", cat, 200)

    computed = timed(f"run-local.sh {job} {files} --output out").seconds
    shell(f"mv out result; run-local.sh {job} --where '1 > 9' {files} --output old")
    for form in ("--format terminal", "--format html", "--baseline old"):
        compare(f"files: `view {form}`", f"pathroll-reducer view {form} result > out", "the roll-up", computed)
    large = f"run-local.sh {job} {make(Case('files', 50_000_000))} --output out"
    compare("files, ten times as many", large, "ten times files", 10 * computed, 1)
