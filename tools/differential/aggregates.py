"""Random aggregate calls and groupings."""

from random import Random

from .expressions import Expressions, Scope
from .schemas import Table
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
    ("min(({}) COLLATE blind)", ("text",), 1),
    ("count(DISTINCT ({}) COLLATE blind)", ("text", "bpchar"), 1),
    ("array_agg(DISTINCT ({}) COLLATE blind)", ("text",), 1),
    ("count(DISTINCT ({})::bpchar)", ("text",), 1),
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


def key(shape: Random, expressions: Expressions, scope: Scope) -> str:
    row = "a.id" if "a" in scope else "b.id"
    roll = shape.random()
    if roll < 0.2:
        return f"{row} / {expressions.values.random.randint(1, 9)}"
    name = "text" if roll < 0.3 else expressions.some_type(scope)
    value = expressions.of_type(name, scope, shape.choice((0, 0, 0, 1)))
    if shape.random() < 0.12:
        # Nine rows in ten have one key, which may be NULL.
        common = shape.choice(("NULL", expressions.constant(name)))
        value = f"CASE WHEN {row} % 10 > 0 THEN {common} ELSE {value} END"
    # Under these, unlike strings are equal.
    return f"({value}){shape.choice((' COLLATE blind', '::bpchar'))}" if roll < 0.3 else value


def many_groups(shape: Random, expressions: Expressions, table: Table) -> tuple[str, int]:
    """A query with up to thousands of groups, and how many keys its rows begin with.

    The order of its input can only change which spelling of a key it returns.
    """
    scope = {"a": table}
    spread = f"n % {expressions.values.random.choice((53, 701, 5003))}"
    skewed = f"CASE WHEN n % 4 > 0 THEN 7 ELSE {spread} END"
    spelled = f"(substr('aA', 1 + n % 2, 1) || {spread}) COLLATE blind"
    keys = [shape.choice((spread, spread, skewed, spelled, f"round({spread}, n % 3)"))]
    keys += [key(shape, expressions, scope) for _ in range(shape.choice((0, 0, 1)))]
    if shape.random() < 0.15:
        # Short strings take more room in our table than in the server's, which may get them back.
        keys += [f"(n % {modulus})::text::varchar(1)" for modulus in range(2, 9)]
    # The planner expects many rows and few groups, so workers aggregate too.
    rows = f"FROM {table.name} a, generate_series(a.id * 12, a.id * 12 + 11) n"
    listed = ", ".join(keys)
    number = expressions.of_type(shape.choice(INTEGERS), scope, 0)
    calls = f"count(*), sum({number}), avg(({number})::numeric), var_pop({number}), max(a.id)"
    grouped = f"SELECT {listed}, {calls} {rows}{group_by(shape, len(keys))}"
    union = f"SELECT {listed} {rows} WHERE n % 3 > 0 UNION SELECT {listed} {rows} WHERE n > 900"
    return shape.choice((grouped, grouped, f"SELECT DISTINCT {listed} {rows}", union)), len(keys)


def group_by(shape: Random, keys: int) -> str:
    """A clause that groups by the first outputs."""
    numbers = ", ".join(str(n + 1) for n in range(keys))
    forms = (numbers, f"ROLLUP ({numbers})", f"CUBE ({numbers})", f"GROUPING SETS ({numbers})")
    return f" GROUP BY {shape.choices(forms, (85, 7, 4 if keys < 5 else 0, 4))[0]}"
