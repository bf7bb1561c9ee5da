# Each operator gives PostgreSQL's answer on all pairs of edge values, and hands back its errors.
# RUN: %python %s

from itertools import product
from random import Random

from kernel_checks import Source, check_rows, require_mostly_computed
from kernel_runner import sampled
from sql_expressions import MATCHES, SIGNATURES, apply
from sql_model import COMPARISONS
from sql_tables import Column, Table
from sql_values import Toasted, Type, edge_values

rng = Random(1)
NEVER_FAIL = {*COMPARISONS, *MATCHES, "bit-and", "bit-or", "bit-xor", "hash-combine"}


def all_pairs(*types):
    def values(ty):
        toasted = list(Toasted) if ty.kind in ("text", "numeric") else []
        return [None, *edge_values(ty), *toasted]

    rows = [list(row) for row in product(*map(values, types))]
    return Source(rng, [(rng.choice(["tuple", "values"]), Table(list(map(Column, types)), rows))])


# Operators share a kernel only if none can hide another's result by handing the row back.
kernels = {}
for op, result, kinds in SIGNATURES:
    kernels.setdefault((op in NEVER_FAIL or op, *kinds), []).append((op, result))
for (_, *kinds), operators in sampled(list(kernels.items())):
    source = all_pairs(*map(Type, kinds))
    check_rows(source, "project", [apply(*each, *source.columns()) for each in operators])

for types in [(Type("fixed", n), Type("fixed", n)) for n in (1, 6, 16)] + [
    (Type("fixed", 9), Type("text"))
]:
    source = all_pairs(*types)
    check_rows(source, "project", [apply(op, "bool", *source.columns()) for op in COMPARISONS])

source = all_pairs(Type("text"), Type("text"))
trimmed = [apply("trim", "slice", column) for column in source.columns()]
check_rows(source, "project", [apply(op, "bool", *trimmed) for op in COMPARISONS + MATCHES])

source = all_pairs(*[Type("bool")] * 3)
connectives = [apply(op, "bool", *source.columns()) for op in ("and", "or", "if", "coalesce")]
tests = [apply(op, "bool", source.columns()[0]) for op in ("is-null", "is-true")]
check_rows(source, "project", connectives + tests)
require_mostly_computed()
