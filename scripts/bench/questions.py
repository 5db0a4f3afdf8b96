"""The peers' side of the jobs that have look-ups, trees, levels, a regex or a list of the worst."""

from queries import Query, Rollup, Sql, both, parent

LINE = r'^\S+\x20\S+\x20\S+\x20\[[^\]]+\]\x20"\S+\x20(?P<path>[^\x20?]+)[^"]*"\x20\d+\x20(?P<amount>\d+)'
QUOTED_LINE = LINE.replace("\\", "\\\\")

MATCHED = Rollup(
    columns="line String",
    delimiter="\t",
    records=Sql(
        f"""SELECT found.path, found.amount::BIGINT AS amount
            FROM (SELECT regexp_extract(line, '{LINE}', ['path', 'amount']) AS found FROM records)""",
        f"WITH extractGroups(line, '{QUOTED_LINE}') AS found SELECT found[1] AS path, toInt64(found[2]) AS amount"
        " FROM records",
    ),
)

# The input has only numbers for ids, and no two in a row, so one simple replacement serves.
FOLDED = Sql("regexp_replace(path, '/[0-9]+', '/:id', 'g')", "replaceRegexpAll(path, '/[0-9]+', '/:id')")

LEVELS = Rollup(
    (("sum", "n"), ("sum", "s")),
    "amount Int64, a String, b String, c String, d String",
    records=both(
        "SELECT rtrim(concat('/', a, '/', b, '/', c, '/', d), '/') AS path, count(*) AS n, sum(amount) AS s"
        " FROM records GROUP BY a, b, c, d"
    ),
)

WITH_PATHS = """WITH RECURSIVE nodes AS (SELECT * FROM @), paths AS (
    SELECT id, concat('/', name) AS path FROM nodes WHERE parent = 0
    UNION ALL SELECT nodes.id, concat(path, '/', name) FROM paths JOIN nodes ON parent = paths.id)
    SELECT path, n, s FROM (SELECT node, count(*) AS n, sum(amount) AS s FROM records GROUP BY node) AS sums
    JOIN paths ON sums.node = paths.id"""
TREE = Rollup(
    (("sum", "n"), ("sum", "s")),
    "id Int64, node Int64, amount Int64",
    records=Sql(
        WITH_PATHS.replace("@", "read_csv('tree.csv')"),
        WITH_PATHS.replace("@", "file('tree.csv', CSVWithNames, 'id Int64, parent Int64, name String')"),
    ),
)

# The peers know that the prefixes have one or two levels, and look them up once for each folder.
WITH_TEAMS = """SELECT folder, coalesce(nullif(two.team, ''), one.team) AS owner, amount * price AS cost
    FROM (SELECT {0} AS folder, class, sum(amount) AS amount FROM records GROUP BY 1, 2) AS sums
    JOIN {1} AS prices ON prices.class = sums.class
    LEFT JOIN {2} AS one ON one.path = {3} LEFT JOIN {2} AS two ON two.path = {4}"""
CHARGEBACK = Rollup(
    (("sum", "cost"),),
    "class String, path String, amount Int64",
    path=both("folder"),
    group=both("owner"),
    records=Sql(
        WITH_TEAMS.format(
            parent("path").duckdb,
            "read_csv('prices.csv')",
            "read_csv('teams.csv')",
            *(f"array_to_string(string_split(folder, '/')[:{end}], '/')" for end in (2, 3)),
        ),
        WITH_TEAMS.format(
            parent("path").clickhouse,
            "file('prices.csv', CSVWithNames, 'class String, price Int64')",
            "file('teams.csv', CSVWithNames, 'path String, team String')",
            *(f"substringIndex(folder, '/', {end})" for end in (2, 3)),
        ),
    ),
)

FOLDERS = Rollup((("count", "*"), ("sum", "(amount < 4096)::Int32")), path=parent("path"))
WORST_TWENTY = "SELECT node, c2, c5 FROM ({}) WHERE c2 > 20 ORDER BY round(c5 / c2, 6) DESC, node LIMIT 20"
WORST = Query(
    Rollup.columns,
    ",",
    Sql(*(WORST_TWENTY.format(rows.split("ORDER BY")[0]) for rows in (FOLDERS.duckdb(), FOLDERS.clickhouse()))),
    exact=3,
)
