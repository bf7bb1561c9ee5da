# A function that kernels call sees each row once, in order, and none that it otherwise would not.
# RUN: %python %s

from harness import EAGER, SWITCHING, check, start_server
from sample import create_sample

with start_server() as server:
    db = server.connect()
    create_sample(db)
    for name, volatility in [("seen", "STABLE"), ("volatile", "VOLATILE")]:
        db.run(f"""CREATE FUNCTION {name}(n int) RETURNS int {volatility} LANGUAGE plpgsql COST 1
                   AS $$ BEGIN RAISE NOTICE '{name} %', n; RETURN n; END $$""")
    db.run("DELETE FROM sample WHERE a > 300; UPDATE sample SET c = repeat(c, 900) WHERE a = 99")
    db.run("UPDATE sample SET b = NULL WHERE a % 50 = 0")

    for query, kind, error in [
        ("SELECT a FROM sample WHERE seen(a) > 9 AND seen(b) = 2 LIMIT 30", "qual", None),
        ("SELECT a FROM sample WHERE CASE WHEN seen(a) > 0 THEN c <> 'row 5' END", "qual", None),
        ("SELECT a FROM sample WHERE a < 9 OR seen(a) > 200 AND b = 1", "qual", None),
        ("SELECT seen(a), CASE WHEN b = 1 THEN seen(-a) END FROM sample", "project", None),
        ("SELECT coalesce(b, seen(a)), nullif(seen(a), b) FROM sample", "project", None),
        ("SELECT seen(a) IN (1, 2), seen(b) BETWEEN 1 AND 3 FROM sample", "project", None),
        ("SELECT seen(a), 1 / (a - 200), seen(b) FROM sample", "project", "division by zero"),
        ("SELECT a FROM sample WHERE seen(a) + 2147483400 > 0", "qual", "out of range"),
        ("SELECT a FROM sample WHERE b < 2 AND volatile(a) > seen(a) LIMIT 30", "scan", None),
        ("SELECT sum(seen(a)), count(*) FILTER (WHERE seen(b) > 2) FROM sample", "aggregate", None),
        ("SELECT b, max(seen(a)) FROM sample WHERE seen(-a) < -9 GROUP BY b", "aggregate", None),
        ("SELECT sum(seen(a)), sum(1 / (a - 200)) FROM sample", "aggregate", "division by zero"),
    ]:
        for settings in (EAGER, SWITCHING)[: 2 if kind == "project" else 1]:
            assert check(db, query, kind, error=error, settings=settings).result.notices

    # An init plan runs when it is first needed, or never.
    for limit in (200, 9999):
        query = f"SELECT a FROM sample WHERE CASE WHEN a > {limit} THEN a = (SELECT seen(250)) END"
        notices = check(db, query, "scan").result.notices
        assert len(notices) == (limit == 200)

    check(db, "SELECT upper(c), a + 1 FROM sample WHERE length(c) > 5 AND b = 2", "project")
    assert check(db, "SELECT volatile(a) + b, volatile(b) FROM sample", "project").result.notices
