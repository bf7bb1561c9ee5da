# Errors, cancels and closed cursors release their kernels, and open cursors keep theirs.
# RUN: %python %s

from harness import EAGER, check, start_server, stats, wait_until
from processes import code_kb
from sample import QUERY, ROWS, create_sample, shape

# With no room for unused code, whatever stays mapped is still held by a query.
with start_server({"deformjit.code_size": 0}) as server:
    db, admin = server.connect(), server.connect()
    create_sample(db)
    failing = "SELECT * FROM sample WHERE 1 / (a - 4000) > 0"

    check(db, QUERY, "scan")
    check(db, failing, "scan", error="division by zero")
    catching = f"BEGIN EXECUTE '{failing}'; EXCEPTION WHEN OTHERS THEN RAISE NOTICE 'caught'; END"
    check(db, f"DO $$ {catching} $$", "scan")
    assert code_kb(db.pid) == 0

    db.configure(EAGER)
    db.send("SELECT pg_sleep(600) FROM sample WHERE a < 20")
    wait_until(lambda: code_kb(db.pid), "the kernel is loaded")
    admin.run(f"SELECT pg_cancel_backend({db.pid})")
    assert db.wait(60).error.sqlstate == "57014"
    assert code_kb(db.pid) == 0

    query = "SELECT * FROM sample WHERE b <> 3"
    expected = admin.run(query).rows
    for ending in ("CLOSE c; COMMIT", "COMMIT", "ROLLBACK", "ROLLBACK TO s"):
        db.run(f"BEGIN; SAVEPOINT s; DECLARE c CURSOR FOR {query}")
        rows = db.run("FETCH 10 FROM c").rows
        held = code_kb(db.pid)
        for number in range(3):
            check(db, shape(number), "scan")
        if ending == "ROLLBACK":
            db.run("SELECT deformjit_clear_cache()")
        assert code_kb(db.pid) == held > 0
        before = stats(db)["scan"]["rows"]
        assert rows + db.run("FETCH ALL FROM c").rows == expected
        db.run(ending)
        assert stats(db)["scan"]["rows"] - before == ROWS
        assert code_kb(db.pid) == 0
