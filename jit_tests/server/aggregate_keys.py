# Hashed and sorted groups form as in the interpreter, and in its order, for every kind of key.
# RUN: %python %s

from edges import EDGES, edge_values
from harness import SWITCHING, check, compare, start_server
from plans import expect_plan, only

# Among them are equal values with unlike bytes, such as 0 and -0, or 'a' and 'a ' as bpchar.
TYPES = [name for name in EDGES if name not in ("money", "time", "timestamptz")]
SUMS = "count(*), sum(v), sum(d)"

with start_server() as server:
    db = server.connect()
    arrays = ", ".join(f"ARRAY(SELECT * FROM {edge_values(name)}) AS {name}_s" for name in TYPES)
    picks = ", ".join(f"{n}_s[1 + v * 17 % cardinality({n}_s)] AS c_{n}" for n in TYPES)
    db.run(f"""
        CREATE TABLE t AS
        SELECT v, (v / 4.0)::numeric(9, 2) AS d, {picks}, (v % 5)::text::name AS c_name,
               (ARRAY['1 day', '24 hours', '1 hour']::interval[])[v % 4] AS c_interval
        FROM generate_series(1, 1500) AS v, (SELECT {arrays}) AS edges""")

    keys = ["c_int4", "c_text", "c_bpchar", "c_bool, c_char, c_int2", "c_int8, c_uuid, c_text"]
    keys += ["c_oid, c_date, c_timestamp", "c_bytea, c_name", "v % 7, c_text LIKE 'a%'"]
    keys += ["c_float4, c_float8", "c_numeric, c_interval", "c_int4, c_int4::int8, c_int4"]
    for method, node in [("hashagg", "HashAggregate"), ("sort", "GroupAggregate")]:
        with db.rolled_back(only(method)):
            for key in keys:
                query = f"SELECT {key}, {SUMS} FROM t GROUP BY {key}"
                expect_plan(db, query, node)
                check(db, query, "aggregate")
            check(db, query, "aggregate", settings=SWITCHING)

    db.configure(only("hashagg"))
    # A table that is exactly full grows at the next lookup, which changes the order.
    for groups in (1, 3, 7, 14, 28, 57, 115, 230, 460):
        db.run(f"CREATE TABLE g AS SELECT v, d, v % {groups} AS k FROM t; ANALYZE g")
        check(db, f"SELECT k, {SUMS} FROM g GROUP BY k", "aggregate")
        db.run("DROP TABLE g")
    check(db, "SELECT DISTINCT c_text, c_int2 FROM t", "aggregate")

    # One key, stored plainly, compressed and out of line.
    db.run("CREATE TABLE stored (k text, v int, d numeric)")
    for storage in ("PLAIN", "EXTENDED", "EXTERNAL"):
        db.run(f"""ALTER TABLE stored ALTER k SET STORAGE {storage};
                   INSERT INTO stored SELECT repeat('k', 3000 + v % 2), v, d FROM t LIMIT 20""")
    checked = compare(db, f"SELECT k, {SUMS} FROM stored GROUP BY k")
    assert len(checked.result.rows) == 2 and checked.stats["aggregate"]["rows"]

    icu = "CREATE COLLATION blind (PROVIDER = icu, LOCALE = 'und-u-ks-level1', DETERMINISTIC = off)"
    if not db.attempt(icu).error:
        db.run("CREATE TABLE c AS SELECT (ARRAY['e', 'E', 'é'])[1 + v % 3] COLLATE blind k FROM t")
        assert check(db, "SELECT count(*) FROM c GROUP BY k", "aggregate").result.rows == [
            ("1500",)
        ]
        assert len(check(db, "SELECT * FROM c WHERE k = 'E'", "qual").result.rows) == 1500
