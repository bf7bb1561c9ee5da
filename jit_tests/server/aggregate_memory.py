# Groups that are larger in our table than in the server's still stay within the node's memory.
# RUN: %python %s

from harness import EAGER, GOVERNED, INTERPRETED, SWITCHING, check, start_server
from plans import expect_reason, explain, nodes, only

LIMIT_KB = 1024
HASHED = {**only("hashagg"), "work_mem": LIMIT_KB, "hash_mem_multiplier": 1}
LETTERS = ", ".join(f"c{n}" for n in range(24))
COLUMNS = ", ".join(f"chr(65 + k / {3 ** (n % 10)} % 3) AS c{n}" for n in range(24))
CALLS = "count(*), avg(i), avg(i::float8), sum(d), max(d), var_pop(i)"

with start_server() as server:
    db = server.connect()
    db.run(f"""
        CREATE TABLE t AS SELECT i, k, (i / 4.0)::numeric(12, 2) AS d, {COLUMNS}
        FROM generate_series(1, 60000) AS i, mod(i * 7919, 20000) AS k;
        ALTER TABLE t ALTER k SET (n_distinct = 2);
        ANALYZE t""")
    db.configure(HASHED)

    def node(query, settings):
        (found,) = [n for n in nodes(explain(db, query, settings)) if "HashAgg Batches" in n]
        return found

    # A session whose looks have found no kernel looks less often, so each check has its own.
    def aggregated_rows(query, settings):
        with server.connect() as fresh:
            fresh.configure(HASHED)
            checked = check(fresh, query, "aggregate", settings=settings)
        return checked.stats["aggregate"]["rows"]

    def check_within_limit(query, settings):
        stock = node(query, INTERPRETED)
        spills = stock["HashAgg Batches"] > 1
        rows = f"SELECT g::text FROM ({query}) g ORDER BY 1" if spills else query
        aggregated = aggregated_rows(rows, settings)
        # Memory comes in blocks of a sixteenth, and the server's is checked as rarely.
        peak = node(query, settings)["Peak Memory Usage"]
        assert peak <= max(LIMIT_KB, stock["Peak Memory Usage"]) * 1.1, f"{query}\ntook {peak} kB"
        return spills, aggregated

    # Each of these keys takes 16 bytes of ours and 2 of the server's.
    numbers = ", ".join(str(n + 1) for n in range(24))
    for calls, grouping in [
        ("", numbers),
        (", count(*), avg(i), max(d)", numbers),
        (", round(k, i % 3), count(*)", f"{numbers}, 25"),
        (", repeat('long', 9) || k, sum(i::int8)", f"GROUPING SETS (({numbers}, 25), 1, ())"),
    ]:
        # The planner expects few rows, and so it hashes.
        query = f"SELECT {LETTERS}{calls} FROM t WHERE k + 1 BETWEEN 1 AND {{}} GROUP BY {grouping}"
        fitting = query.format(2600)
        assert not check_within_limit(fitting, EAGER)[0]
        expect_reason(db, fitting, "aggregate", "handed back")
        check_within_limit(fitting, GOVERNED)
        assert check_within_limit(query.format(20000), EAGER)[0]
        rescanned = f"SELECT string_agg(g::text, '') FROM ({query.format('y')}) g"
        check(db, f"SELECT md5(({rescanned})) FROM (VALUES (9), (2600), (99)) v (y)", "aggregate")

    # A join makes all these groups from one page, so no hand-back can come between them.
    db.run("CREATE TABLE few AS SELECT generate_series(1, 60) AS f; ANALYZE few")
    db.run("CREATE TABLE part AS SELECT * FROM t WHERE i <= 500")
    db.run("ALTER TABLE part ALTER i SET (n_distinct = 2); ANALYZE part")
    query = (
        f"SELECT {LETTERS}, f, i, count(*) FROM few LEFT JOIN part ON true GROUP BY {numbers}, f, i"
    )
    assert aggregated_rows(f"SELECT g::text FROM ({query}) g ORDER BY 1", EAGER)
    peak = node(query, EAGER)["Peak Memory Usage"]
    assert peak < 4 * LIMIT_KB, f"{query}\ntook {peak} kB"

    # A kernel that comes late finds long keys in the server's table. Once that has spilled, the
    # kernel gets the batches.
    for key in ("repeat('k', 200) || k", "round(k, i % 3)", "ROLLUP (k, i % 2)"):
        shown = key.removeprefix("ROLLUP ")
        query = f"SELECT {shown}, {CALLS} FROM t WHERE k + 1 BETWEEN 1 AND 20000 GROUP BY {key}"
        check_within_limit(query, EAGER)
        check_within_limit(query, {**SWITCHING, "deformjit.lookup_rows": 200})
        late = {**SWITCHING, "deformjit.lookup_rows": 5000}
        assert check_within_limit(query, late)[1] > 20000, query
        stopped = f"SELECT count(*) FROM ({query} HAVING count(*) > y LIMIT {{}}) g"
        stopped = f"SELECT ({stopped}) FROM generate_series(0, 1) y"
        check(db, stopped.format(90000), "aggregate")
        assert aggregated_rows(stopped.format(19000), late) > 2 * 19000, query

    # Rows that the governor leaves to the interpreter give the groups no second state.
    query = "SELECT k, variance(d), stddev(k), sum(-d * 1e18) FROM t GROUP BY k"
    check_within_limit(query, EAGER)
    check_within_limit(query, {**GOVERNED, "deformjit.sample_rows": 3000})
