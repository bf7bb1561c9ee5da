# Page scans take part in serializable conflicts, also for rows that their kernel rejects.
# RUN: %python %s

from harness import EAGER, INTERPRETED, start_server, stats
from sample import create_sample

with start_server() as server:
    create_sample(server.connect())
    for query, kind in [
        ("SELECT * FROM sample WHERE b = {}", "scan"),
        ("SELECT count(*) FROM sample WHERE b = {}", "aggregate"),
    ]:
        # A write conflicts with an earlier read by its lock, and with a later one by its row.
        for order in ("read write", "write read"):
            outcomes = []
            for settings in (INTERPRETED, EAGER):
                sessions = [server.connect(), server.connect()]
                for db in sessions:
                    db.configure(settings)
                    db.run("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1")
                for step in order.split():
                    for number, db in enumerate(sessions):
                        write = f"INSERT INTO sample (b) VALUES ({100 - number})"
                        db.run(query.format(99 + number) if step == "read" else write)
                outcomes.append([db.attempt("COMMIT").error for db in sessions])
                assert bool(stats(sessions[0])[kind]["rows"]) == (settings is EAGER)
            assert [error and error.sqlstate for error in outcomes[1]] == [None, "40001"]
            assert outcomes[0] == outcomes[1]
