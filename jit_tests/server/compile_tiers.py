# A pipeline is compiled quickly first, and well if it stays hot. A running query moves on to that.
# RUN: %python %s

from harness import EAGER, attempt_with, check, start_server, wait_until
from processes import Compiler, children, complaints, images

ROWS = 100_000
QUERY = "SELECT b, count(*), sum(d) FROM t WHERE a > 0 GROUP BY b"
# Every thousand rows it waits for the compilers, so that both tiers arrive while it runs.
PAUSING = "SELECT b, sum(d), sum(CASE WHEN a % 1000 = 0 THEN pause() END) FROM t GROUP BY b"
SOON = {"jit": "on", "deformjit.compile_rows": 1000}
SETUP = f"""
CREATE TABLE t AS
SELECT a, a % 7 AS b, (a / 8.0)::numeric(10, 2) AS d FROM generate_series(1, {ROWS}) AS a;
ANALYZE t;
CREATE FUNCTION pause() RETURNS int LANGUAGE plpgsql SET jit = off AS $$
BEGIN
    WHILE EXISTS (
        SELECT FROM pg_ls_dir('pg_stat_tmp/deformjit', true, false) AS name
        WHERE name LIKE '%.request')
    LOOP
        PERFORM pg_sleep(0.02);
    END LOOP;
    PERFORM pg_sleep(0.002);
    RETURN 1;
END $$"""


class Recorder(Compiler):
    """Notes the tier of each aggregate's compiler, and runs `if_quick` for quick code."""

    def __init__(self, if_quick=":", if_optimized=":"):
        self._log = server.directory / f"tiers-{len(list(server.directory.glob('tiers-*')))}"
        self._log.touch()
        server.give(self._log)
        super().__init__(
            server,
            f"""if grep -q '(aggregate' "${{1#--job=}}.request"; then case "$*" in
            *--tier=quick*) echo quick >> '{self._log}'; {if_quick};;
            *) echo optimized >> '{self._log}'; {if_optimized};;
            esac; fi""",
        )
        settle(db)
        db.run("SELECT deformjit_clear_cache()")

    def tiers(self):
        settle(db)
        return self._log.read_text().split()


def settle(session):
    wait_until(lambda: not children(session.pid), "the session's compilers have ended")


def rows_in_kernel(session, query, settings):
    return check(session, query, "aggregate", settings=settings).stats["aggregate"]["rows"]


with start_server({"statement_timeout": "60s"}) as server:
    db = server.connect()
    db.run(SETUP)

    # Ten times the rows pay for the optimised code, over any number of connections.
    compiler = Recorder()
    settings = {"jit": "on", "deformjit.compile_rows": ROWS * 0.45, **compiler.settings}
    attempt_with(db, settings, QUERY)
    for run in range(6):
        assert run > 3 or compiler.tiers() == ["quick"], run
        with server.connect() as other:
            check(other, QUERY, "aggregate", settings=settings)
            # Reading the view adds this session's rows to the cluster's.
            other.run("TABLE deformjit_cluster_stats")
            settle(other)
    assert compiler.tiers() == ["quick", "optimized"]
    listed = "SELECT count(compile_ms) FROM deformjit_kernels WHERE kind = 'aggregate'"
    assert db.value(listed) == "2"

    # Eager queries wait for optimised code, and after them nobody needs the quick.
    compiler = Recorder()
    check(db, QUERY, "aggregate", settings=EAGER | compiler.settings)
    with server.connect() as other:
        check(other, QUERY, "aggregate", settings=SOON | compiler.settings)
    assert compiler.tiers() == ["optimized"]

    for tier in ("quick", "optimized"):
        compiler = Recorder()
        only = {"deformjit.tiers": tier, **compiler.settings}
        check(db, PAUSING, "aggregate", settings=SOON | only)
        check(db, PAUSING, "aggregate", settings=EAGER | only)
        assert compiler.tiers() == [tier]

    # Both tiers add to the same groups.
    compiler = Recorder()
    ungoverned = SOON | {"deformjit.sample_rows": 0}
    assert rows_in_kernel(db, PAUSING, ungoverned | compiler.settings) > ROWS / 2
    assert compiler.tiers() == ["quick", "optimized"]

    # Quick code that loses is dropped, and the optimised still gets its chance in that query.
    slow = 'set -- "$@" --slow-down=3000000'
    compiler = Recorder(if_quick=slow)
    only = {"deformjit.tiers": "quick", **compiler.settings}
    assert rows_in_kernel(db, PAUSING, SOON | only) < ROWS / 10
    assert rows_in_kernel(db, PAUSING, SOON | compiler.settings) > ROWS / 2

    # If either tier fails, the other one runs.
    for tier in ("quick", "optimized"):
        compiler = Recorder(**{f"if_{tier}": f'set -- "$@" --cpu=no-{tier}'})
        assert rows_in_kernel(db, PAUSING, ungoverned | compiler.settings) > ROWS / 2
        assert compiler.tiers() == ["quick", "optimized"]
        assert f"unknown CPU 'no-{tier}'" in complaints(server)[-1]

    # A sink will take all rows of its table, so they pay for the compiler before they are read.
    for compile_rows, tiers in ((ROWS * 2, []), (ROWS / 2, ["quick"])):
        compiler = Recorder()
        settings = {"jit": "on", "deformjit.compile_rows": compile_rows, **compiler.settings}
        assert attempt_with(db, settings, "SELECT sum(1 / (a - 2000)) FROM t").error
        assert compiler.tiers() == tiers
        assert len(images(server)) == len(tiers)
