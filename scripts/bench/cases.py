"""What is measured: an input, our options, and the same job for the peers."""

from dataclasses import dataclass, field

from queries import BAGS, CHILDREN, EXPAND, MERGE, RANK, Query, Rollup, Sql, both, parent
from questions import CHARGEBACK, FOLDED, LEVELS, LINE, MATCHED, TREE, WORST

PLAIN = "--count --sum 3"
M = 1_000_000


@dataclass(frozen=True)
class Case:
    shape: str
    records: int
    options: str = PLAIN
    query: Rollup | Query = field(default_factory=Rollup)


def texts(names: str) -> str:
    return ", ".join(f"{name} String" for name in names.split())


NAMED = "--count --sum amount"
INVENTORY = (("count", "*"), ("sum", "size"), ("sum", "0"), ("sum", "0"), ("mean", "size"))
VISITS = "client String, path String, amount Int64"

CASES = {
    "hot": Case("hot", 20 * M),
    "wide": Case("wide", 10 * M),
    "files": Case("files", 5 * M),
    "debian": Case("debian", 10 * M),
    "tiny": Case("hot", 1_000),
    "deep": Case("deep", 10 * M),
    "long": Case("long", 4 * M),
    "flat": Case("flat", 20 * M),
    "sorted": Case("sorted", 5 * M),
    "columns": Case(
        "columns",
        10 * M,
        query=Rollup(columns=Rollup.columns + "".join(f", c{n} Int64" for n in range(27))),
    ),
    **{shape: Case(shape, 20 * M) for shape in ("quoted", "crlf", "foreign", "small-files", "gzip")},
    "fsimage": Case(
        "fsimage",
        5 * M,
        "--preset hdfs-oiv",
        Rollup(
            (
                ("sum", "(mode < 'd')::Int32"),
                ("sum", "(mode >= 'd')::Int32"),
                ("sum", "size"),
                ("sum", "size * copies"),
                ("sum", "(mode < 'd' AND size < 2097152)::Int32"),
                ("max", "modified"),
            ),
            f"path String, copies Int64, {texts('modified read block blocks')}, size Int64, "
            + texts("names space mode owner team"),
            "\t",
            Sql(
                f"if(mode >= 'd', path, {parent('path').duckdb})",
                f"if(mode >= 'd', path, {parent('path').clickhouse})",
            ),
        ),
    ),
    "log": Case(
        "log",
        5 * M,
        "--preset access-log",
        Rollup(
            (("count", "*"), ("sum", "size"), ("approx", "client"), ("sum", "(status >= 400)::Int32")),
            f"{texts('client ident who moment offs request')}, status Int64, size Int64, " + texts("referrer agent"),
            " ",
            Sql(
                "url_decode(split_part(split_part(request, ' ', 2), '?', 1))",
                "decodeURLComponent(cutQueryString(splitByChar(' ', request)[2]))",
            ),
        ),
    ),
    "inventory": Case(
        "inventory",
        5 * M,
        "--preset s3-inventory --columns Bucket,Key,Size,Modified,ETag,Class",
        Rollup(
            INVENTORY,
            f"{texts('bucket name')}, size Int64, {texts('modified etag class')}",
            path=Sql(
                f"'/' || url_decode({parent('name').duckdb})",
                f"'/' || decodeURLFormComponent({parent('name').clickhouse})",
            ),
        ),
    ),
    "cloudfront": Case(
        "cloudfront",
        5 * M,
        "--preset cloudfront",
        Rollup(
            (("count", "*"), ("sum", "size"), ("approx", "client"), ("sum", "(status >= 400)::Int32")),
            f"{texts('day moment edge')}, size Int64, {texts('client method host stem')}, status Int64, "
            + texts(" ".join(f"c{number}" for number in range(24))),
            "\t",
            Sql("url_decode(stem)", "decodeURLComponent(stem)"),
        ),
    ),
    **{
        shape: Case(shape, millions * M, NAMED)
        for shape, millions in {"parquet-hot": 20, "parquet-wide": 10, "parquet-files": 5, "orc-files": 5}.items()
    },
    "json-hot": Case("json-hot", 20 * M, NAMED),
    "json-files": Case("json-files", 5 * M, NAMED),
    "json-log": Case("json-log", 5 * M, NAMED, Rollup(columns="path String, amount Int64")),
    "parquet-inventory": Case(
        "delivery",
        5 * M,
        "--preset s3-inventory",
        Rollup(
            INVENTORY,
            "key String, size Int64",
            path=Sql(f"'/' || {parent('key').duckdb}", f"'/' || {parent('key').clickhouse}"),
        ),
    ),
    "folded": Case(
        "folded",
        20 * M,
        "--preset folded",
        Rollup((("sum", "amount"),), "path String, amount Int64", " ", separator=";"),
    ),
    "ledger": Case(
        "ledger",
        10 * M,
        "--sum 3 --group-by month(1)",
        Rollup(
            (("sum", "amount"),),
            "day String, path String, amount Decimal(18,2)",
            group=both("substring(day, 1, 7)"),
        ),
    ),
    "extremes": Case(
        "visits",
        5 * M,
        "--min 3 --max 3 --mean 3 --min-text 1",
        Rollup((("min", "amount"), ("max", "amount"), ("mean", "amount"), ("min", "client")), VISITS),
    ),
    "distinct": Case("visits", 5 * M, "--distinct 1", Rollup((("distinct", "client"),), VISITS)),
    "quantile": Case("visits", 5 * M, "--quantile 0.5:3", Rollup((("quantile", "amount"),), VISITS)),
    "small-files-list": Case(
        "files",
        5 * M,
        "--parent --count --count-if 3<4096 --as small --derive share=small/count --having count>20"
        " --sort share --limit 20 --scope total",
        WORST,
    ),
    "chargeback": Case(
        "charges",
        5 * M,
        "--columns class,path,amount --no-header --lookup teams.csv --lookup prices.csv --let cost=amount*price"
        " --sum cost --group-by team --parent",
        CHARGEBACK,
    ),
    "routes": Case("routes", 10 * M, f"{PLAIN} --fold-ids", Rollup(path=FOLDED)),
    "levels": Case("levels", 10 * M, "--count --sum 1 --levels 2..", LEVELS),
    "tree": Case("members", 5 * M, "--count --sum 3 --path 2 --tree tree.csv --tree-columns id,parent,name", TREE),
    "regex": Case("log", 5 * M, f"--count --sum amount --regex {LINE}", MATCHED),
    "rank-1k": Case("few-groups", 20 * M, "rank --top 10", RANK),
    "rank-1m": Case("many-groups", 20 * M, "rank --top 10", RANK),
    "children": Case("result", 5 * M, "rank --preset result --by 7 --values 1 --top 10", CHILDREN),
    "bags": Case("bags", 2 * M, "--preset pig-bag", BAGS),
    "merge": Case("stored", 10 * M, "merge", MERGE),
    "expand": Case("hot", 2 * M, "expand", EXPAND),
}
