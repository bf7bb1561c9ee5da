# Inserts keep the stock code's rules for uniqueness, size and serializability, and hand it
# whatever is not simple.
# REQUIRES: extension-amcheck, extension-pageinspect
# RUN: %python %s

from btrees import VERIFY, WRITE, check_indexes, page_images, start_btree_server
from harness import EAGER, check, compare, stats, stats_since, wait_until

SHUFFLED = "SELECT g * 7919 % 5003 FROM generate_series(1, 5000) g"


def counted(db, sql):
    before = stats(db)
    db.run(sql)
    counters = stats_since(db, before)["btree"]
    return counters["rows"], counters["handed_back"]


def test_same_pages(server):
    """With the same history, an index is the stock one byte for byte."""
    ours, stock = server.connect(), server.connect()
    ours.configure(VERIFY)
    steps = [
        f"INSERT INTO {{}} {SHUFFLED}",
        # Freed TIDs are used again, inside the posting lists of the second index.
        "DELETE FROM {} WHERE a % 3 = 0",
        "VACUUM {}",
        f"INSERT INTO {{}} {SHUFFLED} ON CONFLICT DO NOTHING",
        "UPDATE {} SET a = -a WHERE a % 5 = 0",
        "INSERT INTO {} SELECT NULL FROM generate_series(1, 900)",
        """MERGE INTO {} USING generate_series(4000, 6000) g ON a = g
           WHEN NOT MATCHED THEN INSERT VALUES (g)""",
    ]
    for db, table in ((ours, "ours"), (stock, "stock")):
        db.run(f"""CREATE TABLE {table} (a int CONSTRAINT {table}_1 UNIQUE);
                   CREATE INDEX {table}_2 ON {table} ((a % 4)) WHERE a IS NOT NULL""")
        for step in steps:
            rows, handed_back = counted(db, step.format(table))
            if db is ours and step.startswith(("INSERT", "UPDATE", "MERGE")):
                assert rows > handed_back, step
    for n in (1, 2):
        assert page_images(stock, f"ours_{n}") == page_images(stock, f"stock_{n}")


def test_uniqueness(db):
    db.run(f"CREATE TABLE u (a int UNIQUE); INSERT INTO u {SHUFFLED}")
    for key in (1, 2500, 5002):
        check(db, f"INSERT INTO u VALUES (-1), ({key})", "btree", error="23505", settings=VERIFY)

    # Dead versions of one key fill pages, so that it is a high key. Vacuum then leaves the first
    # of those pages without it, and only the high key tells that it may be further right.
    db.run("""CREATE TABLE v (a int);
              CREATE UNIQUE INDEX v_key ON v (a) WITH (deduplicate_items = off);
              INSERT INTO v SELECT generate_series(1, 100);
              DO $$ BEGIN FOR i IN 1..900 LOOP
                  DELETE FROM v WHERE a = 200; INSERT INTO v VALUES (200);
              END LOOP; END $$;
              INSERT INTO v SELECT generate_series(201, 900)""")
    db.run("VACUUM v")
    key_200 = "SELECT itemoffset FROM bt_page_items('v_key', 1) WHERE data LIKE 'c8 00%'"
    assert db.run(key_200).rows == [("1",)]
    check(db, "INSERT INTO v VALUES (200)", "btree", error="23505", settings=VERIFY)

    db.run("CREATE TABLE n (a int, b int, UNIQUE NULLS NOT DISTINCT (a, b))")
    db.run("INSERT INTO n VALUES (0, 0)")
    check(db, "INSERT INTO n VALUES (1, NULL), (2, NULL)", "btree", settings=VERIFY)
    check(db, "INSERT INTO n VALUES (1, NULL), (1, NULL)", "btree", error="23505", settings=VERIFY)

    db.run("CREATE TABLE d (a int UNIQUE DEFERRABLE); INSERT INTO d VALUES (1), (2), (3)")
    check(db, "UPDATE d SET a = a + 1", "btree", hands_back=True, settings=VERIFY)
    check(db, "INSERT INTO d VALUES (4), (4)", "btree", error="23505", settings=VERIFY)


def test_sizes(db):
    db.run("CREATE TABLE s (s text); CREATE INDEX ON s (s); INSERT INTO s VALUES ('')")
    noise = "SELECT string_agg(md5(g::text), '') FROM generate_series(1, {}) g"
    check(db, f"INSERT INTO s {noise.format(80)}", "btree", settings=VERIFY)
    db.run("CREATE TABLE stored AS SELECT repeat('a', 9000) AS s")
    check(db, "INSERT INTO s TABLE stored", "btree", hands_back=True, settings=VERIFY)
    for chunks in (90, 300):
        # The message names the row's TID, which the first attempt has moved.
        errors = []
        for settings in (VERIFY, EAGER):
            with db.rolled_back(settings):
                errors.append(db.attempt(f"INSERT INTO s {noise.format(chunks)}").error.text)
        assert errors[0] == errors[1] and "index row" in errors[0], errors


