# Calendar arithmetic on the clock is done once, and kernels keep to the zone that it was done in.
# RUN: %python %s

from edges import edge_values
from harness import EAGER, INTERPRETED, SWITCHING, check, start_server, stats, stats_since

EUROPE = "CET-1CEST,M3.5.0,M10.5.0/3"
OPERATORS = ("<", "<=", "=", "<>", ">=", ">")
TODAY = " WHERE z >= current_date AND z < current_date + 1"
BOUNDS = [
    "now() - interval '7 days'",
    "current_timestamp(0) + interval '1 month' * 2",
    "current_date - 30",
    "current_date - interval '1 year'",
    "date_trunc('month', now())",
    "date_trunc('week', localtimestamp)::date",
    "now()::date::timestamptz",
]


def check_clock(db):
    for zone in ("UTC", "AAA-13:45", "BBB+11"):
        db.set("timezone", zone)
        for bound in BOUNDS:
            # A page scan makes no calls, so no row has met the row kernel.
            query = f"SELECT * FROM recent WHERE d <= {bound} AND t < {bound} OR {bound} < z"
            assert check(db, query, "scan", absent=["qual"]).result.rows
    check(db, "SELECT count(*) FROM recent WHERE z > now() - interval '7 days'", "aggregate")
    check(db, "SELECT current_date - d, z < current_date FROM recent", "project")


def check_errors_wait_for_their_row(db):
    for bad in ("now() + interval '300000 years'", "date_trunc('fortnight', now())"):
        check(db, f"SELECT * FROM recent WHERE CASE WHEN d IS NULL THEN z < {bad} END", "scan")
        check(
            db, f"SELECT * FROM recent WHERE z < coalesce(NULLIF(z, z), {bad})", "scan", error="22"
        )


def check_changes_of_the_clocks(db):
    """Local times are out of order at a change, so there each row is converted."""
    db.set("timezone", EUROPE)
    for day in ("2024-03-31", "2024-10-27"):
        for hours in (-50, -3, -1.5, 0, 0.5, 1, 1.5, 2, 3, 3.5, 22, 23):
            moment = db.value(f"SELECT timestamptz '{day} 00:00Z' + interval '{hours} hours'")
            tests = [f"{c} {op} timestamptz '{moment}'" for c in "dt" for op in OPERATORS]
            tests += [f"timestamp '{moment[:19]}' {op} z" for op in OPERATORS]
            tests += [f"z {op} date '{day}'" for op in OPERATORS]
            check(db, f"SELECT {', '.join(tests)} FROM changes", "project")
            check(db, f"SELECT * FROM changes WHERE timestamptz '{moment}' < t", "scan")


def check_distinct(db):
    db.set("timezone", EUROPE)
    query = "SELECT d + 1, t IS DISTINCT FROM {}, d FROM changes"
    moments = ("timestamptz '2024-03-29 12:00'", "timestamptz '2024-03-31 01:00Z'")
    for other in ("z", *moments, "(SELECT max(z) FROM changes)"):
        check(db, query.format(other), "project")


def check_edges(db):
    for zone in ("AAA-14", "BBB+12", "CCC+100", EUROPE):
        db.set("timezone", zone)
        for value in ("2000-01-01", "infinity", "-infinity", "294276-12-20", "4714-11-25 BC"):
            pairs = [("t", "timestamptz"), ("z", "timestamp"), ("z", "date")]
            tests = [f"{c} {op} {name} '{value}'" for c, name in pairs for op in ("<", "=")]
            check(db, f"SELECT {', '.join(tests)} FROM edges", "project")


def fetch_across_zones(db, settings):
    with db.rolled_back({**settings, "timezone": "AAA-14"}):
        db.run("DECLARE c CURSOR FOR SELECT extract(epoch FROM z) FROM recent" + TODAY)
        rows = []
        for zone in ("AAA-14", "BBB+12", "AAA-14", "UTC") * 3:
            db.run(f"SET LOCAL timezone = '{zone}'")
            rows.append(db.run("FETCH 3 FROM c").rows)
        return rows


def check_changes_of_zone(db):
    before = stats(db)
    assert fetch_across_zones(db, EAGER) == fetch_across_zones(db, INTERPRETED)
    assert stats_since(db, before)["scan"]["rows"]

    flip = "set_config('timezone', CASE WHEN random() < 2 AND id % 2 = 0 THEN '14' ELSE '-12' END"
    for settings in (EAGER, SWITCHING):
        query = f"SELECT id, {flip}, true) FROM recent {TODAY}"
        check(db, query, "scan", settings=settings)

    db.run(f"""CREATE FUNCTION travel(id int) RETURNS int STABLE COST 1 LANGUAGE plpgsql
               AS $$ BEGIN PERFORM {flip}, true); RETURN id; END $$""")
    check(db, "SELECT sum(travel(id)) FROM recent" + TODAY, "aggregate")
    check(db, "SELECT travel(id), now()::date - d FROM recent", "project")


with start_server() as server:
    db = server.connect()
    db.run("BEGIN")
    db.run(f"""
        CREATE TABLE edges AS SELECT t, t::timestamptz AS z FROM {edge_values("timestamp")} AS t;
        CREATE TABLE changes AS SELECT z::date AS d, z::timestamp AS t, z
        FROM unnest('{{2024-03-31,2024-10-27}}'::timestamptz[]) AS day,
            generate_series(day - interval '3 days', day + interval '3 days', '15 minutes') AS z;
        CREATE TABLE recent AS SELECT id, z::date AS d, z::timestamp AS t, z
        FROM generate_series(1, 1500) AS id, LATERAL (SELECT now() + interval '1 hour'
            * (id * 37 % 101 - 50) * CASE WHEN id % 3 = 0 THEN 200 ELSE 1 END AS z) AS z""")
    check_clock(db)
    check_errors_wait_for_their_row(db)
    check_changes_of_the_clocks(db)
    check_distinct(db)
    check_edges(db)
    check_changes_of_zone(db)
