# Seeded random numerics sum exactly, at every scale and where 64, 128 and 256 bits run out.
# RUN: %python %s

import random

from harness import SWITCHING, check, compare, start_server
from plans import only

generator = random.Random(2024)
ROWS_PER_GROUP = 12
AGGREGATES = "sum(v), avg(v), min(v), max(v), var_samp(v), sum(v * w - w), sum(-v + 1.5)"


def literal(mantissa, scale):
    digits = str(abs(mantissa)).rjust(scale + 1, "0")
    point = len(digits) - scale
    return f"{'-' if mantissa < 0 else ''}{digits[:point]}.{digits[point:]}"


def near(limit, sign):
    """Values that cross the limit alone, or in a sum of a few."""
    magnitude = limit // generator.choice([1, 1, 2, 5]) + generator.randint(-2, 1)
    return magnitude * (sign or generator.choice([-1, 1]))


def fill(db, column_type, groups):
    rows = ", ".join(
        f"({key}, {value}, {literal(generator.randint(-999, 999), 2)})"
        for key, group in enumerate(groups)
        for value in group
    )
    db.run(f"""
        DROP TABLE IF EXISTS t; CREATE TABLE t (k int, v {column_type}, w numeric(3, 2));
        INSERT INTO t VALUES {rows}""")


def group(draw):
    return [draw() for _ in range(ROWS_PER_GROUP)]


def up_to(digits):
    limit = 10 ** generator.randint(1, digits) - 1
    return generator.choice([limit, -limit, generator.randint(-limit, limit)])


GROUPED = f"SELECT k, {AGGREGATES} FROM t GROUP BY k"

with start_server() as server:
    db = server.connect()
    db.configure(only("hashagg"))

    # Declared types that are ordinary data: the kernel takes every row.
    for precision, scale in [(4, 0), (9, 2), (18, 7), (19, 1), (38, 2)]:
        groups = [group(lambda p=precision, s=scale: literal(up_to(p), s)) for _ in range(40)]
        fill(db, f"numeric({precision}, {scale})", groups)
        plain = "SELECT sum(v), avg(v), stddev(v), min(v), max(v) FROM t"
        check(db, plain, "aggregate")
        assert compare(db, GROUPED).stats["aggregate"]["rows"]

    # So is an unconstrained column with mixed scales.
    mixed = [group(lambda: literal(up_to(9), generator.randint(0, 6))) for _ in range(40)]
    fill(db, "numeric", mixed)
    check(db, GROUPED, "aggregate")
    check(db, GROUPED, "aggregate", settings=SWITCHING)

    # One kernel serves all of these. It calls the server for values that are too wide for it.
    limits = [1 << bits for bits in (31, 32, 63, 64, 127, 128, 255, 256)]
    limits += [10**digits for digits in (18, 19, 38, 39, 76, 77)]
    for limit in limits:
        fill(db, "numeric", [
            group(lambda limit=limit, sign=sign, scale=scale: literal(near(limit, sign), scale))
            for scale in (*range(41), 63, 64, 200)
            for sign in (1, -1, 0)
        ])  # fmt: skip
        checked = compare(db, GROUPED)
        assert not checked.result.error and checked.stats["aggregate"]["rows"]
    odd = ["'NaN'", "'Infinity'", "'-Infinity'", "1e5000", "1e-5000", "NULL", "0.000000000"]
    odd += ["repeat('1234', 3000)::numeric"]
    fill(db, "numeric", [[*values[:6], item, *values[6:]] for item in odd for values in mixed[:3]])
    check(db, GROUPED, "aggregate")
    fill(db, "numeric", [group(lambda: literal(up_to(60), generator.randint(0, 45)))] * 30)
    assert compare(db, GROUPED).stats["aggregate"]["rows"]
    for column_type in ("numeric(5, -3)", "numeric(3, 7)", "numeric(72, 38)", "numeric(200, 9)"):
        scale = int(column_type[:-1].split()[1])
        fill(db, column_type, [group(lambda s=scale: f"{up_to(3)}e{-s}") for _ in range(9)])
        assert compare(db, "SELECT sum(v), variance(v), max(v) FROM t").stats["aggregate"]["rows"]
