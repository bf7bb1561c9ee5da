# Dividing, rounding and casting numbers gives the server's digits, and its choice of scale.
# RUN: %python %s

from computed import check_computed, check_each_row
from edges import edge_values
from harness import check, start_server

WAYS = ["round({})", "trunc({})", "floor({})", "ceil({})"]
PLACES = ["round({}, 1)", "trunc({}, 3)", "round({}, 12)"]

with start_server() as server:
    db = server.connect()
    # Few digits make ties, and equal first digits, which decide the scale of a quotient.
    db.run("""
        SELECT setseed(0.5);
        CREATE FUNCTION number(digits int, scale int) RETURNS numeric LANGUAGE sql AS $$
            SELECT nullif(round((random() - 0.3)::numeric * 10::numeric ^ (random() * digits)::int)
                          + random()::int, 0) * ('1e-' || (random() * scale)::int)::numeric $$;
        CREATE TABLE numbers AS
        SELECT number(13, 6) AS a, number(9, 6) AS b, number(9, 2)::numeric(12, 2) AS price,
               (random() * 40)::numeric(5, 2) * random()::int AS free,
               number(3, 2)::numeric(5, 2) AS pct, (random() * 20 - 10)::int AS n,
               (number(15, 0) * 10 ^ (random() * 7 - 7)::int)::float8
                   / (1 + 2 * random()::int) AS f,
               timestamptz '1969-01-01' + random() * interval '30000 days' AS z
        FROM generate_series(1, 3000)""")

    quotients = [
        "a / b",
        "b / a",
        "price / pct",
        "n / 7.0",
        "1 / pct",
        "free / 100",
        "b / (price / pct)",
    ]
    remainders = ["a % b", "mod(price, 0.07)", "n % pct"]
    check_computed(db, "numbers", quotients + remainders)
    for operand in ("a", "price", "a / b", "n / 8.0", "(price * (1 - pct / 100))"):
        check_computed(db, "numbers", [way.format(operand) for way in WAYS + PLACES])
    casts = [
        *("a::int8", "price::int4", "pct::int2", "(price / pct)::int8", "a::numeric(16, 2)"),
        *("price::numeric(10)", "n::numeric(4, 2)", "(price / 3)::numeric(60, 20)"),
        *("a::float8", "(a / b)::float8", "(price * (pct / 7))::float8"),
        *("f::numeric", "round(f::numeric, 2)", "sqrt(abs(f))", *(way.format("f") for way in WAYS)),
    ]
    check_computed(db, "numbers", casts)
    chains = [
        "CAST(TRUNC(EXTRACT(YEAR FROM z)) AS INTEGER)",
        "floor(extract(epoch FROM z) / 3600) * 3600",
        "to_timestamp(floor(extract(epoch FROM z) / 300) * 300)",
        "extract(month FROM z) IN (1, 2.0)",
        "n * price * (1 - pct / 100)",
        "greatest(price - pct, 10)",
    ]
    check_computed(db, "numbers", chains)
    sums = "sum(n * price * (1 - pct / 100)), avg(price / pct), stddev(pct / 3), max(round(a, 2))"
    check(db, f"SELECT {sums} FROM numbers", "aggregate")

    # The server rounds a quotient before the next function does: 0.49999999999999999999999 is 0.5.
    db.run("""
        CREATE TABLE close AS
        SELECT k * d + e AS a, 2 * d AS b FROM generate_series(-3, 3) k, generate_series(-1, 1) e,
            LATERAL (SELECT round(10::numeric ^ p) + 1 FROM generate_series(13, 23) p) AS s(d)""")
    check_computed(db, "close", [way.format("a / b") for way in WAYS] + ["(a / b)::int4"], rare=0.1)
    # Ties between floats, and between numbers of 15 digits.
    db.run("""
        CREATE TABLE ties AS
        SELECT round(2::numeric ^ 53) + k + e AS a, 1e14::float8 + k / 2.0 AS f,
               10::float8 ^ (k - 4) * (1 + sign(e) * 3e-16)::float8 AS g, (k - 8) / 4::float8 AS h
        FROM generate_series(0, 16) k, unnest(ARRAY[0, 1e-20, -1e-20]) e""")
    check_computed(
        db, "ties", ["a::float8", "f::numeric", "g::numeric", *(w.format("h") for w in WAYS)]
    )

    db.run(f"""CREATE TABLE ends AS SELECT * FROM {edge_values("numeric")} a
               UNION ALL VALUES (99.994), (99.995), (-99.995), (32767.5), (2147483647.49), (1e-24),
                                (9223372036854775807.5), (1e38 - 1)""")
    errors = check_each_row(
        db,
        "ends",
        [
            *("a::numeric(4, 2)", "a::numeric(2, 4)", "a::numeric(3, -1)", "a::numeric(50, 38)"),
            *("a::int2", "a::int4", "a::int8", "a::float8", "round(a, 38)", "round(a, -1)"),
            *(
                "1 / a",
                "a / a",
                "a / 0.0007",
                "round(7 / a, 2)",
                "floor(a / 3)",
                "a % 0.3",
                "5 % a",
            ),
        ],
    )
    assert {"division by zero", "numeric field overflow", "bigint out of range"} <= errors, errors
