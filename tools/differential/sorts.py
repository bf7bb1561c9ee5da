"""Random sorts and windows."""

from random import Random

from .expressions import Expressions, Scope
from .values import INTEGERS, NUMBERS

_DIRECTIONS = ("", "", " DESC", " NULLS FIRST", " DESC NULLS LAST")
_FRAMES = (
    *[""] * 6,
    *[" ROWS UNBOUNDED PRECEDING"] * 2,
    " GROUPS UNBOUNDED PRECEDING",
    " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
    " ROWS 2 PRECEDING",
    " ROWS UNBOUNDED PRECEDING EXCLUDE TIES",
)
_RANKS = ("row_number()", "rank()", "dense_rank()")
_EXTREMES = (*NUMBERS, "text", "date")
# An aggregate, and the types of its operand.
_RUNNING = (
    ("count(*)", INTEGERS),
    ("count({})", _EXTREMES),
    ("sum({})", NUMBERS),
    ("sum({})", NUMBERS),
    ("avg({})", (*NUMBERS, "interval")),
    ("min({})", _EXTREMES),
    ("max({})", _EXTREMES),
    ("var_samp({})", NUMBERS),
    ("bool_and({})", ("bool",)),
    ("array_agg({})", ("int2", "bool")),
    ("string_agg(left({}, 2), ',')", ("text",)),
    ("trail({})", INTEGERS),
)


