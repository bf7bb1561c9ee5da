# Projections, quals, scans and aggregates find their columns in random layouts.
# RUN: %python %s

from kernel_checks import Source, check_aggregate, check_rows, require_mostly_computed
from kernel_runner import seeded
from sql_expressions import apply
from sql_model import Expr
from sql_tables import random_table
from sql_values import BY_VALUE

WIDTHS = [9, 73, 3, 20, 1, 8, 40, 64, 65, 130, 1600]


def is_stored_value(source, column):
    """A clause that holds for about half the rows, and depends on the column's bytes."""
    if column.ty.kind == "cstring":
        return apply("is-null", "bool", column)
    value = source.rng.choice(source.rows()).values[column.op]
    return apply("le", "bool", column, source.argument(column.ty, value))


for number, rng in enumerate(seeded(11)):
    width = WIDTHS[number % len(WIDTHS)]
    table = random_table(rng, width, rows=12 if width > 200 else 60, edges=0.03)
    columns = Source(rng, [("tuple", table)]).columns()
    check_rows(Source(rng, [("tuple", table)]), "project", rng.sample(columns, min(width, 12)))
    if width > 200:
        continue

    for kind, form in ("qual", "tuple"), ("scan", "page"):
        source = Source(rng, [(form, table)])
        check_rows(source, kind, [is_stored_value(source, c) for c in rng.choices(columns, k=2)])

    source = Source(rng, [("page", table)])
    accumulators = [
        Expr("max" if c.ty.kind in BY_VALUE else "count", c.ty, (c,))
        for c in rng.choices(columns, k=4)
    ]
    keys = [c for c in rng.choices(columns, k=2) if c.ty.kind != "cstring"]
    check_aggregate(source, [], "hashed" if keys else "none", keys, accumulators)
require_mostly_computed()
