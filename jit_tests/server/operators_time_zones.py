# Local time around changes of the clocks, in odd zones, and when the zone changes under a kernel.
# RUN: %python %s

from computed import check_computed
from harness import EAGER, INTERPRETED, check, start_server, stats, stats_since

# With a day on which its clocks changed.
ZONES = {
    "UTC": "2000-01-01",
    "America/New_York": "1883-11-18",  # From local mean time, which has seconds.
    "Europe/Berlin": "2437-10-25",  # Past the end of the zone's file.
    "Europe/Dublin": "2024-10-27",  # Its winter time is the daylight saving.
    "America/Sao_Paulo": "2018-11-04",  # That day had no midnight.
    "America/Havana": "2023-11-05",  # That day had two.
    "Australia/Lord_Howe": "2024-04-07",  # By half an hour.
    "Asia/Kathmandu": "1986-01-01",
    "Pacific/Apia": "2011-12-29",  # The next day was skipped.
    "America/Juneau": "1867-10-19",  # That day was repeated.
    "Africa/Casablanca": "2024-03-10",
    "CET-1CEST,M3.5.0,M10.5.0/3": "1500-03-25",
    "<+0545>-5:45": "1970-01-01",
}
IN_SESSION = [
    *("z::date", "z::time", "z::timestamp", "t::timestamptz", "d::timestamptz", "t < z", "z >= d"),
    *(f"date_trunc('{unit}', z)" for unit in ("minute", "hour", "day", "week", "month", "year")),
    *("extract(hour FROM z)", "extract(second FROM z)", "date_part('dow', z)"),
    *("extract(epoch FROM z)", "z + interval '1 day'", "z - interval '1 month 1 day 1 hour'"),
]


def fill(db, day):
    db.run(f"""
        DROP TABLE IF EXISTS moments;
        CREATE TABLE moments AS
        WITH s(t) AS (
            SELECT timestamp '{day}' + n * interval '15 minutes' + shift
            FROM generate_series(-100, 200) n,
                 unnest(ARRAY['0', '-1 us', '32 days']::interval[]) shift
            UNION ALL SELECT timestamp '{day}' + (random() - 0.5) * interval '40000 days'
            FROM generate_series(1, 300)
            UNION ALL VALUES (timestamp '4000-01-01 BC'), ('200000-07-01'), (NULL))
        SELECT t, t AT TIME ZONE 'UTC' AS z, t::date AS d FROM s""")


with start_server() as server:
    db = server.connect()
    db.run("SELECT setseed(0.5)")
    for zone, day in ZONES.items():
        fill(db, day)
        # Two changes within a month are a rare case.
        db.set("timezone", zone)
        check_computed(db, "moments", IN_SESSION, rare=0.02)
        db.set("timezone", "Asia/Tokyo")
        named = [f"{c} AT TIME ZONE '{zone}'" for c in "zt"]
        named += [f"({named[0]})::date", f"date_trunc('day', z, '{zone}')"]
        check_computed(db, "moments", named, rare=0.02)
    check_computed(db, "moments", [f"{c} AT TIME ZONE interval '-3:30:01.5'" for c in "zt"])

    # An offset of over a day, changes that are days apart, and a zone that redefines UTC.
    outputs = ", ".join([*IN_SESSION, "z AT TIME ZONE 'UTC'", "t AT TIME ZONE 'PST'"])
    for zone in ("<+30>-30", "A-1B,J1,J3", "UTC+3"):
        db.set("timezone", zone)
        check(db, f"SELECT {outputs} FROM moments", "project")

    db.run("""
        CREATE FUNCTION travel(t timestamp) RETURNS timestamptz LANGUAGE plpgsql AS $$ BEGIN
          PERFORM set_config('timezone', 'Etc/GMT+' || extract(doy FROM t)::int % 12, true);
          RETURN t AT TIME ZONE 'UTC';
        END $$""")
    outputs = "z::time, date_trunc('day', travel(t)), z::time, t < travel(t + '1 day'), z::date"
    check(db, f"SELECT {outputs} FROM moments WHERE t IS NOT NULL", "project")
    query = "SELECT z, travel(t) FROM moments WHERE extract(hour FROM z) < 12"
    check(db, query, "project")

    # A page is filtered ahead of the rows that are fetched from it.
    def fetch_while_travelling(settings):
        rows = []
        with db.rolled_back(settings):
            db.run("""DECLARE c NO SCROLL CURSOR FOR
                SELECT t, z::timestamp FROM moments WHERE extract(hour FROM z) % 2 = 0""")
            for zone in 3 * list(ZONES):
                db.run(f"SET LOCAL timezone = '{zone}'")
                rows += db.run("FETCH 7 FROM c").rows
        return rows

    before = stats(db)
    assert fetch_while_travelling(EAGER) == fetch_while_travelling(INTERPRETED)
    assert stats_since(db, before)["scan"]["rows"]
