# Each accumulator keeps PostgreSQL's state over edge values, in registers and in groups.
# RUN: %python %s

from random import Random

from kernel_checks import Source, check_aggregate, require_mostly_computed
from kernel_runner import sampled
from sql_expressions import ACCUMULATORS, apply
from sql_tables import Column, Table
from sql_values import BY_VALUE, FLOATS, Type, edge_values

rng = Random(1)
for kind in [*sampled(BY_VALUE), "numeric"]:
    # Small groups, because one NaN would hide everything else in its group.
    values = [None, *edge_values(Type(kind))] * 6
    rng.shuffle(values)
    table = Table(
        [Column(Type("int4")), Column(Type(kind))], [[n // 3, v] for n, v in enumerate(values)]
    )
    names = [name for name, kinds in ACCUMULATORS.items() if kind in kinds]
    # Those that hand rows back run apart from the others.
    apart = [n for n in names if kind in [*FLOATS, "numeric"] and n not in ("count", "min", "max")]
    for chosen in [[n for n in names if n not in apart], *([n] for n in apart)]:
        for form, grouping in ("page", "none"), (rng.choice(["page", "values"]), "sorted"):
            source = Source(rng, [(form, table)])
            key, column = source.columns()
            accumulators = [apply(name, kind, column) for name in chosen]
            check_aggregate(source, [], grouping, [key] * (grouping != "none"), accumulators)
require_mostly_computed()
