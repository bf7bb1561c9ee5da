# An old snapshot sees NULLs and short rows in columns that have since become NOT NULL.
# RUN: %python %s

from harness import EAGER, SWITCHING, check, start_server
from sample import TOO_DEEP

with start_server() as server:
    reader, writer = server.connect(), server.connect()
    writer.run("""
        CREATE TABLE t (a int NOT NULL, b int, c int8 NOT NULL);
        INSERT INTO t SELECT i, nullif(i % 3, 0), i * 1000 FROM generate_series(1, 900) AS i;
        ALTER TABLE t ADD d int;
        INSERT INTO t SELECT i, 1, i, nullif(i % 2, 0) FROM generate_series(901, 1200) AS i""")
    reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    writer.run("""
        UPDATE t SET b = coalesce(b, -1), d = coalesce(d, -1);
        ALTER TABLE t ALTER b SET NOT NULL, ALTER d SET NOT NULL""")

    totals = "SELECT count(b), count(d), sum(c) FROM t"
    # Kernels notice the rows that break the promise, and leave them to the interpreter.
    old = check(reader, totals, "aggregate", hands_back=True)
    assert old.result.rows == [("900", "150", "405765150")]
    assert check(writer, totals, "aggregate").result.rows == [("1200", "1200", "405765150")]
    for settings in (EAGER, SWITCHING):
        by_row = {**settings, "deformjit.scan": "off"}
        for query, kind, chosen in [
            ("SELECT * FROM t WHERE c > 5000 AND b < 2", "scan", settings),
            ("SELECT * FROM t WHERE c > 5000 AND d < 2", "qual", by_row),
            ("SELECT d, c + b FROM t", "project", settings),
        ]:
            check(reader, query, kind, hands_back=True, settings=chosen)
        check(reader, f"SELECT ROW({TOO_DEEP}, a, b, c, d) FROM t", "deform", settings=settings)
