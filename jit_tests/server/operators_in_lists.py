# IN, NOT IN, ANY and ALL compile for lists of up to 10,000 items, with and without NULL.
# RUN: %python %s

from harness import EAGER, INTERPRETED, attempt_with, check, start_server, stats, stats_since

# An expression of i for each type.
TYPES = {
    "int2": "i - 16000",
    "int8": "(i - 5000) * 4294967297",
    "oid": "(i::int8 * 143000)",
    "date": "date '1990-01-01' + i",
    "text": "repeat('k', i % 40) || i",
    "bpchar": "i || repeat(' ', i % 3)",
    "uuid": "md5(i::text)",
}

with start_server() as server:
    db = server.connect()
    columns = ", ".join(f"({value})::{name} AS c_{name}" for name, value in TYPES.items())
    db.run(f"""
        CREATE TABLE items AS SELECT i, {columns} FROM generate_series(0, 30000, 3) AS i;
        CREATE TABLE t AS SELECT i, {columns} FROM generate_series(0, 30000, 101) AS i;
        INSERT INTO t DEFAULT VALUES""")

    def items(name, count):
        few = f"SELECT quote_literal(c_{name}) FROM items LIMIT {count}"
        return db.value(f"SELECT array_to_string(ARRAY({few}), ',')")

    for count in (2, 9, 300, 10_000):
        lists = {name: items(name, count) for name in TYPES}
        forms = ["c_{} IN ({})", "c_{} NOT IN ({}, NULL)", "c_{} NOT IN ({})", "c_{} IN (NULL, {})"]
        # Parsing the longest lists takes the most time.
        forms = forms[:1] if count > 300 else forms
        tests = ", ".join(form.format(*pair) for pair in lists.items() for form in forms)
        check(db, f"SELECT {tests} FROM t", "project")
        if count > 2:
            query = f"SELECT * FROM t WHERE c_int8 IN ({lists['int8']})"
            counted = check(db, query, "scan", absent=["qual"]).stats["scan"]
            assert counted["compiled"] == (count == 9), "the length is not part of the kernel"

    tests = """i = ANY ('{}'), i <> ALL ('{}'), i < ALL ('{500,NULL}'), i > ANY ('{{9,700},{5,1}}'),
        i IN (c_int2, 101), c_int2 = ANY ('{-16000,49536,1,2,3,4,5,6,7,8}'::int8[]),
        i = ANY (array_fill(NULL::int, ARRAY[12])), i::numeric IN (101.0, 2.5)"""
    check(db, f"SELECT {tests} FROM t", "project")
    db.run("PREPARE p (int[]) AS SELECT * FROM t WHERE i = ANY ($1)")
    db.set("plan_cache_mode", "force_generic_plan")
    for first in (0, 1000):
        check(db, f"EXECUTE p (ARRAY[{', '.join(map(str, range(first, first + 500)))}])", "scan")
    query = "SELECT * FROM t WHERE i = ANY (ARRAY(SELECT 101))"
    check(db, query, "scan")

    # Partitions share the set of a long parameter. Past a million items there is none.
    db.run("""
        CREATE TABLE parts (i int, part int) PARTITION BY LIST (part);
        CREATE FUNCTION memory(items int) RETURNS int8 LANGUAGE plpgsql AS $$
        DECLARE
            list int[] = ARRAY(SELECT generate_series(1, items));
            found refcursor;
        BEGIN
            OPEN found FOR SELECT FROM parts WHERE i = ANY (list);
            MOVE 9 FROM found;
            RETURN (SELECT sum(total_bytes) FROM pg_backend_memory_contexts);
        END$$""")
    for part in range(10):
        db.run(f"CREATE TABLE part{part} PARTITION OF parts FOR VALUES IN ({part})")
        db.run(f"INSERT INTO parts VALUES (1, {part})")
    for count, searched in ((200_000, True), (1_000_001, False)):
        before = stats(db)
        jitted, interpreted = (
            int(attempt_with(db, settings, f"SELECT memory({count})").rows[0][0])
            for settings in (EAGER, INTERPRETED)
        )
        assert (stats_since(db, before)["scan"]["rows"] >= 9) == searched
        assert jitted - interpreted < 16 * count, (jitted, interpreted)
