# Compressed and out-of-line values are read in the kernel, and no row is handed back.
# RUN: %python %s

from harness import check, start_server

with start_server() as server:
    db = server.connect()
    for storage, toasted in (("EXTENDED", "i % 5 < 2"), ("EXTERNAL", "true")):
        db.run(f"""
            DROP TABLE IF EXISTS t; CREATE TABLE t (a int, s text);
            ALTER TABLE t ALTER s SET STORAGE {storage};
            INSERT INTO t
            SELECT i, repeat(md5((i % 50)::text), CASE WHEN {toasted} THEN 100 ELSE 1 END)
            FROM generate_series(1, 6000) AS i""")
        for query, kind in [
            ("SELECT a FROM t WHERE s LIKE 'a%'", "scan"),
            ("SELECT count(*), sum(a) FROM t WHERE s LIKE '%ab%'", "aggregate"),
            ('SELECT md5(s), count(*), md5(max(s COLLATE "C")) FROM t GROUP BY s', "aggregate"),
        ]:
            assert check(db, query, kind).stats[kind]["rows"] >= 6000, query
