# Above a page scan, a row that changes while we wait for its lock is checked again.
# RUN: %python %s

from harness import EAGER, INTERPRETED, start_server, stats, wait_until
from sample import create_sample

# Of three wanted rows, one no longer qualifies, one has changed and one is gone.
RIVAL = """BEGIN;
    UPDATE sample SET b = 0 WHERE a = 10; UPDATE sample SET c = 'changed' WHERE a = 17;
    DELETE FROM sample WHERE a = 24"""
WHERE = "WHERE b = 3 AND a < 40"

with start_server() as server:
    rival = server.connect()
    for statement, waits in [
        (f"SELECT ctid, a + 1, c FROM sample {WHERE} FOR UPDATE", True),
        (f"SELECT * FROM sample {WHERE} FOR SHARE SKIP LOCKED", False),
        (f"UPDATE sample SET d = d + 1 {WHERE} RETURNING a, c, d", True),
        (f"DELETE FROM sample {WHERE} RETURNING a, c", True),
    ]:
        results = []
        for settings in (INTERPRETED, EAGER):
            rival.run("DROP TABLE IF EXISTS sample")
            create_sample(rival)
            rival.run(RIVAL)
            db = server.connect()
            db.configure(settings)
            db.send(statement)
            if waits:
                blocked = f"SELECT pg_blocking_pids({db.pid}) <> '{{}}'"
                wait_until(lambda query=blocked: rival.value(query) == "t", "it waits for a row")
                rival.run("COMMIT")
            results.append(db.wait(60))
            rival.attempt("COMMIT")
        assert results[0] == results[1] and len(results[1].rows) == 3 + waits, results
        assert stats(db)["scan"]["rows"] > 0
