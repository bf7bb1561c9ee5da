# Random expressions over several inputs give PostgreSQL's answers in every kind of row kernel.
# RUN: %python %s

from kernel_checks import Source, check_rows, require_mostly_computed
from kernel_runner import seeded
from sql_expressions import RandomExpressions
from sql_tables import random_table

for rng in seeded(60):
    kind = rng.choice(["qual", "project", "project", "scan"])
    forms = ["page"] if kind == "scan" else rng.choices(["tuple", "values"], k=rng.randint(1, 3))
    tables = [(form, random_table(rng, rng.randint(2, 12), rows=50, edges=0.03)) for form in forms]
    source = Source(rng, tables)
    make = RandomExpressions(source)
    count = rng.randint(1, 3 if kind == "project" else 6)
    kinds = [
        rng.choice([make.some_kind(), "numeric"]) if kind == "project" else "bool"
        for _ in range(count)
    ]
    check_rows(source, kind, [make.of(each, rng.randint(1, 3)) for each in kinds])
require_mostly_computed()
