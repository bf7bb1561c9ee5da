# The fuzzer sees which kinds of kernel ran in each query, also in workers alone.
# RUN: %python %s

from differential import trials
from differential.queries import Query
from harness import start_server

WORKERS = {
    "parallel_setup_cost": "0",
    "parallel_tuple_cost": "0",
    "min_parallel_table_scan_size": "0",
    "parallel_leader_participation": "off",
}
TABLE = "CREATE TABLE t AS SELECT n * 7 % 1000 AS a, n FROM generate_series(1, 3000) n"

with start_server({"deformjit.log_stats": "on"}) as server:
    runner = trials.Runner(server)
    runner.set_up([TABLE])
    for sql, settings, wanted in [
        ("SELECT * FROM t WHERE a > 5", {}, {"scan"}),
        ("SELECT 1", {}, set()),
        ("SELECT * FROM t ORDER BY a, n", {}, {"sorter"}),
        ("SELECT row_number() OVER () FROM t", {}, {"window"}),
        ("SELECT rank() OVER (ORDER BY a) FROM t", {}, {"sorter", "window"}),
        ("SELECT * FROM t WHERE a > 5", WORKERS, {"scan"}),
        ("SELECT * FROM t ORDER BY a, n", WORKERS, {"sorter"}),
    ]:
        outcome = runner.compare(Query(settings, [sql], bool(settings)), trials.EAGER)
        assert not outcome.difference, outcome.difference
        named = outcome.kinds & {"sorter", "window", "join", "aggregate"}
        assert named <= wanted <= outcome.kinds, (sql, outcome.kinds)
        assert bool(outcome.kinds) == bool(wanted), (sql, outcome.kinds)
