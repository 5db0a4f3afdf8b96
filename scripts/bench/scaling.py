"""The benchmarks of more threads, more records, and more values than fit in memory."""

from functools import partial

from cases import CASES, Case, M
from local import Make, peer_seconds
from timing import cpu_seconds, header, interleaved, options, peak_mib, ratio, row, seconds, shell

JOB = f"pathroll {options(CASES['files'])}"


def threads(_: list[str], make: Make) -> None:
    """Sixteen threads against two."""
    header("input", "CPU seconds, 16 threads", "2 threads", "ratio", "MiB, 16 threads", "2 threads", "ratio")
    for name, records in (("wide", 7 * M), ("files", 5 * M)):
        commands = [f"{JOB} {make(Case(name, records))} --output out --threads {count}" for count in (16, 2)]
        cpu = interleaved(*(partial(cpu_seconds, command) for command in commands), rounds=9)
        peaks = interleaved(*(partial(peak_mib, command) for command in commands))
        row(name, *cpu, ratio(cpu[0], cpu[1]), *peaks, ratio(peaks[0], peaks[1]))


def warm_seconds(source: str) -> float:
    """Reads the input first, since a host may drop gigabytes from the cache between two runs."""
    shell(f"cat {source} > /dev/null")
    return seconds(f"{JOB} {source} > /dev/null")


def growth(_: list[str], make: Make) -> None:
    """Ten times the records."""
    header("40 M records of `files`", "seconds", "MiB", "against", "seconds", "ratio")
    large, small = (make(Case("files", records)) for records in (40 * M, 4 * M))
    ours, tenth = interleaved(partial(warm_seconds, large), partial(warm_seconds, small))
    row("to `/dev/null`", ours, peak_mib(f"{JOB} {large} > /dev/null"), "4 M records", tenth, ratio(ours, tenth, 1))


def large(_: list[str], make: Make) -> None:
    """The same input against ClickHouse, which needs some 12 GB for it."""
    header("40 M records of `files`", "seconds", "MiB", "against", "seconds", "ratio")
    source = make(Case("files", 40 * M))
    command = f"{JOB} {source} --output out"
    ours, theirs = interleaved(command, partial(peer_seconds, "ClickHouse", "files", source), rounds=3)
    row("to a file", ours, peak_mib(command), "ClickHouse", theirs, ratio(theirs, ours, 1))


def lists(_names: list[str], _make: Make) -> None:
    """One node with very many values, with the default memory and with that of a Hadoop task."""
    header("one node with", "job", "seconds", "MiB")
    for values, limit in ((100, ""), (20, " --memory 96M --threads 1")):
        shell(f"seq {values * M} | sed 's|$|,/a|' > values")
        for task in (f"--distinct 1{limit}", f"rank --group-by 2 --by 1{limit}"):
            command = f"pathroll {task} values --output out"
            row(f"{values} M values", f"`{task}`", *interleaved(command, rounds=3), peak_mib(command))
