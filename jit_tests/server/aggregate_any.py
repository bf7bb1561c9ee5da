# Every kind of aggregate runs in the kernel of its node, in each form of that node.
# RUN: %python %s

from harness import GOVERNED, check, start_server
from plans import PARALLEL, check_counts, expect_plan, only

CALLS = """
    min(s COLLATE "C"), max(s), min(span), max(span), sum(span), avg(span), sum(cash), bit_and(i),
    bit_or(i::int8), bit_xor(n::int2), trail(i), corr(i, n), md5(string_agg(s, ',')),
    md5(array_agg(span)::text), count(*) FILTER (WHERE n > 5)"""
SORTING = """
    count(DISTINCT n), count(DISTINCT i), count(DISTINCT s), sum(DISTINCT d), avg(DISTINCT n),
    md5(array_agg(DISTINCT d)::text), md5(string_agg(s, ',' ORDER BY n DESC)),
    percentile_cont(0.3) WITHIN GROUP (ORDER BY i), mode() WITHIN GROUP (ORDER BY n),
    percentile_disc(ARRAY[0.1, 0.9]) WITHIN GROUP (ORDER BY d DESC),
    rank(3) WITHIN GROUP (ORDER BY n)"""

with start_server() as server:
    db = server.connect()
    db.run("""
        CREATE FUNCTION follow(state text, x int) RETURNS text LANGUAGE sql
            AS 'SELECT left(md5(concat(state, x)), 6)';
        CREATE AGGREGATE trail(int) (SFUNC = follow, STYPE = text);
        CREATE FUNCTION say(state int, x int) RETURNS int LANGUAGE plpgsql
            AS $$BEGIN RAISE NOTICE '%', state; RETURN state + 1; END$$;
        CREATE AGGREGATE aloud(int) (SFUNC = say, STYPE = int, INITCOND = 0);
        CREATE AGGREGATE from_first(int8) (SFUNC = int8inc_any, STYPE = int8);
        CREATE TABLE t AS
        SELECT i, nullif(i % 5, 4) AS k, i % 3 AS l, nullif(i * 7 % 23, 0) AS n,
               (i / 7.0)::money AS cash, nullif(left(md5((i % 900)::text), i % 20), '') AS s,
               round(i % 40 / 4.0, 2 + i % 3) AS d,
               make_interval(0, i % 3, 0, i % 31, i % 25) AS span
        FROM generate_series(1, 12000) AS i;
        ANALYZE t""")

    def check_all_ways(query, *plan):
        expect_plan(db, query, *plan)
        check(db, query, "aggregate")
        check(db, query, "aggregate", settings=GOVERNED)
        check_counts(db, query, "aggregate")

    for memory in ("64kB", "4MB"):
        db.set("work_mem", memory)
        check_all_ways(f"SELECT {CALLS}, {SORTING} FROM t WHERE i > 3")
        check_all_ways("SELECT count(DISTINCT i), count(DISTINCT s) FROM t")
        check_all_ways(f"SELECT k, {CALLS}, {SORTING} FROM t GROUP BY k", "GroupAggregate")

    db.configure({**only("hashagg"), "work_mem": "64MB"})
    check_all_ways(f"SELECT k, {CALLS} FROM t GROUP BY k HAVING sum(n) > 26000", "HashAggregate")
    for sets, node in [
        ("ROLLUP (k, l)", "MixedAggregate"),
        ("CUBE (k, l)", "MixedAggregate"),
        ("GROUPING SETS (k, l, (k, d), s)", "HashAggregate"),
    ]:
        check_all_ways(f"SELECT k, l, grouping(k, l), sum(d), {CALLS} FROM t GROUP BY {sets}", node)
    check_all_ways("SELECT k, s FROM t UNION SELECT l, s FROM t", "HashAggregate")
    check_all_ways("SELECT aloud(i) FROM t WHERE i % 400 = 0 GROUP BY CUBE (k, l)", "Mixed")

    # Neither of these is the number of different byte strings.
    db.run("CREATE TABLE stored AS SELECT i::int8, (n || repeat(' ', l))::varchar(9) AS v FROM t")
    for call, result in [("count(DISTINCT v::bpchar)", 22), ("from_first(DISTINCT i + 5)", 12005)]:
        rows = check(db, f"SELECT {call} FROM stored", "aggregate").result.rows
        assert rows == [(str(result),)]

    for call in ("sum(cash * 4000000000000)", "sum(span * 4e5)"):
        check(db, f"SELECT {call} FROM t", "aggregate", error="out of range")

    # The leader's counters show its share of the partial aggregate, or the final one.
    db.configure({**PARALLEL, "parallel_leader_participation": "off", "enable_sort": "off"})
    query = "SELECT i / 4, sum(d), avg(n), var_pop(i), max(s), avg(span) FROM t GROUP BY 1"
    db.run("INSERT INTO t SELECT t.* FROM t, generate_series(1, 7); ANALYZE t")
    db.run("CREATE STATISTICS quarters ON (i / 4) FROM t; ANALYZE t")
    query = f"SELECT md5(string_agg(g::text, '' ORDER BY g::text)) FROM ({query}) g"
    expect_plan(db, query, "Finalize HashAggregate", "Partial HashAggregate")
    assert check(db, query, "aggregate").stats["aggregate"]["rows"] > 3000
