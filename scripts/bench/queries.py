"""A job as each peer runs it fastest: leaves are grouped before their prefixes are listed."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Sql:
    """An expression in the dialects of DuckDB and ClickHouse."""

    duckdb: str
    clickhouse: str


def both(text: str) -> Sql:
    return Sql(text, text)


def numbered(cells: list[str]) -> str:
    return ", ".join(f"{cell} AS c{at}" for at, cell in enumerate(cells))


@dataclass(frozen=True)
class Rollup:
    """Writes our rows but for the root's."""

    # Each a kind (count, sum, max, min, mean, distinct, approx or quantile) and its argument.
    measures: tuple[tuple[str, str], ...] = (("count", "*"), ("sum", "amount"))
    columns: str = "id Int64, path String, amount Int64"
    delimiter: str = ","
    path: Sql = field(default_factory=lambda: both("path"))
    group: Sql | None = None
    # Only with a slash do paths start with the separator.
    separator: str = "/"
    # What is rolled up, as a query on `records`.
    records: Sql | None = None

    def exact_cells(self) -> list[int]:
        """The columns, from 1, that all engines must agree on."""
        keys = 2 if self.group else 1
        rounded = ("mean", "approx", "quantile")
        exact = [at for at, (kind, _) in enumerate(self.measures) if kind not in rounded]
        return [*range(1, keys + 1), *(keys + 3 * at + scope for at in exact for scope in (1, 2, 3))]

    def duckdb(self) -> str:
        leaves, cells = [], []
        for at, (kind, value) in enumerate(self.measures):
            state = f"s{at}"
            if kind in ("count", "sum"):
                is_whole = "Decimal" not in self.columns
                leaves.append(f"{kind}({value}){'::BIGINT' * is_whole} AS {state}")
                own = f"sum(if(own, {state}, 0))"
                cells += [own, f"sum({state}) - {own}", f"sum({state})"]
                continue
            leaf, merge = {
                "max": (f"max({value})", f"max({state}) @"),
                "min": (f"min({value})", f"min({state}) @"),
                "mean": (f"count(*) AS n, sum({value})", f"sum({state}) @ / sum(n) @"),
                "distinct": (value, f"count(DISTINCT {state}) @"),
                "approx": (value, f"approx_count_distinct({state}) @"),
                "quantile": (value, f"approx_quantile({state}, 0.5) @"),
            }[kind]
            leaves.append(f"{leaf} AS {state}")
            cells += [merge.replace("@", scope) for scope in ("FILTER (own)", "FILTER (NOT own)", "")]
        group = f"{self.group.duckdb} AS g, " if self.group else ""
        keys = "g, node" if self.group else "node"
        records = f"({self.records.duckdb})" if self.records else "records"
        by = "" if self.measures[0][0] == "quantile" else "GROUP BY ALL"
        return f"""
            WITH leaves AS (SELECT {group}{self.path.duckdb} AS leaf, {", ".join(leaves)} FROM {records} {by}),
            split AS (SELECT * EXCLUDE leaf, string_split(leaf, '{self.separator}') AS parts FROM leaves),
            prefixes AS (SELECT *, unnest(range({2 if self.separator == "/" else 1}, len(parts) + 1)) AS i FROM split)
            SELECT {keys}, {numbered(cells)}
            FROM (SELECT *, array_to_string(parts[:i], '{self.separator}') AS node, i = len(parts) AS own FROM prefixes)
            GROUP BY {keys} ORDER BY {keys}"""

    def clickhouse(self) -> str:
        leaves, cells = [], []
        for at, (kind, value) in enumerate(self.measures):
            state = f"s{at}"
            if kind in ("count", "sum"):
                leaves.append(f"{kind}({value}) AS {state}")
                cells += [f"sumIf({state}, own)", f"sum({state}) - sumIf({state}, own)", f"sum({state})"]
                continue
            name, parameters = {
                "mean": ("avg", ""),
                "distinct": ("uniqExact", ""),
                "approx": ("uniqHLL12", ""),
                "quantile": ("quantileDD", "(0.01, 0.5)"),
            }.get(kind, (kind, ""))
            simple = kind in ("min", "max")
            leaves.append(f"{name}{'' if simple else 'State'}{parameters}({value}) AS {state}")
            merge = f"{name}OrNull" if simple else f"{name}Merge"
            cells += [f"{merge}If{parameters}({state}, {scope})" for scope in ("own", "NOT own")]
            cells.append(f"{merge}{parameters}({state})")
        group = f"{self.group.clickhouse} AS g, " if self.group else ""
        keys = "g, node" if self.group else "node"
        records = f"({self.records.clickhouse})" if self.records else "records"
        parts = f"splitByChar('{self.separator}', leaf)"
        parts, lead = (f"arrayPopFront({parts})", "") if self.separator == "/" else (parts, " - 1")
        return f"""
            WITH substring(leaf, 1, stop{lead}) AS node, stop{lead} = length(leaf) AS own
            SELECT {keys}, {numbered(cells)}
            FROM (SELECT {group}{self.path.clickhouse} AS leaf, {", ".join(leaves)} FROM {records} GROUP BY ALL)
            ARRAY JOIN arrayCumSum(arrayMap(p -> length(p) + 1, {parts})) AS stop
            GROUP BY {keys} ORDER BY {keys}"""


