"""Random well-typed SQL expressions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product
from random import Random

from .schemas import Table
from .text_and_jsonb import MATCHES, jsonb_signatures, text_signatures
from .time_and_numbers import number_signatures, time_signatures
from .values import COMMON, FLOATS, INTEGERS, NUMBERS, TYPES, Values, quote, word

# The tables that an expression may read, by alias.
Scope = Mapping[str, Table]

_COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")
_FAMILIES = (INTEGERS, FLOATS, ("date", "timestamp", "timestamptz"), ("text", "bpchar"))

# For these a kernel runs the interpreter's own steps.
_BORROWED = (
    ("int4", "(SELECT max(s.id) FROM t2 s WHERE s.id < {})", "int4"),
    ("int4", "({})::bounded::int4", "int4"),
    ("int8", "({})[{}]", "int8[]", "int2"),
    ("int8", "(ARRAY[{}, {}])[2]", "int8", "int8"),
    ("int8[]", "ARRAY[{}, {}]", "int8", "int8"),
    ("int8[]", "({})[:{}]", "int8[]", "int2"),
    ("numeric", "({})::text::numeric", "numeric"),
    ("numeric", "(SELECT {} + s.id FROM t2 s ORDER BY s.id LIMIT 1)", "numeric"),
    ("text", "ROW({}, {})::text", "text", "numeric"),
    ("text", "(current_user || {})", "text"),
    ("bool", "({} IN (SELECT s.id FROM t2 s))", "int4"),
    ("bool", "EXISTS (SELECT FROM t2 s WHERE s.id > {} AND {})", "int8", "bool"),
    ("bool", "(({}, {}) < ({}, {}))", "int2", "text", "int4", "text"),
)


def _signatures() -> Iterator[tuple[str, ...]]:
    """Yields a result type, a template, and the types of its operands."""
    for family in (INTEGERS, FLOATS, ("numeric",)):
        for left, right in product(family, repeat=2):
            wider = max(left, right)
            for operator in "++--**":
                yield wider, f"({{}} {operator} {{}})", left, right
            yield wider, "({} / nullif({}, 0::int2))::" + wider, left, right
        for name in family:
            yield name, "({} / {})", name, name
            yield name, "(- {})", name
            yield name, "abs({})", name
    for name, operator in product(INTEGERS, "%&|#"):
        yield name, f"({{}} {operator} {{}})", name, name
    for source, target in product(NUMBERS, repeat=2):
        yield target, f"({{}})::{target}", source
    for name, sign in product(("timestamp", "timestamptz"), "+-"):
        yield name, f"({{}} {sign} {{}})", name, "interval"
    yield from number_signatures()
    yield from time_signatures()
    yield from text_signatures()
    yield from jsonb_signatures()
    yield from (
        ("int4", "({})::int4", "bool"),
        ("int4", "({})::int4", "oid"),
        ("int4", "({} - {})", "date", "date"),
        ("int4", "hashint8({})", "int8"),
        ("int4", "hashint2({})", "int2"),
        ("oid", "({})::oid", "int4"),
        ("date", "({} + {})", "date", "int4"),
        ("date", "({} - {})", "date", "int4"),
        ("date", "({})::date", "timestamp"),
        ("timestamp", "({})::timestamp", "date"),
        ("timestamp", "({} + {})", "date", "interval"),
        ("timestamp", "({} - {})", "date", "interval"),
        ("timestamptz", "({})::timestamptz", "timestamp"),
        ("timestamptz", "({})::timestamptz", "date"),
        ("date", "({})::date", "timestamptz"),
        ("text", "({} || {})", "text", "text"),
        ("text", "({})::text", "bpchar"),
        ("text", "({})::text", "int4"),
        ("text", "substr({}, 2, 3)", "text"),
        ("bpchar", "({})::char(3)", "text"),
        ("bool", "({})::bool", "int4"),
        ("bool", "starts_with({}, {})", "text", "text"),
        ("bool", "({} ~<~ {})", "text", "text"),
        ("bool", "({} LIKE {})", "text", "text"),
        ("bool", '({} COLLATE "C" < {})', "text", "text"),
        ("bool", '({} COLLATE "C" >= {})', "bpchar", "bpchar"),
    )
    yield from _BORROWED


_OPERATORS: dict[str, list[list[str]]] = defaultdict(list)
for _result, *_signature in _signatures():
    _OPERATORS[_result].append(_signature)


class Expressions:
    """Writes the expressions of one query. `shape` decides all but the values of constants."""

    def __init__(self, shape: Random, values: Values) -> None:
        self.shape = shape
        self.values = values
        # If this is a list, some constants become parameters and are appended to it.
        self.parameters: list[str] | None = None
        # What has been written, by type and scope, so that a query can have it again.
        self._written: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self.noise = 0.15 if shape.random() < 0.1 else 0.0

    def some_type(self, scope: Scope) -> str:
        if self.shape.random() < 0.6:
            return self.shape.choice(COMMON)
        return self.shape.choice(self.shape.choice(list(scope.values())).columns).type

    def of_type(self, name: str, scope: Scope, depth: int) -> str:
        """An expression that reads a column, if there is one of a suitable type."""
        written = self._written[name, *(f"{table.name} {alias}" for alias, table in scope.items())]
        if depth <= 0:
            return self._new(name, scope, depth)
        if not written or self.shape.random() > 0.25:
            written.append(self._new(name, scope, depth))
            return written[-1]
        return self.shape.choice(written)

    def _new(self, name: str, scope: Scope, depth: int) -> str:
        roll = self.shape.random()
        if self.shape.random() < self.noise:
            return f"noisy({self.of_type(name, scope, depth - 1)})"
        if depth <= 0 or roll < 0.15:
            return self.column(name, scope)
        if roll < 0.35:
            return self._conditional(name, scope, depth - 1)
        if name == "bool" and roll < 0.9:
            return self.predicate(scope, depth - 1)
        if name not in _OPERATORS:
            return self.column(name, scope)
        template, first, *rest = self.shape.choice(_OPERATORS[name])
        operands = [self._operand(other, scope, depth - 1) for other in rest]
        if len(rest) == 1 and self.shape.random() < 0.1:
            return template.format(self.constant(first), self.of_type(rest[0], scope, depth - 1))
        return template.format(self.of_type(first, scope, depth - 1), *operands)

    def column(self, name: str, scope: Scope) -> str:
        """A column, cast from a domain or varchar; or a constant, if there is none."""
        found = [
            f"{alias}.{column.name}"
            + (f"::{name}" if column.declaration.startswith(("whole", "varchar")) else "")
            for alias, table in scope.items()
            for column in table.columns
            if column.type == name
        ]
        if name == "int4":
            found += [f"{alias}.id" for alias in scope]
        return self.shape.choice(found) if found else self.constant(name)

    def constant(self, name: str) -> str:
        roll = self.shape.random()
        literal = self.values.literal(name)
        if name == "numeric" and self.shape.random() < 0.7:
            # The scale of a short constant is part of the shape.
            scale = self.shape.choice((0, 0, 1, 2, 4))
            literal = f"'{self.values.text('int4')}e-{scale}'::numeric"
        if self.shape.random() < 0.02:
            literal = f"NULL::{name}"
        if roll < 0.08:
            return f"(SELECT {literal})"
        if roll < 0.6 and self.parameters is not None:
            self.parameters.append(literal)
            return f"${len(self.parameters)}::{name}"
        return literal

    def predicate(self, scope: Scope, depth: int) -> str:
        shape = self.shape
        roll = shape.random()
        if depth > 0 and roll < 0.3:
            operands = [self.of_type("bool", scope, depth) for _ in range(shape.randint(2, 3))]
            return f"({shape.choice((' AND ', ' OR ', ' OR ')).join(operands)})"
        if depth > 0 and roll < 0.4:
            test = shape.choice(("TRUE", "FALSE", "UNKNOWN"))
            template = shape.choice(("(NOT {})", f"({{}} IS {test})", f"({{}} IS NOT {test})"))
            return template.format(self.predicate(scope, depth - 1))

        name = self.some_type(scope)
        left = self.of_type(name, scope, depth)
        roll = shape.random()
        if name in ("text", "bpchar") and roll < 0.4:
            words = [word(self.values.random) or "a" for _ in range(3)]
            operator, pattern = shape.choice(MATCHES)
            return f"({left} {operator} {quote(pattern.format(*words))})"
        if roll > 0.92:
            return f"({left} IS {shape.choice(('NULL', 'NOT NULL'))})"
        other = self._comparable(name)
        if roll > 0.6 and f"{other}[]" in TYPES and shape.random() < 0.4:
            test = shape.choice(("= ANY", "= ANY", "<> ALL", "< ANY"))
            # Without the cast, ANY would take a subquery as its own.
            return f"({left} {test} ({self.of_type(f'{other}[]', scope, depth)}::{other}[]))"
        if roll > 0.72 and not name.endswith("[]"):
            return self._list_test(left, other, scope)
        operator = shape.choice((*_COMPARISONS, "IS DISTINCT FROM", "IS NOT DISTINCT FROM"))
        sides = [left, self._operand(other, scope, depth - 1)]
        if shape.random() < 0.2:
            sides.reverse()
        return f"({sides[0]} {operator} {sides[1]})"

    def _comparable(self, name: str) -> str:
        family = next((family for family in _FAMILIES if name in family), (name,))
        return self.shape.choice((name, self.shape.choice(family)))

    def _list_test(self, left: str, name: str, scope: Scope) -> str:
        shape = self.shape
        count = shape.choice((0, 1, 2, 3, 5, 9, 12, 40))
        items = [self.values.literal(name) for _ in range(count)]
        if shape.random() < 0.2:
            items.append(f"NULL::{name}")
        if shape.random() < 0.2:
            items.append(self._operand(name, scope, 0))
        test = shape.choice(("= ANY", "= ANY", "<> ALL", "<> ALL", "< ANY", ">= ALL", "<> ANY"))
        return f"({left} {test} (ARRAY[{', '.join(items)}]::{name}[]))"

    def _operand(self, name: str, scope: Scope, depth: int) -> str:
        if self.shape.random() < 0.5:
            return self.constant(name)
        return self.of_type(name, scope, depth)

    def _conditional(self, name: str, scope: Scope, depth: int) -> str:
        first, second = self.of_type(name, scope, depth), self._operand(name, scope, depth)
        forms = ("searched", "searched", "simple", "coalesce", "nullif", "least", "greatest")
        form = self.shape.choice(forms)
        if form not in ("searched", "simple"):
            return f"{form}({first}, {second})"
        if form == "searched":
            head = ""
            tests = [self.predicate(scope, depth) for _ in range(2)]
        else:
            tested = self.shape.choice(list(TYPES) if depth else COMMON)
            head = self.of_type(tested, scope, depth)
            tests = [self._operand(tested, scope, depth) for _ in range(2)]
        tail = self.shape.choice(("", f"ELSE {second}", f"WHEN {tests[1]} THEN {second}"))
        return f"(CASE {head} WHEN {tests[0]} THEN {first} {tail} END)"