def test_ascending(db):
    """The stock code's shortcut to the last leaf takes over once there are three levels."""
    db.run('CREATE TABLE up (s text COLLATE "C" PRIMARY KEY)')
    with db.rolled_back(WRITE):
        rows, _ = counted(
            db, "INSERT INTO up SELECT lpad(g::text, 400) FROM generate_series(1, 5000) g"
        )
    assert 0 < rows < 1000, rows


def test_partitions(db):
    db.run("""CREATE TABLE parts (a int PRIMARY KEY) PARTITION BY HASH (a);
              CREATE TABLE part0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
              CREATE TABLE part1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1)""")
    insert = f"INSERT INTO parts {SHUFFLED}"
    checked = check(db, f"{insert} RETURNING a", "btree", hands_back=True, settings=VERIFY)
    # A partition's first row is what opens it.
    assert checked.stats["btree"]["rows"] == 5000 - 2
    grouped = "INSERT INTO parts SELECT DISTINCT i FROM generate_series(1, 5000) AS i"
    checked = check(db, grouped, "btree", hands_back=True, settings=VERIFY)
    assert checked.stats["btree"]["rows"] == 5000 - 2
    check(db, f"{insert} UNION ALL SELECT 7", "btree", error="23505", settings=VERIFY)
    upsert = f"{insert} UNION ALL SELECT -1 ON CONFLICT (a) DO UPDATE SET a = 0 RETURNING a::text"
    check(db, upsert, "btree", hands_back=True, settings=VERIFY)


def test_waiting(server, db):
    first, second = server.connect(), server.connect()
    for session in (first, second):
        session.configure(WRITE)
    for key, (ending, clause, outcome) in enumerate(
        [
            ("COMMIT", "", "23505"),
            ("ROLLBACK", "", "INSERT 0 1"),
            ("COMMIT", "ON CONFLICT DO NOTHING", "INSERT 0 0"),
            ("ROLLBACK", "ON CONFLICT DO NOTHING", "INSERT 0 1"),
        ],
        -10,
    ):
        assert counted(first, f"BEGIN; INSERT INTO u VALUES ({key})") == (1, 0)
        second.send(f"INSERT INTO u VALUES ({key}) {clause}")
        wait_until(lambda: db.value(f"SELECT pg_blocking_pids({second.pid})") != "{}", "it waits")
        first.run(ending)
        result = second.wait()
        assert (result.error.sqlstate if result.error else result.tag) == outcome, result

    # Write skew, which only the index's predicate locks can see.
    for session, key in ((first, -20), (second, -21)):
        session.run("BEGIN ISOLATION LEVEL SERIALIZABLE")
        assert counted(session, f"SELECT * FROM u WHERE a = {key}") == (1, 0)
    assert counted(first, "INSERT INTO u VALUES (-21)") == (1, 0)
    assert counted(second, "INSERT INTO u VALUES (-20)") == (1, 0)
    first.run("COMMIT")
    assert second.attempt("COMMIT").error.sqlstate == "40001"


def test_copy(server, db):
    """COPY makes no plan, so in a new session it needs the library to be preloaded."""
    db.run(f"COPY ({SHUFFLED}) TO '{server.directory}/rows'")
    db.run("CREATE TABLE c (a int PRIMARY KEY)")
    copy = f"COPY c FROM '{server.directory}/rows'"
    db.run("ALTER ROLE postgres SET session_preload_libraries = deformjit")
    with server.connect() as session:
        session.configure(VERIFY)
        rows, handed_back = counted(session, copy)
        assert rows == 5000 and handed_back < 50, (rows, handed_back)
        assert compare(session, copy, VERIFY).result.error.sqlstate == "23505"
        assert compare(session, copy.replace(" c ", " nothing "), VERIFY).result.error
        for off in (
            {"deformjit.btree": "read"},
            {"jit_expressions": "off"},
            {"jit_above_cost": -1},
        ):
            check(session, f"TRUNCATE c; {copy}", absent=["btree"], settings={**VERIFY, **off})


with start_btree_server() as server:
    db = server.connect()
    test_same_pages(server)
    test_uniqueness(db)
    test_sizes(db)
    test_ascending(db)
    test_partitions(db)
    test_waiting(server, db)
    test_copy(server, db)
    check_indexes(db)
