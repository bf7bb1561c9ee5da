# Partitions and executions share what was lowered, but never a parameter's value or a layout.
# RUN: %python %s

from harness import EAGER, INTERPRETED, attempt_with, check, start_server, stats, stats_since

MEMORY = """SELECT count(*), sum(total_bytes - free_bytes) FROM pg_backend_memory_contexts
    WHERE name = 'deformjit plan'"""
ITEMS = 5000

with start_server({"plan_cache_mode": "force_generic_plan"}) as server:
    db = server.connect()
    db.run("CREATE TABLE parts (part int, a int, s text) PARTITION BY LIST (part)")
    for part in range(20):
        columns = "s text, a int, part int" if part == 7 else "part int, a int, s text"
        db.run(f"""CREATE TABLE p{part} ({columns});
                   ALTER TABLE parts ATTACH PARTITION p{part} FOR VALUES IN ({part})""")
    db.run("INSERT INTO parts SELECT i % 20, i, 'v' || i FROM generate_series(1, 400) AS i")

    items = ",".join(str(3 * i) for i in range(ITEMS))
    query = f"SELECT a + $1, s LIKE $2 FROM parts WHERE a IN ({items})"
    db.run(f"PREPARE jitted (int, text) AS {query}; PREPARE plain (int, text) AS {query}")
    sizes = []
    for arguments in ("1, 'v1%'", "2, '%2'", "NULL, 'v_'", "4, '%4%'"):
        before = stats(db)
        jitted = attempt_with(db, EAGER, f"EXECUTE jitted ({arguments})")
        assert stats_since(db, before)["project"]["rows"] == len(jitted.rows) > 100
        assert jitted == attempt_with(db, INTERPRETED, f"EXECUTE plain ({arguments})")
        sizes.append(tuple(db.run(MEMORY).rows[0]))
    assert len(set(sizes)) == 1 and int(sizes[0][0]) == 1, sizes
    assert 8 * ITEMS < int(sizes[0][1]) < 50 * ITEMS, "there is a set for each layout, and no more"
    db.run("DEALLOCATE jitted")
    assert int(db.run(MEMORY).rows[0][0]) == 0

    # Values that are stored alike keep their types for a function that asks.
    check(
        db,
        "SELECT a + 1, concat(a, 1) FROM p1 UNION ALL "
        "SELECT a + 1, concat(a, date '2000-01-02') FROM p2",
        "project",
    )

    # The fields of a toasted record are parameters like any other.
    db.run("""
        CREATE TABLE long_rows AS SELECT 'v1'::text AS s, repeat('x', 9000) AS filler;
        CREATE TABLE holders AS SELECT long_rows AS r FROM long_rows;
        CREATE FUNCTION matches() RETURNS int8 LANGUAGE plpgsql AS $$
        DECLARE held long_rows = (SELECT r FROM holders);
        BEGIN
            RETURN (SELECT count(*) FROM parts WHERE s > held.s COLLATE "C" OR s = held.filler);
        END$$""")
    rows = {**EAGER, "deformjit.scan": "off"}
    assert check(db, "SELECT matches()", "qual", settings=rows).result.rows == [("399",)]
