# Numerics of random precision and scale are unpacked, combined, summed and packed exactly.
# RUN: %python %s

from kernel_checks import Source, check_aggregate, check_rows, require_mostly_computed
from kernel_runner import seeded
from sql_expressions import apply
from sql_tables import Column, Table
from sql_values import Type, edge_values, random_value


def random_numeric(rng):
    precision = rng.choice([0, rng.randint(1, 20), rng.randint(1, 40), rng.randint(1, 72)])
    return Type("numeric", precision, precision and rng.randint(0, min(precision + 2, 38)))


for rng in seeded(16):
    types = [random_numeric(rng), random_numeric(rng)]
    rows = [[random_value(rng, ty, edges=0.05) for ty in types] for _ in range(150)]
    rows += [[edge, rng.choice([None, *edge_values(types[1])])] for edge in edge_values(types[0])]
    table = Table(list(map(Column, types)), rows)
    a, b = Source(rng, [("tuple", table)]).columns()
    combined = apply(rng.choice(["add", "sub", "mul"]), "numeric", a, b)
    outputs = [combined, apply("lt", "bool", apply("neg", "numeric", a), b)]
    check_rows(Source(rng, [("tuple", table)]), "project", outputs)

    accumulators = [apply(name, "numeric", a) for name in ("exact-squares", "min", "max")]
    accumulators.append(apply("exact-sum", "numeric", rng.choice([b, combined])))
    check_aggregate(Source(rng, [("page", table)]), [], "none", [], accumulators)
require_mostly_computed()
