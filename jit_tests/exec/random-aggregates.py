# Random aggregates give PostgreSQL's states, and a row that is handed back changes none of them.
# RUN: %python %s

from kernel_checks import Source, check_aggregate, require_mostly_computed
from kernel_runner import seeded
from sql_expressions import RandomExpressions
from sql_tables import random_table
from sql_values import show

for rng in seeded(40):
    table = random_table(rng, rng.randint(2, 12), rows=80, edges=0.03)
    source = Source(rng, [(rng.choice(["page", "page", "tuple", "values"]), table)])
    make = RandomExpressions(source)
    where = [make.of("bool", 2) for _ in range(rng.choice([0, 0, 1, 2]))]

    grouping = rng.choice(["none", "hashed", "sorted"])
    indexes = [i for i, column in enumerate(table.columns) if column.ty.kind != "cstring"]
    indexes = rng.choices(indexes, k=rng.randint(1, 3)) if indexes and grouping != "none" else []
    keys = [source.columns()[i] for i in indexes]
    if grouping == "sorted":
        table.rows.sort(key=lambda row: [show(table.completed(row)[i]) for i in indexes])
    elif grouping == "hashed":
        keys[1:] = [rng.choice([make.string(1), make.of("int4", 1), key]) for key in keys[1:]]

    accumulators = [make.accumulator(rng.randint(0, 2)) for _ in range(rng.randint(1, 4))]
    check_aggregate(source, where, grouping if keys else "none", keys, accumulators)
require_mostly_computed()
