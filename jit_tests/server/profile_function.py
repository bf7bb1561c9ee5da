# deformjit_profile ranks every node by its time, and says in the user's SQL what held it back.
# RUN: %python %s

from harness import start_server, wait_until
from plans import PARALLEL, explain, nodes
from processes import Compiler
from sample import QUERY, ROWS, create_sample


def profile(sql, *values):
    arguments = "".join(f", {value}" for value in values)
    call = f"SELECT * FROM deformjit_profile($query${sql}$query${arguments})"
    lines = admin.run(call).records()
    shares = [float(line["share"]) for line in lines]
    assert shares == sorted(shares, reverse=True) and abs(sum(shares) - 100) < 1, lines
    return lines


def find(lines, name):
    (line,) = [line for line in lines if line["node"] == name]
    return line


with start_server() as server:
    admin = server.connect()
    create_sample(admin)
    admin.run("""
        CREATE FUNCTION nap(int) RETURNS int PARALLEL SAFE LANGUAGE plpgsql
            AS 'BEGIN IF $1 = 1 THEN PERFORM pg_sleep(0.3); END IF; RETURN $1; END';
        CREATE FUNCTION same(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
        CREATE AGGREGATE own_sum(int) (SFUNC = int4pl, STYPE = int);
        CREATE TABLE parts (a int, b int) PARTITION BY HASH (a);
        DO $$BEGIN FOR n IN 0..19 LOOP EXECUTE format(
            'CREATE TABLE p%s PARTITION OF parts FOR VALUES WITH (MODULUS 20, REMAINDER %1$s)', n);
        END LOOP; END$$;
        INSERT INTO parts SELECT a, b FROM sample;
        ANALYZE parts;
        SET jit = on""")

    # Every node is there. The wait for a slow compiler is in no node's time.
    sql = "SELECT b, sum(a) FROM sample WHERE a > 5 GROUP BY b ORDER BY 2 LIMIT 3"
    with admin.rolled_back(Compiler(server, "sleep 1").settings):
        lines = profile(sql)
    assert len(lines) == len(list(nodes(explain(admin, sql, options="COSTS OFF"))))
    assert sum(float(line["ms"]) for line in lines) < 900, lines
    aggregate, scan = find(lines, "Aggregate"), find(lines, "Seq Scan on sample")
    assert (aggregate["compiled"], aggregate["kernel_rows"]) == ("yes", str(ROWS)), lines
    assert (scan["compiled"], scan["kernels"]) == ("yes", f"inside node {aggregate['node_id']}")
    assert (scan["rows"], scan["parent_id"]) == (str(ROWS - 5), aggregate["node_id"])
    assert find(lines, "Sort")["rows"] == "3" and find(lines, "Limit")["compiled"] == "no"
    assert not any(line["reason"] or line["calls"] for line in lines), lines

    # Nor if the kernel is looked for in another node, or in a worker.
    for settings, sql in [
        ({}, "SELECT max(n) FROM generate_series(1, 999) AS n"),
        ({**PARALLEL, "parallel_leader_participation": "off"}, "SELECT * FROM sample WHERE b > 9"),
    ]:
        with admin.rolled_back({**settings, **Compiler(server, "sleep 1").settings}):
            lines = [line for line in profile(sql) if line["node"] != "Gather"]
        assert sum(float(line["ms"]) for line in lines) < 900, lines
        assert any(line["compiled"] == "yes" for line in lines), lines

    # Time is counted once, in the node that sleeps, wherever that hangs in the plan.
    slow = "SELECT a FROM sample WHERE nap(a) < 2"
    for sql in (
        f"{slow} ORDER BY ARRAY[c]",  # No kernel takes the scan into this sort.
        f"WITH w AS MATERIALIZED ({slow}) SELECT * FROM w UNION ALL SELECT * FROM w",
        f"SELECT n FROM generate_series(1, 9) AS n WHERE n > ({slow}) ORDER BY -n",
        f"SELECT n FROM generate_series(1, 9) AS n WHERE n NOT IN ({slow})",
    ):
        first, *rest = profile(sql)
        assert first["node"] == "Seq Scan on sample" and float(first["ms"]) >= 300, (sql, first)
        assert first["calls"] == "nap" and all(float(line["ms"]) < 250 for line in rest), rest

    # A reason comes with its expression and a remedy, also for a call that the server counts.
    for tracked in ("all", "none"):
        with admin.rolled_back({"track_functions": tracked}):
            (line,) = profile("SELECT * FROM sample WHERE b < 3 AND same(a) > 5")
        assert (line["compiled"], line["calls"]) == ("partly", "same"), line
        assert "one row at a time" in line["reason"], line
        assert line["expression"] == "(same(a) > 5)" and "rejects most rows" in line["remedy"], line

    # A kernel's node has the time and the calls of the nodes inside it.
    lines = profile("SELECT own_sum(b) FROM parts WHERE a > 0 AND md5(repeat('x', b)) > 'a'")
    aggregate, *inside = lines
    assert aggregate["calls"].startswith("own_sum, md5") and aggregate["share"] == "100", lines
    assert [line["kernels"] for line in inside] == [f"inside node {aggregate['node_id']}"] * 2
    first, *rest = profile("SELECT sum(nap(1000 - n)) FROM generate_series(1, 999) AS n")
    assert (first["node"], first["compiled"], rest[0]["compiled"]) == ("Aggregate", "yes", "no")
    assert float(first["ms"]) >= 300 and float(rest[0]["ms"]) < 250, (first, rest)

    # With samples this small, noise alone would make the governor drop it before long.
    def is_dropped():
        admin.run(rare)
        return "the interpreter was faster" in (profile(rare)[0]["reason"] or "")

    rare = "SELECT n * n + n FROM nans"
    admin.run("CREATE TABLE nans AS SELECT 'NaN'::numeric(9, 2) AS n FROM sample")
    assert profile(rare)[0]["compiled"] == "yes"
    with admin.rolled_back({"deformjit.sample_rows": 2}):
        wait_until(is_dropped, "the governor has dropped the kernel")

    with admin.rolled_back({"deformjit.sort": "off"}):
        lines = profile("SELECT * FROM parts WHERE b = 1 ORDER BY a")
    scans = find(lines, "Seq Scan on partitions of parts")
    assert len(lines) == 3 and (scans["copies"], scans["kernel_rows"]) == ("20", str(ROWS)), lines
    with admin.rolled_back({"enable_partitionwise_aggregate": "on"}):
        lines = profile("SELECT a, count(*) FROM parts GROUP BY a")
    assert sorted(line["copies"] for line in lines) == ["1", "20", "20"], lines

    with admin.rolled_back({**PARALLEL, "parallel_leader_participation": "off"}):
        scan = find(profile(QUERY), "Seq Scan on sample")
        assert (scan["workers"], scan["kernel_rows"], scan["rows"]) == ("2", str(ROWS), "19"), scan
        assert admin.attempt("SELECT deformjit_profile('SELECT 1 / (a - 9) FROM sample')").error
    assert not list(server.data.glob("base/pgsql_tmp/*"))

    with admin.rolled_back({**PARALLEL, "parallel_leader_participation": "off"}):
        lines = profile("SELECT sum(a) FROM sample")
    scan = find(lines, "Seq Scan on sample")
    (partial,) = [line for line in lines if line["node_id"] == scan["parent_id"]]
    assert (partial["workers"], partial["kernel_rows"]) == ("2", str(ROWS)), lines
    assert scan["kernels"] == f"inside node {partial['node_id']}", lines

    # Without a compiler every expression is to blame, so each must be turned back into SQL.
    admin.run("CREATE INDEX ON sample (a); SELECT deformjit_clear_cache()")
    for sql in (
        "SELECT b + 1, avg(d), grouping(b + 1) FROM sample GROUP BY ROLLUP (b + 1)",
        "SELECT b, sum(a) + 1 FROM parts GROUP BY b HAVING max(a) > 3",
        "SELECT a + rank() OVER w FROM sample WINDOW w AS (PARTITION BY b ORDER BY a)",
        "SELECT (SELECT max(i.a + o.b) FROM sample AS i WHERE i.a = o.a) FROM sample AS o",
        "SELECT a + 1 FROM sample JOIN parts USING (a) WHERE sample.b >= parts.b",
        "SELECT * FROM sample AS o, LATERAL (SELECT o.a + n FROM generate_series(1, 2) n) AS l",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n + 1 FROM r WHERE n < 9) TABLE r",
        "SELECT a + 1 FROM sample EXCEPT SELECT b * 2 FROM parts",
        "SELECT generate_series(1, b + 1) FROM sample WHERE b > 5",
        "SELECT ctid, a + 1 FROM sample WHERE b > 5 FOR UPDATE",
        "UPDATE sample SET (a, b) = (SELECT a + 1, 2) WHERE b > 5 RETURNING a * 2",
        "WITH d AS (DELETE FROM parts WHERE b > 1 RETURNING a + 1 AS n) SELECT sum(n) FROM d",
        "INSERT INTO parts SELECT a + 1, b FROM sample WHERE b > 1 ON CONFLICT DO NOTHING",
        "MERGE INTO parts AS p USING sample AS s ON p.a = s.a + 1 "
        "WHEN MATCHED AND s.b > 1 THEN UPDATE SET b = p.b + s.b",
    ):
        for settings in ({}, PARALLEL):
            with admin.rolled_back({**settings, "deformjit.compiler": server.directory / "none"}):
                assert any(line["expression"] for line in profile(sql)), sql
    admin.run("DROP INDEX sample_a_idx")

    bound = "SELECT * FROM sample WHERE a < $1 AND c <> $2 AND b = ANY ($3) AND $4::int IS NULL"
    (line,) = profile(bound, "'20'", "'row 1'", "'{1, 2}'", "NULL")
    assert (line["rows"], line["compiled"]) == ("5", "yes"), line

    # Nothing is stored, and a refresh runs as the view's owner, for the owner alone.
    admin.run("""
        CREATE USER keeper; CREATE USER visitor; GRANT SELECT ON sample TO keeper;
        CREATE MATERIALIZED VIEW kept AS SELECT a FROM sample WHERE a < 9 AND user = 'keeper'
            WITH NO DATA;
        ALTER MATERIALIZED VIEW kept OWNER TO keeper""")
    for sql, rows in [
        (f"CREATE TABLE copy AS {QUERY}", "19"),
        ("REFRESH MATERIALIZED VIEW kept", "8"),
    ]:
        scan = find(profile(sql), "Seq Scan on sample")
        assert (scan["rows"], scan["kernel_rows"]) == (rows, str(ROWS)), scan
    unchanged = "SELECT user, to_regclass('copy'), ispopulated FROM pg_matviews"
    assert admin.run(unchanged).rows == [("postgres", None, "f")]
    visitor = server.connect(user="visitor")
    for sql in ("REFRESH MATERIALIZED VIEW kept", QUERY, f"CREATE TEMP TABLE copy AS {QUERY}"):
        assert visitor.attempt(f"SELECT deformjit_profile('{sql}')").error.sqlstate == "42501"
