# Constant intervals and now() compile, up to the ends of the types and across a change of clocks.
# RUN: %python %s

from edges import edge_values
from harness import EAGER, check, compare, start_server

STEPS = ["1 day", "-1 day -1 second", "25 hours", "1 microsecond", "0", "999999 days"]
# These vary in length or mix signs, so they are calls.
OTHER_STEPS = ["1 month", "1 day -1 hour", "2000000 days"]

with start_server() as server:
    db = server.connect()
    db.run(f"""
        CREATE TABLE edges AS SELECT * FROM {edge_values("date")} AS d,
            {edge_values("timestamp")} AS t, LATERAL (SELECT t::timestamptz AS z) AS z;
        CREATE TABLE spring AS SELECT z::date AS d, z::timestamp AS t, z
        FROM generate_series(timestamptz '2024-03-29', '2024-04-02', '20 minutes') AS z""")
    db.set("timezone", "CET-1CEST,M3.5.0,M10.5.0/3")

    sums = [f"{c} {sign} interval '{{0}}'" for c in "dtz" for sign in "+-"]
    outputs = ", ".join(sum_.format(step) for sum_ in sums for step in STEPS[:3] + OTHER_STEPS[:2])
    check(db, f"SELECT {outputs} FROM spring", "project")
    query = "SELECT * FROM spring WHERE t + interval '1 day' > d - interval '-30 hours'"
    check(db, f"{query} AND z + interval '1 hour' < now()", "scan", absent=["qual"])
    check(
        db, "SELECT z < current_timestamp, now() = transaction_timestamp() FROM spring", "project"
    )

    # Each row on its own, since many fail. The steps are arguments, so few kernels are needed.
    outcomes = set()
    for column in "dtz":
        for (row,) in db.run(f"SELECT DISTINCT ON ({column}) ctid FROM edges").rows:
            for step in STEPS + OTHER_STEPS:
                for sign in "+-":
                    query = f"SELECT {column} {sign} interval '{step}' FROM edges"
                    checked = compare(db, f"{query} WHERE ctid = '{row}'", EAGER)
                    assert checked.stats["project"]["rows"] == 1
                    outcomes.add(bool(checked.result.error))
    assert outcomes == {False, True}

    for moment in ("2000-01-01", "1999-12-31 12:00", "infinity", "-infinity"):
        tests = ", ".join(f"d {op} timestamp '{moment}'" for op in ("<", "<=", "=", "<>", ">"))
        # Unless the moment is a midnight, the last dates cannot be converted to compare with it.
        check(db, f"SELECT {tests} FROM edges", "project")
