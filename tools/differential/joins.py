"""Random joins on keys that repeat, with sides that are empty or outgrow their memory."""

from random import Random

from . import aggregates
from .expressions import Expressions, Scope
from .schemas import Table
from .values import FLOATS, INTEGERS

METHODS = ("hashjoin", "mergejoin", "nestloop")
_KINDS = ("INNER", "INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL")
# Too few values would pair every row with every other.
_POOR_KEYS = ("bool", "mood", "macaddr", "int8[]", "time", '"char"')
_ORDERS = ("DESC", "NULLS FIRST", "DESC NULLS LAST")
_SMALL_MEMORY = {"work_mem": "64kB", "hash_mem_multiplier": "1"}


class Joins:
    """Writes one query, and adds the settings that its plan needs."""

    def __init__(
        self, tables: list[Table], shape: Random, expressions: Expressions, settings: dict[str, str]
    ) -> None:
        self._tables = tables
        self._shape = shape
        self._expressions = expressions
        self._settings = settings
        self._method = shape.choices(METHODS, (55, 27, 18))[0]
        # Columns that are read only so that a hash table must hold them.
        self._padding: list[str] = []
        settings |= {f"enable_{other}": "off" for other in METHODS if other != self._method}
        if shape.random() < 0.5:
            settings["join_collapse_limit"] = "1"
        # The first join's key, by which a merge join can be made to run in any order.
        self._first_key: str | None = None

    def select(self, limit: str) -> str:
        shape = self._shape
        is_rescanned = shape.random() < 0.2
        source, scope = self.source({"o": self._tables[2]} if is_rescanned else {})
        if shape.random() < 0.5:
            outputs = [self._any(scope) for _ in range(shape.randint(1, 3))]
            outputs += [f"length({column})" for column in self._padding]
            select = f"SELECT {', '.join(outputs)} FROM {source}"
            if self._method == "mergejoin" and self._first_key and shape.random() < 0.6:
                select += f" ORDER BY {self._first_key} {shape.choice(_ORDERS)}"
        else:
            keys = [self._any(scope)] if shape.random() < 0.4 else []
            calls = [aggregates.call(shape, self._expressions, scope, 1) for _ in range(2)]
            outputs = [*keys, *calls, *self.padding_sums()]
            select = f"SELECT {', '.join(outputs)} FROM {source}{' GROUP BY 1' if keys else ''}"
        if is_rescanned:
            return (
                f"SELECT o.id, s.* FROM t2 o, LATERAL ({select}{limit} OFFSET 0) s WHERE o.id < 7"
            )
        return select + limit

    def locking(self, limit: str) -> str:
        a, b = {"a": self._shape.choice(self._tables[:2])}, {"b": self._tables[2]}
        source = f"{a['a'].name} a JOIN t2 b ON {self._condition(a, b, True, {})}"
        return f"SELECT a.id, {self._any({**a, **b})} FROM {source}{limit} FOR UPDATE"

    def padding_sums(self) -> list[str]:
        return [f"sum(length({column}))" for column in self._padding]

    def source(self, outside: Scope) -> tuple[str, Scope]:
        """A FROM and a WHERE clause. Either side of a join may read the tables `outside`."""
        shape = self._shape
        scope = {"a": shape.choice(self._tables[:2])}
        source = self._side("a", scope["a"], outside)
        for alias in shape.choice(("", "b", "b", "b", "b", "bc", "bc", "bcd")):
            is_large = self._method != "nestloop" and shape.random() < 0.6
            table = shape.choice(self._tables[:2]) if is_large else self._tables[2]
            condition = self._condition(scope, {alias: table}, alias == "b", outside)
            source += f" {shape.choice(_KINDS)} JOIN {self._side(alias, table, outside)}"
            source += f" ON {condition}"
            scope[alias] = table

        clauses = [self._expressions.predicate(scope, 1)] if shape.random() < 0.3 else []
        if len(scope) == 1 or shape.random() < 0.2:
            clauses.append(self._existence(scope, outside))
        return source + (" WHERE " + " AND ".join(clauses) if clauses else ""), scope

    def _existence(self, scope: Scope, outside: Scope) -> str:
        shape = self._shape
        table = shape.choice(self._tables)
        if shape.random() < 0.3:
            left, right = self._key(scope, {"e": table})
            test = f"{left} {shape.choice(('NOT IN', 'IN'))} (SELECT {right} FROM {table.name} e"
            known = shape.choice(("", f" AND {right} IS NOT NULL"))
            return f"({test} WHERE e.id % 9 = 1{known}) OR a.id = 5)"
        condition = self._condition(scope, {"e": table}, True, outside)
        return f"{shape.choice(('', 'NOT '))}EXISTS (SELECT FROM {table.name} e WHERE {condition})"

    def _side(self, alias: str, table: Table, outside: Scope) -> str:
        shape = self._shape
        roll = shape.random()
        if roll < 0.45:
            return f"{table.name} {alias}"
        clause = self._expressions.predicate({alias: table}, 1)
        if outside and shape.random() < 0.6:
            clause = f"{alias}.id % 3 <> o.id % 4"
        elif shape.random() < 0.6:
            # The planner takes these for a few rows, and the last for some.
            clause = shape.choice(("id % 1 = 0", "id % 1 = 0", "id % 2 = 0", "id % 2 > 2"))
        rest = f"FROM {table.name} {alias} WHERE {clause}"
        if roll < 0.7:
            return f"(SELECT * {rest}{shape.choice(('', ' OFFSET 0'))}) {alias}"
        self._settings |= _SMALL_MEMORY
        self._padding.append(f"{alias}.pad")
        width = shape.choice((400, 1500))
        return f"(SELECT *, repeat('x', {width} + id % 9) AS pad {rest} OFFSET 0) {alias}"

    def _condition(self, left: Scope, right: Scope, may_repeat: bool, outside: Scope) -> str:
        shape, expressions = self._shape, self._expressions
        (alias,) = right
        key = self._key(left, right)
        if not may_repeat or shape.random() < 0.25:
            spread = shape.choice(("% 7", "% 99", "% 999", "/ 4 % 99"))
            key = f"{shape.choice(list(left))}.id {spread}", f"{alias}.id"
        self._first_key = self._first_key or key[0]
        conditions = [" = ".join(key)]
        if shape.random() < 0.25:
            conditions.insert(shape.randint(0, 1), " = ".join(self._key(left, right)))
        if shape.random() < 0.15:
            name = shape.choice(INTEGERS)
            conditions.append(" = ".join(expressions.of_type(name, s, 1) for s in (left, right)))
        if shape.random() < 0.35:
            conditions.append(expressions.predicate({**outside, **left, **right}, 1))
        return " AND ".join(conditions)

    def _key(self, left: Scope, right: Scope) -> tuple[str, str]:
        """Two columns of one type, or of two that share their hashes."""

        def columns(scope: Scope) -> list[tuple[str, object]]:
            return [
                (f"{alias}.{c.name}", next((f for f in (INTEGERS, FLOATS) if c.type in f), c.type))
                for alias, table in scope.items()
                for c in table.columns
                if c.type not in _POOR_KEYS
            ]

        pairs = [(a, b) for a, one in columns(left) for b, other in columns(right) if one == other]
        return self._shape.choice(pairs or [(f"{next(iter(left))}.id", f"{next(iter(right))}.id")])

    def _any(self, scope: Scope) -> str:
        name = self._expressions.some_type(scope)
        return self._expressions.of_type(name, scope, self._shape.choice((0, 0, 1, 2)))
