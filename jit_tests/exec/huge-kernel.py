# A kernel that is too large to be optimised gives the same answers.
# RUN: %python %s

import subprocess
from random import Random

from kernel_checks import Source, check_aggregate, require_mostly_computed
from sql_expressions import apply
from sql_tables import Column, Table
from sql_values import Type, random_value

rng = Random(1)
types = [Type("numeric", 15, 2)] * 110
table = Table(
    list(map(Column, types)), [[random_value(rng, ty, 0) for ty in types] for _ in range(9)]
)
source = Source(rng, [("page", table)])
first, *others = source.columns()
sums = [apply("exact-sum", "numeric", apply("mul", "numeric", first, each)) for each in others]
check_aggregate(source, [], "none", [], sums)
require_mostly_computed()

description = source.describe("aggregate", accumulate=sums)
assert " = alloca " in subprocess.check_output(["deformjit-gen"], input=description, text=True)
