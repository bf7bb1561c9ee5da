# extract, date_trunc, date_bin and intervals, in every era and at the ends of their types.
# RUN: %python %s

from computed import check_computed, check_each_row
from edges import edge_values
from harness import check, start_server

UNITS = [
    "microseconds",
    "milliseconds",
    "second",
    "minute",
    "hour",
    "day",
    "week",
    "month",
    "quarter",
    "year",
]
OF_DATES = ["day", "week", "month", "quarter", "year", "dow", "isodow", "doy", "isoyear", "epoch"]
OF_TIMES = ["microseconds", "milliseconds", "second", "minute", "hour"]
ERAS = ["decade", "century", "millennium"]
OF_INTERVALS = [*OF_TIMES, "day", "month", "year", "epoch"]

with start_server({"timezone": "UTC"}) as server:
    db = server.connect()
    db.run("""
        SELECT setseed(0.5);
        CREATE TABLE moments AS
        WITH s(t) AS (
            SELECT timestamp '2000-01-01' + (y - 2000) * interval '1 year' + d * interval '1 day'
                   + random()::int * random() * interval '1 day'
            FROM unnest(ARRAY[-4600, -400, -100, -4, -1, 0, 1, 2, 9, 10, 100, 101, 1000, 1001,
                              1900, 1969, 1970, 1999, 2000, 2001, 2020, 2021, 2100, 200000]) y,
                 unnest(ARRAY[-4, -3, -2, -1, 0, 1, 2, 3, 28, 29, 30, 58, 59, 60, 90, 91]) d
            UNION ALL SELECT timestamp '2000-01-01' + (random() - 0.2) * interval '9000000 days'
            FROM generate_series(1, 1000)
            UNION ALL SELECT NULL)
        SELECT t, t::date AS d, t::timestamptz AS z, (random() * 200 - 100)::int AS n,
               t + (random() - 0.5) * 10 ^ (random() * 9) * interval '1 second' AS u,
               CASE WHEN random() < 0.95 THEN make_interval(
                   months => random()::int * (random() * 60 - 30)::int,
                   days => random()::int * (random() * 800 - 400)::int,
                   secs => random()::int * (random() - 0.5) * 300000) END AS i
        FROM s;
        CREATE VIEW modern AS SELECT * FROM moments WHERE t >= '0001-01-01';
        CREATE VIEW ancient AS SELECT * FROM moments WHERE t >= '3000-01-01 BC'""")

    parts = OF_DATES + OF_TIMES
    check_computed(db, "moments", [f"extract({part} FROM t)" for part in parts])
    check_computed(db, "moments", [f"date_part('{part}', t)" for part in parts])
    check_computed(db, "moments", [f"extract({part} FROM d)" for part in OF_DATES])
    check_computed(db, "moments", [f"date_trunc('{unit}', t)" for unit in UNITS])
    by_era = [
        f(era) for era in ERAS for f in ("extract({} FROM t)".format, "date_trunc('{}', t)".format)
    ]
    check_computed(db, "modern", by_era)
    check_computed(db, "ancient", by_era, rare=0.25)

    others = [
        *("t::date", "t::time", "date_trunc('MONS', t)", "date_part('Y', d)"),
        *("t + i", "t - i", "d + i", "t + interval '1 month -1 day'", "t - interval '1 year'"),
        "date_bin('15 minutes', u, '2001-01-01')",
        "to_timestamp(n * 12345.678901::float8)",
    ]
    check_computed(db, "moments", others)
    intervals = [
        *("u - t", "i + (u - t)", "i - interval '1 day'", "-i", "n * i", "i * 3"),
        *("u - t > interval '30 minutes'", "i <= u - t", "i = interval '0'", "i <> -i"),
        *("i < interval '1 month'", "i >= interval '-24 hours'", "extract(epoch FROM u - t)"),
    ]
    check_computed(db, "moments", intervals)
    forms = ("extract({} FROM i)", "date_part('{}', i)")
    check_computed(db, "moments", [form.format(part) for part in OF_INTERVALS for form in forms])

    # The start of a bin before the origin is left to the server.
    check_computed(
        db, "moments", ["date_bin('1 day', t, '2001-01-01')", "date_bin('7 s', t, u)"], 0.2
    )
    # These are the server's, and must not be taken for those above.
    called = "extract(julian FROM t), extract(timezone FROM z), extract(quarter FROM i), i * 1.5"
    check(db, f"SELECT {called}, n + 1 FROM moments", "project")

    db.run(f"CREATE TABLE ends AS SELECT t, t::timestamptz AS z FROM {edge_values('timestamp')} t")
    db.run("CREATE TABLE endless AS SELECT *, t::date AS d FROM ends WHERE NOT isfinite(t)")
    kept = ["z::date", "t::date", "d::timestamptz", "z::timestamp", "t AT TIME ZONE 'UTC'"]
    check_computed(db, "endless", [*kept, "date_trunc('week', t)", "date_trunc('hour', z)"])
    errors = check_each_row(
        db,
        "ends",
        [
            *(f"extract({part} FROM t)" for part in ("epoch", "year", "week", "day", "nonsense")),
            *(f"date_trunc('{unit}', z)" for unit in ("year", "week", "hour", "epoch", "dow")),
            *("date_part('epoch', z)", "extract(hour FROM t::date)", "t::time", "z::date"),
            *(
                "t - '2000-01-01'",
                "t - '4000-01-01 BC' > '0'",
                "t + '1 month'",
                "z - '1 day'::interval",
            ),
            *(
                f"date_bin('{stride}', t, '1000-01-01')"
                for stride in ("1 day", "0", "-1 s", "1 mon")
            ),
            *("z AT TIME ZONE 'Asia/Tokyo'", "t AT TIME ZONE 'UTC+3'", "z AT TIME ZONE 'No/Where'"),
            "z AT TIME ZONE interval '5:30'",
        ],
    )
    assert "timestamp out of range" in errors and len(errors) > 5, errors

    infinite = (
        ", 'infinity', '-infinity'" if int(db.value("SHOW server_version_num")) >= 170000 else ""
    )
    db.run(f"""
        CREATE TABLE spans AS
        SELECT *, timestamp '2000-01-31' AS t FROM unnest(ARRAY[0, -1, 2147483647]) AS k,
            unnest(ARRAY['2147483647 months', '-2147483648 months', '2147483646 months', '1 us',
                         '2147483647 days', '-2147483648 days', '9223372036854775807 us',
                         '9007199254740993 us', '-6713 years', '292276 years'
                         {infinite}]::interval[]) AS i""")
    errors = check_each_row(
        db,
        "spans",
        [
            *("i + i", "i - '1 month'", "-i", "i * k", "i > '1 day'", "t + i", "t - i"),
            *("extract(epoch FROM i)", "date_part('epoch', i)", "extract(hour FROM i)"),
        ],
    )
    assert "interval out of range" in errors, errors