class Sorts:
    """Writes queries over one FROM clause, whose first table is `a`."""

    def __init__(self, shape: Random, expressions: Expressions, scope: Scope, body: str) -> None:
        self._shape = shape
        self._expressions = expressions
        self._scope = scope
        self._body = body

    def select(self, values: Random) -> str:
        shape = self._shape
        limit = values.choice((1, 2, 5, 20, 70, 300))
        cut = shape.choice(
            (
                *("", "", ""),
                *[f" LIMIT {limit}"] * 2,
                f" LIMIT {limit} OFFSET {values.randint(0, 9)}",
            )
        )
        forms = (self._sorted, self._incremental, self._rescanned, self._windows, self._watched)
        (form,) = shape.choices(forms, (36, 10, 8, 34, 12))
        return form(cut)

    def _sorted(self, cut: str) -> str:
        shape = self._shape
        keys = self._keys(1, 4)
        outputs = shape.choice(("a.id", "a.id", "a.*", keys[0], f"a.id, {self._value(2)}"))
        if cut and shape.random() < 0.1:
            cut = " FETCH FIRST 3 ROWS WITH TIES"
        elif list(self._scope) == ["a"] and shape.random() < 0.1:
            cut += " FOR UPDATE"
        return f"SELECT {outputs} FROM {self._body} ORDER BY {self._order(keys)}{cut}"

    def _incremental(self, cut: str) -> str:
        first = self._shape.choice(("a.id / 7", "a.id / 90", self._key()))
        second, third = self._keys(2, 2)
        inner = f"SELECT a.id, {first} k, {second} l, {third} m FROM {self._body} ORDER BY 2"
        later = self._order(["l", "m"][: self._shape.randint(1, 2)])
        return f"SELECT * FROM ({inner} OFFSET 0) s ORDER BY k, {later}{cut}"

    def _rescanned(self, cut: str) -> str:
        """Both the rows and the bound change with each row of the small table."""
        outputs = self._shape.choice(("a.id", f"a.id, {self._call()} OVER (ORDER BY a.id / 3)"))
        inner = (
            f"SELECT {outputs}, a.id % o.id r FROM {self._body}"
            f" ORDER BY {self._order(self._keys(1, 2))}, r LIMIT nullif(o.id * 3 % 7, 2)"
        )
        return f"SELECT o.id, s.* FROM t2 o, LATERAL ({inner}) s{cut}"

    def _windows(self, cut: str) -> str:
        shape = self._shape
        windows = [self._window() for _ in range(shape.choice((1, 1, 1, 2)))]
        calls = [f"{self._call()} OVER ({w})" for w in windows for _ in range(shape.randint(1, 3))]
        if shape.random() < 0.7:
            return f"SELECT a.id, {', '.join(calls)} FROM {self._body}{cut}"
        # The planner turns this condition into one that ends a partition early.
        counter = f"{shape.choice((*_RANKS, 'count(*)'))} OVER ({shape.choice(windows)})"
        named = ", ".join(f"{call} w{n}" for n, call in enumerate(calls))
        inner = f"SELECT a.id, {counter} n, {named} FROM {self._body}"
        return f"SELECT * FROM ({inner}) s WHERE n {shape.choice(('<= 3', '= 2', '< 40'))}{cut}"

    def _watched(self, cut: str) -> str:
        """Windows straight over a node whose notices show how far it has been read."""
        shape = self._shape
        part, peers = (f"a.id / {shape.choice(sizes)}" for sizes in ((9, 150, 9999), (1, 7, 200)))
        rows = f"SELECT {part} p, {peers} o, a.id FROM {self._body} ORDER BY 1, 2, 3 OFFSET 0"
        wide = f"repeat('x', id::int % 13 * {shape.choice((0, 40, 500))})"
        grouped = shape.choice(("", " GROUP BY p, o, id"))
        watched = (
            f"SELECT p, o, noisy(id) id, {wide} s FROM ({rows}) r{grouped} ORDER BY p, o OFFSET 0"
        )
        windows = ("PARTITION BY p", "ORDER BY p", "PARTITION BY p ORDER BY o")
        calls = (
            *_RANKS,
            "count(noisy(-id))",
            f"lag(noisy(-id), {shape.choice((1, 30, 200))})",
            f"lead(noisy(-id), {shape.choice((1, 30, 200))})",
        )
        outputs = ", ".join(
            f"{shape.choice(calls)} OVER ({shape.choice(windows)}{shape.choice(_FRAMES[:8])}) w{n}"
            for n in range(shape.randint(1, 3))
        )
        inner = f"SELECT noisy(id + 0.5), length(s), {outputs} FROM ({watched}) w"
        return f"SELECT * FROM ({inner}) s{shape.choice(('', '', ' WHERE w0 <= 20'))}{cut}"

    def _window(self) -> str:
        partition, order = self._keys(0, 2), self._keys(0, 2)
        frame = self._shape.choice(_FRAMES)
        if self._shape.random() < 0.15:
            partition, order = [], ["a.id"]
        return (f"PARTITION BY {', '.join(partition)}" if partition else "") + (
            f" ORDER BY {self._order(order)}{frame}" if order else ""
        )

    def _call(self) -> str:
        shape = self._shape
        roll = shape.random()
        if roll < 0.25:
            return shape.choice(_RANKS)
        if roll < 0.28:
            return shape.choice(("ntile(3)", f"first_value({self._value(0)})"))
        if roll < 0.62:
            name = self._expressions.some_type(self._scope)
            value, default = (self._typed(name, 1) for _ in range(2))
            offset = shape.choice(("0", "1", "2", "8", "16", "33", "-1", "NULL", "a.id % 3"))
            operands = (value, offset, default)[: shape.randint(1, 3)]
            return f"{shape.choice(('lag', 'lead'))}({', '.join(operands)})"
        template, types = shape.choice(_RUNNING)
        call = template.format(self._typed(shape.choice(types), 1))
        if shape.random() < 0.2:
            call += f" FILTER (WHERE {self._expressions.predicate(self._scope, 1)})"
        return call

    def _order(self, keys: list[str]) -> str:
        return ", ".join(key + self._shape.choice(_DIRECTIONS) for key in keys)

    def _keys(self, fewest: int, most: int) -> list[str]:
        return [self._key() for _ in range(self._shape.randint(fewest, most))]

    def _key(self) -> str:
        shape = self._shape
        roll = shape.random()
        if roll < 0.15:
            return shape.choice(("a.id", "a.id / 5", "a.id % 4", "a.id % 60", "(a.id - 99)::oid"))
        if roll < 0.18:
            return f"({self._typed('int4', 0)})::oid"
        if roll < 0.27:
            return f'({self._typed("text", 1)}) COLLATE "C"'
        if roll < 0.85:
            return f"a.{shape.choice(self._scope['a'].columns).name}"
        return self._value(1)

    def _value(self, deepest: int) -> str:
        return self._typed(self._expressions.some_type(self._scope), deepest)

    def _typed(self, name: str, deepest: int) -> str:
        return self._expressions.of_type(name, self._scope, self._shape.randint(0, deepest))
