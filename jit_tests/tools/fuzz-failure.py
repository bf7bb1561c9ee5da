# The fuzzer reduces a difference to the rows that it needs, in a script that repeats it.
# RUN: %python %s

from differential import trials
from differential.queries import Query
from harness import start_server

# Stands in for a wrong kernel: one row's result depends on the mode.
SETUP = ["DROP TABLE IF EXISTS t", "CREATE TABLE t (a int)"]
SETUP += [f"INSERT INTO t VALUES ({n})" for n in range(100)]
QUERY = Query({}, ["SELECT 'jit is ' || current_setting('jit') FROM t WHERE a = 37"], False)

with start_server() as server:
    runner = trials.Runner(server)
    runner.set_up(SETUP)
    difference = runner.compare(QUERY, trials.EAGER).difference
    assert "rows[0]" in difference, difference

    trial = runner.shrink(trials.Trial(SETUP, QUERY, trials.EAGER))
    assert trial.setup == [*SETUP[:2], "INSERT INTO t VALUES (37)"], trial.setup
    output = server.run("psql", "-XqAt", input=trials.script(trial, difference)).stdout
    assert output.splitlines() == ["jit is off", "jit is on"], output

    # Replies are compared as bytes, and whatever differs is then found by decoding them.
    ON = "current_setting('jit') = 'on'"
    runner.set_up(
        [
            "CREATE FUNCTION tell() RETURNS int LANGUAGE plpgsql"
            " AS $$BEGIN RAISE NOTICE '%', current_setting('jit'); RETURN 1; END$$"
        ]
    )
    for statements, complaint in [
        ([f"SELECT 'é', CASE WHEN {ON} THEN '' END"], "('é', None)\njitted:      ('é', '')"),
        (["SELECT tell()"], "SELECT: notices[0]"),
        ([f"SELECT 1 / ({ON})::int"], "SELECT: error\ninterpreted: ERROR: division by zero"),
        (["SELECT 1", f"DELETE FROM t WHERE {ON}"], "DELETE: tag"),
        ([f"SELECT pg_terminate_backend(pg_backend_pid()) WHERE {ON}"], "connection was lost"),
    ]:
        difference = runner.compare(Query({}, statements, False), trials.EAGER).difference
        assert complaint in str(difference), (statements, difference)
