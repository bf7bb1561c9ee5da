# Each row of Transitions.def gets its accumulator, and gives the interpreter's results and errors
# for each pair of edge values. The rows are read from the table, so a new one is tested at once.
# RUN: %python %s %project

import re
import subprocess
import sys
from pathlib import Path

from edges import EDGES, edge_values
from harness import EAGER, INTERPRETED, attempt_with, start_server, stats
from plans import kernels

project = Path(sys.argv[1])
EDGES["interval"] = [
    *("0", "1 day", "24 hours", "30 days", "1 month", "-1 day 1 microsecond"),
    *("178000000 years", "-2147483647 days", "2562047788 hours"),
]


def rows_of(table, macro):
    """Has the preprocessor expand the table, and returns the first two fields of each row."""
    command = ["cc", "-E", "-P", "-xc", f"-D{macro}(a, b, c)=@ a b", project / table]
    return re.findall(r'@ (\w+) "?([\w-]+)', subprocess.check_output(command, text=True))


spellings = dict(rows_of("include/deformjit/Accumulators.def", "ACCUMULATOR"))
transitions = dict(rows_of("pg_integration/sink/aggregate/Transitions.def", "TRANSITION"))
assert set(spellings) - set(transitions.values()) == {"Server", "IntervalTally"}

with start_server({"max_parallel_workers_per_gather": 0}) as server:
    db = server.connect()
    # One aggregate for each function and type. The server finishes others from the same state.
    aggregates = db.run("""
        SELECT DISTINCT ON (1, 3) upper(aggtransfn::text), proname, typname FROM pg_aggregate
        JOIN pg_proc p ON p.oid = aggfnoid JOIN pg_type t ON t.oid = proargtypes[0]
        WHERE pronargs = 1 ORDER BY 1, 3, 2""").rows
    tested = set()
    for name in EDGES:
        calls = {
            re.sub("INTERVAL_(AVG_)?ACCUM", "INTERVAL_AVERAGE", function): aggregate
            for function, aggregate, argument in aggregates
            if argument == name
        }
        calls = {function: call for function, call in calls.items() if function in transitions}
        if not calls:
            continue
        db.run(f"""
            DROP TABLE IF EXISTS t;
            CREATE TABLE t AS
            WITH edges AS (SELECT * FROM {edge_values(name)} WITH ORDINALITY e(v, n))
            SELECT a.n * 100 + b.n AS k, unnest(ARRAY[a.v, b.v, a.v]) AS v FROM edges a, edges b;
            CREATE OR REPLACE FUNCTION each_pair(call text) RETURNS SETOF text AS $$
            DECLARE pair int8; result text;
            BEGIN FOR pair IN SELECT DISTINCT k FROM t ORDER BY 1 LOOP
                BEGIN EXECUTE format('SELECT (%s)::text FROM t WHERE k = $1', call)
                    INTO result USING pair;
                EXCEPTION WHEN OTHERS THEN result := SQLERRM; END;
                RETURN NEXT result;
            END LOOP; END $$ LANGUAGE plpgsql""")
        for function, aggregate in calls.items():
            call = f'{aggregate}(v COLLATE "C")' if name == "text" else f"{aggregate}(v)"
            query = f"SELECT each_pair('{call}')"
            before = stats(db)["aggregate"]["rows"]
            actual = attempt_with(db, EAGER, query)
            assert stats(db)["aggregate"]["rows"] > before, (name, call)
            assert not actual.error and actual == attempt_with(db, INTERPRETED, query), (name, call)

            (kernel,) = kernels(db, f"SELECT {call} FROM t WHERE k = 0", "aggregate")
            wanted = spellings[transitions[function]].replace("-average", "-(average|tally)")
            fused = transitions[function] == "Average" and "FLOAT" in function
            assert fused or re.search(rf"\({wanted} ", kernel["description"]), (call, kernel)
            tested.add(function)
    # The first three count rows or add up counts. No aggregate uses the last since 17.
    untested = set(transitions) - tested
    assert untested <= {"INT8INC", "INT8INC_ANY", "INT8PL", "INTERVAL_PL"}, untested
