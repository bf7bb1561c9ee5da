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
