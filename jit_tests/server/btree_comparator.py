# On seeded random indexes and keys, kernels agree with _bt_compare on every item of every page
# that they search, build the same pages as the stock code, and find the same rows.
# REQUIRES: extension-amcheck, extension-pageinspect
# RUN: %python %s

import random

from btrees import STRESS, VERIFY, check_indexes, page_images, start_btree_server
from harness import compare, stats, stats_since

# A column's type and index options, its value for a number n around zero, and the types of keys
# that may search it.
TEXT = "repeat(chr(96 + abs(n) % 3 * 70), abs(n) % 5 * abs(n) % 23) || nullif(n / 5, 0)::text"
TEXT = f"coalesce({TEXT}, repeat('A', abs(n)))"
LONG = "repeat('ab', 60 + abs(n) % 9) || n || repeat('c', (n % 11 = 0)::int * 600)"
COLUMNS = [
    ("int2", "", "n * 31", ["int4", "int8"]),
    ("int4", "", "n * 2000003", ["int8"]),
    ("int8", "", "n * 31", ["int2", "int4"]),
    ("int8", "", "n * 9000000000000001", []),
    ("oid", "", "n * 2000003", []),
    ("bool", "", "n > 0", []),
    ('"char"', "", "n % 128", []),
    ("date", "", "date '2000-01-01' + n", ["timestamp"]),
    ("time", "", "time '12:00' + n * interval '1 s'", []),
    ("timestamp", "", "date '2000-01-01' + n", ["date", "timestamptz"]),
    ("timestamptz", "", "date '2000-01-01' + n", []),
    ("uuid", "", "left(md5((n % 3)::text), 16) || left(md5(n::text), 16)", []),
    ('text COLLATE "C"', "", TEXT, []),
    ('text COLLATE "C"', "", LONG, []),
    ("text", "", TEXT, ["name"]),
    ("text COLLATE words", "", f"CASE n % 2 WHEN 0 THEN upper({TEXT}) ELSE {TEXT} END", []),
    ("varchar COLLATE words", "", LONG, []),
    ("text", "text_pattern_ops", TEXT, []),
    ("char(9)", "", "n / 2", ["char(12)"]),
    ("bytea", "", "substr(int4send(n * 257), abs(n) % 4)", []),
    ("name", "", "'n' || n", ['text COLLATE "C"']),
    ("numeric", "", "round(n / 4 * 0.5, abs(n) % 4)", []),
    ("float4", "", "coalesce(nullif(n, 1) * -0.5::float4, 'NaN')", ["float8"]),
    ("interval", "", "n / 2 * CASE n % 2 WHEN 0 THEN interval '1 day' ELSE '24 h' END", []),
    ("float8[]", "", "ARRAY[n / 3, n]", []),
    ("macaddr", "", "left(md5(n::text), 12)", []),
]
ORDERS = ["", "DESC", "NULLS FIRST", "DESC NULLS LAST"]
ROWS = 2500


def shapes(rng):
    """Every kind of column appears in each round, among random neighbours."""
    for _ in range(STRESS):
        left = rng.sample(COLUMNS, len(COLUMNS))
        while left:
            count = rng.randint(1, 4)
            yield left[:count]
            left = left[count:]
    yield [rng.choice(COLUMNS[:12]) for _ in range(32)]


def make_rows(db, rng, table, columns, count, spreads):
    values = []
    for i, ((kind, _, value, _), spread) in enumerate(zip(columns, spreads, strict=True)):
        number = f"(hashint4extended(g, {rng.randrange(10**9)}) % {spread})::int"
        null = f"hashint4extended(g, {rng.randrange(10**9)}) % {8 * len(columns)} = 0"
        typed = f"(SELECT ({value})::{kind} FROM (SELECT {number} AS n) _)"
        values.append(f"CASE WHEN NOT {null} THEN {typed} END AS c{i}")
    db.run(f"CREATE TABLE {table} AS SELECT {', '.join(values)} FROM generate_series(1, {count}) g")


def conditions(rng, columns, equalities, operators, cross_type):
    def clause(i, operator):
        _, opclass, _, others = columns[i]
        cast = f"::{rng.choice(others)}" if others and cross_type else ""
        if opclass and operator != "=":
            operator = f"~{operator}~"
        return f"ours.c{i} {operator} p.c{i}{cast}"

    clauses = [clause(i, "=") for i in range(equalities)]
    if equalities > 1 and rng.random() < 0.3:
        clauses[-1] = f"ours.c{equalities - 1} IS NULL"
    return " AND ".join(clauses + [clause(equalities, operator) for operator in operators])


def compares_arrays(columns, where):
    return any(
        kind.endswith("[]") and f" p.c{i} " in f"{where} " for i, (kind, *_) in enumerate(columns)
    )


def test_shape(db, rng, columns):
    # Few values in the leading columns give equal prefixes, duplicates and posting lists.
    spreads = [rng.choice([2, 6] if len(columns) < 32 else [1, 1, 2]) for _ in columns[1:]]
    spreads.append(rng.choice([20, 1000]))
    make_rows(db, rng, "source", columns, ROWS, spreads)
    make_rows(db, rng, "probes", columns, 80, [min(s + 1, 1000) for s in spreads])
    keys = ", ".join(f"c{i} {c[1]} {rng.choice(ORDERS)}" for i, c in enumerate(columns))
    print([column[0] for column in columns], keys)
    for table in ("ours", "stock"):
        db.run(f"CREATE TABLE {table} (LIKE source); CREATE INDEX {table}_key ON {table} ({keys})")

    db.run("INSERT INTO stock TABLE source")
    before = stats(db)
    db.run("BEGIN")
    for name, value in VERIFY.items():
        db.run(f"SET LOCAL {name} = '{value}'")
    db.run("INSERT INTO ours TABLE source; COMMIT")
    counted = stats_since(db, before)["btree"]
    assert counted["rows"] - counted["handed_back"] > ROWS / 4, counted
    assert page_images(db, "ours_key") == page_images(db, "stock_key")
    check_indexes(db)

    last = len(columns) - 1
    ranges = [[">"], [">="], ["<"], ["<="], [">=", "<="], [">", "<="], [">=", "<"]]
    searches = [(last + 1, [], False), (rng.randint(1, last + 1), [], True)]
    searches += [(rng.randint(0, last), rng.choice(ranges), rng.random() < 0.3) for _ in range(2)]
    for equalities, operators, cross_type in searches:
        where = conditions(rng, columns, equalities, operators, cross_type)
        found = f"ARRAY(SELECT ctid FROM ours WHERE {where} LIMIT 500)"
        checked = compare(db, f"SELECT md5({found}::text) FROM probes p", VERIFY)
        assert not checked.result.error, f"{where}: {checked.result.error}"
        # With one bound, the scan may start at the index's first item, without a search.
        # The operators of these may disagree with the order, and are left to the server.
        if "::timestamptz" in where or compares_arrays(columns, where):
            assert not checked.stats["btree"]["rows"], where
        elif equalities or len(operators) == 2:
            counted = checked.stats["btree"]
            assert counted["rows"] > counted["handed_back"], where
    db.run("DROP TABLE source, probes, ours, stock")


with start_btree_server() as server:
    db = server.connect()
    icu = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
    if db.attempt(f"CREATE COLLATION words ({icu})").error:
        db.run("CREATE COLLATION words (locale = 'C.UTF-8')")
    rng = random.Random(6)
    for columns in shapes(rng):
        test_shape(db, rng, columns)
