"""Random aggregate calls and groupings."""

from random import Random

from .expressions import Expressions, Scope
from .values import INTEGERS, NUMBERS

_TIMES = ("date", "timestamp", "timestamptz", "time", "interval")
_ORDERED = (*NUMBERS, "numeric", *_TIMES, "oid", "money", "text", "text", "bpchar", "mood")
_SUMMED = (*NUMBERS, "numeric", *NUMBERS, "numeric", "interval")
# A call, with the types of its operand and its weight.
_CALLS = (
    ("count(*)", INTEGERS, 8),
    ("count({})", _ORDERED, 6),
    ("sum({})", (*_SUMMED, "money"), 24),
    ("avg({})", _SUMMED, 12),
    ("min({})", _ORDERED, 8),
    ("max({})", _ORDERED, 8),
    ('max(({}) COLLATE "C")', ("text",), 2),
    ("var_samp({})", NUMBERS, 4),
    ("stddev_pop({})", NUMBERS, 4),
    ("bool_and({})", ("bool",), 2),
    ("bool_or({})", ("bool",), 2),
    ("bit_and({})", INTEGERS, 1),
    ("bit_or({})", INTEGERS, 1),
    ("bit_xor({})", INTEGERS, 1),
    ("count(DISTINCT {})", (*_ORDERED, "uuid", "bytea"), 8),
    ("sum(DISTINCT {})", NUMBERS, 2),
    ("array_agg(DISTINCT {})", _ORDERED, 1),
    ("array_agg({})", _ORDERED, 1),
    ("string_agg({}, ',')", ("text",), 1),
    ("string_agg({0}, ',' ORDER BY {0} DESC)", ("text",), 1),
    ("array_agg({0} ORDER BY {0} NULLS FIRST)", _ORDERED, 1),
    ("corr({0}, {0} + 1)", ("float8",), 1),
    ("percentile_cont(0.3) WITHIN GROUP (ORDER BY {})", ("int4", "float8", "interval"), 2),
    ("percentile_disc(0.5) WITHIN GROUP (ORDER BY {} DESC)", _ORDERED, 2),
    ("mode() WITHIN GROUP (ORDER BY {})", _ORDERED, 1),
    ("trail({})", INTEGERS, 2),
)


def call(shape: Random, expressions: Expressions, scope: Scope, deepest: int = 2) -> str:
    ((template, types, _),) = shape.choices(_CALLS, [weight for _, _, weight in _CALLS])
    text = template.format(
        expressions.of_type(shape.choice(types), scope, shape.randint(0, deepest))
    )
    if shape.random() < 0.2:
        text += f" FILTER (WHERE {expressions.predicate(scope, min(deepest, 1))})"
    return text


def group_by(shape: Random, keys: int) -> str:
    """A clause that groups by the first outputs."""
    numbers = ", ".join(str(n + 1) for n in range(keys))
    forms = (numbers, f"ROLLUP ({numbers})", f"CUBE ({numbers})", f"GROUPING SETS ({numbers})")
    return f" GROUP BY {shape.choices(forms, (85, 7, 4, 4))[0]}"
