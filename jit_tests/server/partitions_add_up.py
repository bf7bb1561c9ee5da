# Partitions that are each too small to look for a kernel get one together.
# RUN: %python %s

from harness import compare, start_server, wait_until

QUERY = "SELECT b % 3, sum(a) FROM parts GROUP BY 1 ORDER BY 1"

with start_server() as server:
    db = server.connect()
    db.run("""
        CREATE TABLE parts (a int, b int) PARTITION BY LIST (b);
        DO $$BEGIN FOR n IN 0..39 LOOP EXECUTE format(
            'CREATE TABLE p%s PARTITION OF parts FOR VALUES IN (%1$s)', n);
        END LOOP; END$$;
        INSERT INTO parts SELECT i, i % 40 FROM generate_series(1, 8000) AS i;
        ANALYZE parts""")
    settings = {"jit": "on", "deformjit.compile_rows": 6000, "deformjit.sample_rows": 0}
    wait_until(
        lambda: compare(db, QUERY, settings).stats["aggregate"]["pages"] > 30,
        "most partitions run the kernel",
    )
