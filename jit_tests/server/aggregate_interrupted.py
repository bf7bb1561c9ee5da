# A cancel or an error while groups are hashed, spilled or read back leaves no file and no memory.
# RUN: %python %s

from harness import EAGER, check, start_server, stats, stats_since
from plans import expect_plan, only

ROWS = 20_000
# At its nth call it says how many temporary files there are, and then has the query stop.
STOP = """
CREATE SEQUENCE calls;
CREATE FUNCTION stop(x int, n int, cancels bool) RETURNS int LANGUAGE plpgsql AS $$ BEGIN
    IF nextval('calls') = n THEN
        RAISE NOTICE '%', (SELECT count(*) FROM pg_ls_tmpdir());
        IF NOT cancels THEN RAISE 'stopped'; END IF;
        PERFORM pg_cancel_backend(pg_backend_pid());
    END IF;
    RETURN x;
END $$"""
IN_ARGUMENT = "SELECT k, sum(d), max(s), sum(stop(i, {}, {})) FROM t GROUP BY k"
IN_RESULT = "SELECT k, sum(d), stop(k, {}, {}) FROM t GROUP BY ROLLUP (k, x)"
IN_INPUT = "SELECT count(DISTINCT s), count(DISTINCT i) FROM t WHERE stop(i, {}, {}) > 0"
BEFORE_SORT = "SELECT k % 9, count(DISTINCT i) FROM t WHERE stop(i, {}, {}) > 0 GROUP BY 1"
# A spilled row's arguments are evaluated again when it is read back.
CASES = [
    ("hashagg", IN_ARGUMENT, 50, False),
    ("hashagg", IN_ARGUMENT, ROWS // 2, True),
    ("hashagg", IN_ARGUMENT, ROWS + 3000, True),
    ("hashagg", IN_RESULT, 3000, True),
    ("sort", IN_INPUT, ROWS // 2, True),
    ("sort", BEFORE_SORT, ROWS // 2, True),
]

with start_server() as server:
    db = server.connect()
    db.run(f"""
        CREATE TABLE t AS SELECT i, i % 9973 AS k, md5(i::text) AS s, (i / 4.0)::numeric(9, 2) AS d,
            (i % 2)::text::xid AS x FROM generate_series(1, {ROWS}) AS i;
        ALTER TABLE t ALTER k SET (n_distinct = 2);
        ANALYZE t; {STOP}""")
    db.configure({"work_mem": "64kB", "hash_mem_multiplier": 1})

    def files_and_contexts():
        return db.run("""
            SELECT (SELECT count(*) FROM pg_ls_tmpdir()), count(*) FROM pg_backend_memory_contexts
            WHERE name ~ '^deformjit (groups|spill|values)'""").rows[0]

    def assert_nothing_left():
        assert files_and_contexts() == ("0", "0")

    for method, query, call, has_files in CASES:
        db.configure(only(method))
        expect_plan(db, query.format(0, False), "Hash" if method == "hashagg" else "Aggregate")
        for cancels, sqlstate in ((True, "57014"), (False, "P0001")):
            db.run("ALTER SEQUENCE calls RESTART")
            before = stats(db)
            with db.rolled_back(EAGER):
                result = db.attempt(query.format(call, cancels))
            assert result.error and result.error.sqlstate == sqlstate, (query, result.error)
            assert stats_since(db, before)["aggregate"]["rows"], query
            assert (result.notices[0].text != "0") == has_files, (query, call)
            assert db.value("SELECT last_value FROM calls") == str(call)
            assert_nothing_left()

    # Files of a cursor that stops between batches, and of one that outlives its transaction.
    db.configure(only("hashagg"))
    groups = "SELECT k, sum(d) FROM t GROUP BY k"
    with db.rolled_back(EAGER):
        db.run(f"DECLARE c CURSOR FOR {groups}; SAVEPOINT s; FETCH 3000 c; ROLLBACK TO s")
        assert files_and_contexts() == ("1", "2")
        db.run("FETCH 3000 c; CLOSE c")
        assert_nothing_left()
    db.configure(EAGER)
    db.run(f"BEGIN; DECLARE c CURSOR WITH HOLD FOR {groups}")
    rows = db.run("FETCH 3000 c").rows
    db.run("COMMIT")
    rows += db.run("FETCH ALL c").rows
    db.run("CLOSE c")
    assert_nothing_left()
    assert sorted(rows) == sorted(check(db, f"{groups} ORDER BY k", "aggregate").result.rows)

    db.set("temp_file_limit", "100kB")
    check(db, groups, "aggregate", error="temp_file_limit")
    assert_nothing_left()