@dataclass(frozen=True)
class Query:
    """Any other job."""

    columns: str
    delimiter: str
    sql: Sql
    # So many of its first columns are exact.
    exact: int = 7

    def exact_cells(self) -> list[int]:
        return list(range(1, self.exact + 1))

    def duckdb(self) -> str:
        return self.sql.duckdb

    def clickhouse(self) -> str:
        return self.sql.clickhouse


def maps(lists: Sql, value: Sql) -> Sql:
    """Writes each `g` and a map from position to the value of each `row` in its list `best`."""
    return Sql(
        f"""SELECT g, '{{' || array_to_string(list_transform(best,
            lambda row, i: '"' || (i - 1) || '":"' || {value.duckdb} || '"'), ',') || '}}'
            FROM ({lists.duckdb}) ORDER BY g""",
        f"""SELECT g, '{{' || arrayStringConcat(arrayMap((row, i) ->
            concat('"', i - 1, '":"', {value.clickhouse}, '"'), best, arrayEnumerate(best)), ',') || '}}'
            FROM ({lists.clickhouse}) ORDER BY g""",
    )


def best_ten(group: Sql, score: str, item: str) -> Sql:
    """Ties go by the item, as ours do. The root is left out."""
    rest = "AS best FROM records WHERE length(g) > 1 GROUP BY g"
    return Sql(
        f"SELECT {group.duckdb} AS g, min({{a: -{score}, b: {item}}}, 10) {rest}",
        f"SELECT {group.clickhouse} AS g, groupArraySorted(10)((-{score}, {item})) {rest}",
    )


def parent(path: str) -> Sql:
    return Sql(f"parse_dirpath({path})", f"substring({path}, 1, length({path}) - length(basename({path})) - 1)")


RANK = Query(
    "team String, score Int64, item String",
    ",",
    maps(best_ten(both("team"), "score", "item"), Sql(r"-row.a || '\t' || row.b", r"-row.1, '\\t', row.2")),
)
CHILDREN = Query(
    "path String, " + ", ".join(f"c{number} Int64" for number in range(2, 8)),
    "\t",
    maps(best_ten(parent("path"), "c7", "path"), Sql("row.b", "row.2")),
)
BAGS = Query(
    "g String, bag String",
    "\t",
    maps(
        Sql(
            "SELECT g, string_split(bag[3:-3], '),(') AS best FROM records",
            "SELECT g, splitByString('),(', substring(bag, 3, -2)) AS best FROM records",
        ),
        Sql(r"replace(row[length(g) + 2:], ',', '\t')", r"replaceAll(substring(row, length(g) + 2), ',', '\\t')"),
    ),
)
MERGE = Query(
    "path String, a Int64, b Int64, c Int64, d Int64, signature String",
    "\t",
    both("SELECT path, sum(a), sum(b), sum(a + b), sum(c), sum(d), sum(c + d) FROM records GROUP BY 1 ORDER BY 1"),
)
EXPAND = Query(
    Rollup.columns,
    ",",
    Sql(
        """SELECT concat_ws(',', id, array_to_string(parts[:i], '/'), amount) FROM (SELECT *,
            unnest(range(2, len(parts) + 1)) AS i FROM (SELECT *, string_split(path, '/') AS parts FROM records))""",
        """SELECT concat(id, ',', substring(path, 1, stop), ',', amount) FROM records
            ARRAY JOIN arrayCumSum(arrayMap(p -> length(p) + 1, arrayPopFront(splitByChar('/', path)))) AS stop""",
    ),
)
