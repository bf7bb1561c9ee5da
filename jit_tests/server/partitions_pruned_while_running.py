# Partitions that get their pipelines only when they first run still have kernels, and right counts.
# RUN: %python %s

from harness import check, start_server
from plans import check_counts, explain, nodes

with start_server() as server:
    db = server.connect()
    db.run("""
        CREATE TABLE parts (a int, b int) PARTITION BY HASH (b);
        DO $$BEGIN FOR n IN 0..9 LOOP EXECUTE format(
            'CREATE TABLE p%s PARTITION OF parts FOR VALUES WITH (MODULUS 10, REMAINDER %1$s)', n);
        END LOOP; END$$;
        INSERT INTO parts SELECT i, i % 40 FROM generate_series(1, 8000) AS i;
        ANALYZE parts""")
    for query, kind in [
        ("SELECT a FROM parts WHERE b = (SELECT 7) AND a % 3 = 0", "scan"),
        ("SELECT sum(a) FROM parts WHERE b = (SELECT max(b) FROM p3)", "aggregate"),
        ("SELECT (SELECT sum(a) FROM parts WHERE b = x) FROM generate_series(1, 3) x", "aggregate"),
    ]:
        assert any(node["Actual Loops"] == 0 for node in nodes(explain(db, query))), query
        assert check(db, query, kind).stats[kind]["pages"]
        check_counts(db, query, kind)
