# Hashed groups stay within work_mem x hash_mem_multiplier, and spill with the right results.
# RUN: %python %s

from harness import EAGER, INTERPRETED, attempt_with, compare, start_server
from plans import explain, nodes, only

GROUPS = 20_000
WORK_MEM_KB, MULTIPLIER = 512, 2
# A volatile function in the scan's qual looks at the memory of the query around it.
WATCH = """
CREATE FUNCTION watch(int) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
    RAISE NOTICE '%', (SELECT sum(total_bytes) / 1024 FROM pg_backend_memory_contexts
                       WHERE name LIKE 'HashAgg%' OR name IN ('ExprContext', 'deformjit groups'));
    RETURN true;
END $$"""

with start_server() as server:
    db = server.connect()
    db.run(f"""
        CREATE TABLE t AS SELECT i, i / 8 AS k, 'group number ' || i * 7919::int8 % {GROUPS} AS s,
            (i / 4.0)::numeric(12, 2) AS d FROM generate_series(1, 8 * {GROUPS}) AS i;
        ANALYZE t; {WATCH}""")
    db.configure({**only("hashagg"), "work_mem": WORK_MEM_KB, "hash_mem_multiplier": MULTIPLIER})

    for key in ("k", "s"):
        query = f"SELECT {key}, count(*), sum(d), variance(d), max(d) FROM t GROUP BY 1"
        checked = compare(
            db, f"SELECT md5(string_agg(g::text, '' ORDER BY {key})) FROM ({query}) g"
        )
        assert checked.stats["aggregate"]["rows"]
        assert next(nodes(explain(db, query)))["HashAgg Batches"] > 1

    def peak_kb(settings):
        watched = "(SELECT * FROM t WHERE i % 400 <> 0 OR watch(i) LIMIT 40000) AS t"
        result = attempt_with(db, settings, f"SELECT sum(d), variance(d) FROM {watched} GROUP BY k")
        assert not result.error, result.error
        return max(float(notice.text) for notice in result.notices)

    stock, ours = peak_kb(INTERPRETED), peak_kb(EAGER)
    print(f"peak: {stock} kB interpreted, {ours} kB with kernels")
    assert ours <= max(stock, WORK_MEM_KB * MULTIPLIER) * 1.05
