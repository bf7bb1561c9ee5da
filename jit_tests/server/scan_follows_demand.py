# A scan filters no further ahead than it has been asked to go.
# RUN: %python %s

from harness import SWITCHING, check, compare, start_server

with start_server() as server:
    db = server.connect()
    db.run("""
        CREATE TABLE rules AS SELECT generate_series(1, 2000) AS a;
        CREATE TABLE outer_rows AS SELECT generate_series(1, 1000) AS a""")

    def rows_per_rescan(stop):
        query = f"""SELECT (SELECT r.a FROM rules r WHERE r.a >= {stop} + o.a * 0 LIMIT 1)
                    FROM outer_rows o"""
        check(db, query, "scan")
        return compare(db, query, SWITCHING).stats["scan"]["rows"] / 1000

    # A page holds 226 rows.
    assert rows_per_rescan(1) == 0
    assert 10 < rows_per_rescan(30) <= 60
    assert 500 < rows_per_rescan(1000) <= 1000 + 226
