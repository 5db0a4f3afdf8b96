"""A job as each peer runs it fastest: leaves are grouped before their prefixes are listed."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Sql:
    """An expression in the dialects of DuckDB and ClickHouse."""

    duckdb: str
    clickhouse: str


def both(text: str) -> Sql:
    return Sql(text, text)


@dataclass(frozen=True)
class Rollup:
    """Writes our rows but for the root's."""

    # Each a kind (count, sum, max, min, mean, distinct, approx or quantile) and its argument.
    measures: tuple[tuple[str, str], ...] = (("count", "*"), ("sum", "amount"))
    columns: str = "id Int64, path String, amount Int64"
    delimiter: str = ","
    path: Sql = field(default_factory=lambda: both("path"))
    group: Sql | None = None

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
        by = "" if self.measures[0][0] == "quantile" else "GROUP BY ALL"
        return f"""
            WITH leaves AS (SELECT {group}{self.path.duckdb} AS leaf, {", ".join(leaves)} FROM records {by}),
            split AS (SELECT * EXCLUDE leaf, string_split(leaf, '/') AS parts FROM leaves),
            prefixes AS (SELECT *, unnest(range(2, len(parts) + 1)) AS i FROM split)
            SELECT {keys}, {", ".join(cells)}
            FROM (SELECT *, array_to_string(parts[:i], '/') AS node, i = len(parts) AS own FROM prefixes)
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
        return f"""
            WITH substring(leaf, 1, stop) AS node, stop = length(leaf) AS own
            SELECT {keys}, {", ".join(cells)}
            FROM (SELECT {group}{self.path.clickhouse} AS leaf, {", ".join(leaves)} FROM records GROUP BY ALL)
            ARRAY JOIN arrayCumSum(arrayMap(p -> length(p) + 1, arrayPopFront(splitByChar('/', leaf)))) AS stop
            GROUP BY {keys} ORDER BY {keys}"""


@dataclass(frozen=True)
class Rank:
    """Writes each group and a map of its ten best rows. Ties go by the item, as ours do."""

    columns: str = "g String, score Int64, item String"
    delimiter: str = ","

    def exact_cells(self) -> list[int]:
        return [1, 2]

    def duckdb(self) -> str:
        return r"""
            SELECT g, '{' || array_to_string(list_transform(best,
                lambda row, i: '"' || (i - 1) || '":"' || -row.a || '\t' || row.b || '"'), ',') || '}'
            FROM (SELECT g, min({a: -score, b: item}, 10) AS best FROM records GROUP BY g) ORDER BY g"""

    def clickhouse(self) -> str:
        return r"""
            SELECT g, '{' || arrayStringConcat(arrayMap((row, i) ->
                concat('"', i - 1, '":"', -row.1, '\\t', row.2, '"'), best, arrayEnumerate(best)), ',') || '}'
            FROM (SELECT g, groupArraySorted(10)((-score, item)) AS best FROM records GROUP BY g) ORDER BY g"""
