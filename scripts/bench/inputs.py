"""Seeded inputs. Unless it says otherwise, each has the columns id, path and amount."""

import json
import random
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pyarrow import orc, parquet

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
BATCH = 1_000_000
# By the first word of a shape's name.
SUFFIXES = {
    "delivery": "",
    "gzip": ".csv.gz",
    "inventory": ".csv.gz",
    "parquet": ".parquet",
    "orc": ".orc",
    "json": ".jsonl",
}
OLDEST = pl.CompatLevel.oldest()
ID, PATH, AMOUNT = pl.col("id"), pl.col("path"), pl.col("amount")


@dataclass(frozen=True)
class Input:
    shape: str
    records: int
    seed: int

    def make(self) -> str:
        """Writes the file or folder unless it is there, and returns its name."""
        name = Path(f"{self.shape}-{self.records}-{self.seed}")
        stored = self.shape.split("-")[0]
        name = name.with_suffix(SUFFIXES.get(stored, ".csv"))
        if not name.exists():
            unfinished = Path("unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            SHAPES[self.shape](self, unfinished / "input")
            (unfinished / "input").rename(name)
        return str(name)

    def tree(self, size: int, depth: int = 8, syllables: list[str] = SYLLABLES) -> pl.Series:
        """Different paths, each under an earlier one."""
        rng = random.Random(self.seed)
        words = ["".join(rng.choices(syllables, k=rng.randint(2, 5))) for _ in range(5_000)]
        parents = [""]
        nodes: dict[str, None] = {}
        while len(nodes) < max(size, 1):
            reach = rng.random() ** (2 if depth <= 8 else 0.03)
            path = f"{parents[int(len(parents) * reach)]}/{rng.choice(words)}"
            path += rng.choice(("", "", "-v2", ".d", "_01"))
            if path not in nodes:
                nodes[path] = None
                parents.extend([path] * (path.count("/") < depth))
        return pl.Series(list(nodes)).shuffle(self.seed)

    def batches(self, paths: pl.Series, zipf: bool = False) -> Iterator[pl.DataFrame]:
        rng = np.random.default_rng(self.seed)
        weights = 1 / np.arange(1, len(paths) + 1) if zipf else np.ones(len(paths))
        for start in range(0, self.records, BATCH):
            count = min(BATCH, self.records - start)
            chosen = rng.choice(len(paths), count, p=weights / weights.sum())
            amounts = rng.integers(0, 1 << rng.integers(8, 24, count))
            ids = np.arange(start, start + count)
            yield pl.DataFrame({"id": ids, "path": paths.gather(chosen), "amount": amounts})

    def hot(self, **tree: Any) -> Iterator[pl.DataFrame]:
        """20,000 nodes with Zipf traffic: a site's sections."""
        return self.batches(self.tree(20_000, **tree), zipf=True)

    def wide(self) -> Iterator[pl.DataFrame]:
        """A node for every ten records, with even traffic."""
        return self.batches(self.tree(self.records // 10))

    def files(self) -> Iterator[pl.DataFrame]:
        """Each record has its own leaf, in no order: a listing."""
        leaf = pl.format("{}/part-{}.orc", PATH, ID.cast(pl.String).str.zfill(8))
        folders = self.tree(self.records // 20)
        return (batch.with_columns(path=leaf) for batch in self.batches(folders))


Shape = Callable[[Input, Path], None]


def csv(batches: Callable[[Input], Iterator[pl.DataFrame]], *columns: pl.Expr, **form: Any) -> Shape:
    def write(source: Input, name: Path) -> None:
        with name.open("wb") as file:
            for batch in batches(source):
                chosen = batch.select(column.alias(str(at)) for at, column in enumerate(columns))
                (chosen if columns else batch).write_csv(file, include_header=False, **form)

    return write


def named(form: str, batches: Callable[[Input], Iterator[pl.DataFrame]], **columns: pl.Expr) -> Shape:
    """A format whose columns have names, with the defaults of pyarrow or of Polars."""

    def write(source: Input, name: Path) -> None:
        frame = pl.concat(batch.select(**columns) if columns else batch for batch in batches(source))
        if form == "json":
            frame.write_ndjson(name)
        else:
            {"parquet": parquet, "orc": orc}[form].write_table(frame.to_arrow(compat_level=OLDEST), name)

    return write


def delivery(shape: Shape) -> Shape:
    """An inventory of one file, with its manifest."""

    def write(source: Input, name: Path) -> None:
        name.mkdir()
        shape(source, name / "0.parquet")
        (name / "manifest.json").write_text(json.dumps({"fileFormat": "Parquet", "files": [{"key": "0.parquet"}]}))

    return write


def then(shape: Shape, command: str) -> Shape:
    """Runs a command on the file `plain`, to make `input`."""

    def write(source: Input, name: Path) -> None:
        shape(source, name.with_name("plain"))
        subprocess.run(["bash", "-ec", f"{command}; rm plain"], cwd=name.parent, check=True)

    return write


def debian(source: Input) -> Iterator[pl.DataFrame]:
    """The paths of Debian's Contents index, nearly sorted, with made-up amounts."""
    lists = sorted(Path("/var/lib/apt/lists").glob("*_main_Contents-a*"))
    lists = [name for name in lists if "-updates" not in name.name and "security" not in name.name]
    if not lists:
        raise SystemExit("the case debian needs the index: run apt-file update")
    text = subprocess.check_output(["/usr/lib/apt/apt-helper", "cat-file", *lists])
    paths = pl.Series(text.decode(errors="replace").splitlines()).str.replace(r"\s+\S+$", "")
    # The peers would write these as they are, and we escape them.
    paths = "/" + paths.filter(~paths.str.contains(r"[\\[:cntrl:]]"))
    frame = pl.DataFrame({"path": paths.head(source.records)}).with_row_index("id")
    yield frame.with_columns(amount=ID.hash(source.seed) % 100_000)


def charges(source: Input) -> Iterator[pl.DataFrame]:
    """A listing, and beside it the teams of its top two levels and the prices of three classes."""
    folders = source.tree(source.records // 20)
    tops = folders.filter(folders.str.count_matches("/") <= 2).sort()
    teams = pl.DataFrame({"path": tops}).with_columns(team=pl.format("team-{}", PATH.hash() % 40))
    teams.write_csv("teams.csv")
    pl.DataFrame({"class": [f"class-{n}" for n in range(3)], "price": [23, 12, 4]}).write_csv("prices.csv")
    return source.files()


def members(source: Input) -> Iterator[pl.DataFrame]:
    """Records with the id of a node, and beside them the tree of those ids."""
    nodes = pl.DataFrame({"path": source.tree(min(source.records // 5, 1_000_000))}).with_row_index("id", 1)
    parts = PATH.str.extract_groups("(?<above>.*)/(?<name>.*)").struct.unnest()
    tree = nodes.with_columns(parts).join(nodes.rename({"id": "parent", "path": "above"}), "above", "left")
    tree.select(ID, pl.col("parent").fill_null(0), "name").write_csv("tree.csv")
    return source.batches(nodes["id"])


def scattered(count: int) -> pl.Expr:
    return ID.hash(count) % count


def moment(form: str) -> pl.Expr:
    return pl.from_epoch(1_704_067_200 + scattered(366 * 86_400)).dt.strftime(form)


def constant(*texts: str) -> list[pl.Expr]:
    return [pl.lit(text) for text in texts]


CLIENT = pl.format("10.{}.{}.7", scattered(200), scattered(250))
STATUS = pl.when(scattered(30) == 0).then(404).otherwise(200)
MONEY = pl.format("{}.{}", AMOUNT // 100 - 20, (AMOUNT % 100).cast(pl.String).str.zfill(2))
AGENT = '"-" "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"'
REQUEST = pl.format('"GET {}{} HTTP/1.1"', PATH, pl.when(ID % 5 == 0).then(pl.lit("?q=/x")).otherwise(pl.lit("")))
GROUP = pl.format("g{}", ID.hash())
TUPLES = [pl.format("({},{},i{})", GROUP, AMOUNT // place, ID + place) for place in range(1, 11)]
GZIP = "gzip -1 < plain > input"
LONG = [syllable * 13 for syllable in SYLLABLES]
FOREIGN = [*"日本語目録жизньéüßø", "😀"]

SHAPES: dict[str, Shape] = {
    "hot": csv(Input.hot),
    "wide": csv(Input.wide),
    "files": csv(Input.files),
    "debian": csv(debian),
    "deep": csv(lambda source: source.hot(depth=40, syllables=list("abcdefghijklmnop"))),
    "long": csv(lambda source: source.hot(syllables=LONG)),
    "flat": csv(Input.hot, ID, pl.format("/parent/child-{}", scattered(1_000_000)), AMOUNT),
    "sorted": then(csv(Input.files), "LC_ALL=C sort -t , -k 2,2 plain > input"),
    "columns": csv(Input.hot, ID, PATH, AMOUNT, *(scattered(3**n % 997) for n in range(1, 28))),
    "quoted": csv(Input.hot, quote_style="always"),
    "crlf": csv(Input.hot, line_terminator="\r\n"),
    "foreign": csv(lambda source: source.hot(syllables=FOREIGN)),
    "small-files": then(csv(Input.hot), "mkdir input; split -a 5 -n l/10000 plain input/"),
    "gzip": then(csv(Input.hot), GZIP),
    "fsimage": csv(
        Input.files,
        *(PATH, 2 + ID % 2, moment("%F %R"), moment("%F %R"), *constant("134217728", "1")),
        *(AMOUNT * 9, *constant("0", "0", "-rw-r--r--", "etl", "hadoop")),
        separator="\t",
    ),
    "log": csv(
        Input.hot,
        *(CLIENT, *constant("- -"), moment("[%d/%b/%Y:%T +0000]"), REQUEST, STATUS, AMOUNT),
        pl.lit(AGENT),
        separator=" ",
        quote_style="never",
    ),
    "inventory": then(
        csv(
            Input.files,
            *(pl.lit("bucket"), PATH.str.slice(1).str.replace("_", "%3D"), AMOUNT),
            *(moment("%FT%T.000Z"), ID.hash().cast(pl.String), pl.lit("STANDARD")),
            quote_style="always",
        ),
        GZIP,
    ),
    "cloudfront": csv(
        Input.hot,
        *(moment("%F"), moment("%T"), pl.lit("LAX1"), AMOUNT, CLIENT, *constant("GET", "cdn.example.org")),
        *(PATH.str.replace("_", "%20"), STATUS, *constant("-", "Mozilla/5.0%20(X11)", *["-", "Hit"] * 11)),
        separator="\t",
    ),
    **{
        f"{form}-{shape.__name__}": named(form, shape)
        for form in ("parquet", "orc", "json")
        for shape in (Input.hot, Input.wide, Input.files)
    },
    "json-log": named(
        "json",
        Input.hot,
        **dict(time=moment("%FT%T+00:00"), client=CLIENT, user=pl.lit(""), method=pl.lit("GET"), path=PATH),
        **dict(query=pl.lit("q=1"), status=STATUS, amount=AMOUNT, seconds=scattered(9_000) / 1_000),
        **dict(host=pl.lit("www.example.org"), protocol=pl.lit("HTTP/1.1"), request=ID.hash().cast(pl.String)),
        **dict(referrer=pl.lit("https://example.org/"), agent=pl.lit(AGENT[5:-1]), upstream=pl.lit("10.0.0.7:80")),
    ),
    "delivery": delivery(
        named(
            "parquet",
            Input.files,
            **dict(bucket=pl.lit("bucket"), key=PATH.str.slice(1), size=AMOUNT, e_tag=ID.hash().cast(pl.String)),
            **dict(last_modified_date=pl.from_epoch(1_704_067_200 + ID), storage_class=pl.lit("STANDARD")),
        )
    ),
    "folded": csv(Input.hot, PATH.str.slice(1).str.replace_all("/", ";"), AMOUNT, separator=" "),
    "ledger": csv(lambda source: source.batches(source.tree(2_000), zipf=True), moment("%F"), PATH, MONEY),
    "charges": csv(charges, pl.format("class-{}", scattered(3)), PATH, AMOUNT),
    "members": csv(members),
    "routes": csv(
        lambda source: source.batches(source.tree(2_000, depth=3), zipf=True),
        *(ID, pl.format("{}/{}/items/{}", PATH, scattered(1_000_003), scattered(97)), AMOUNT),
    ),
    "levels": csv(
        lambda source: source.hot(depth=4),
        *(AMOUNT, *(PATH.str.split("/").list.get(at, null_on_oob=True) for at in range(1, 5))),
    ),
    "visits": csv(Input.hot, CLIENT, PATH, AMOUNT),
    "few-groups": csv(Input.hot, pl.format("g{}", scattered(1_000)), AMOUNT, pl.format("i{}", ID)),
    "many-groups": csv(Input.hot, pl.format("g{}", scattered(1_000_000)), AMOUNT, pl.format("i{}", ID)),
    "bags": csv(Input.hot, GROUP, "{" + pl.concat_str(TUPLES, separator=",") + "}", separator="\t"),
    "result": then(csv(Input.files), "run-local.sh --count --sum 3 plain --output input"),
    "stored": then(csv(Input.wide), "split -n l/7 --filter 'pathroll-mapper --count --sum 3 --sorted' plain > input"),
}
