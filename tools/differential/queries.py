"""Random queries, with the settings that steer them to each kind of plan."""

import re
from dataclasses import dataclass
from random import Random

from . import aggregates, indexes, joins
from .expressions import Expressions, Scope
from .schemas import Table
from .sorts import Sorts
from .time_and_numbers import TIME_ZONES
from .values import INTEGERS, Values

_JOINS_SHARE = 0.15
_CTES_SHARE = 0.07
_PARALLEL = {
    "max_parallel_workers_per_gather": "2",
    "parallel_setup_cost": "0",
    "parallel_tuple_cost": "0",
    "min_parallel_table_scan_size": "0",
}
# Each is applied with its probability.
_VARIATIONS = (
    (0.3, {"work_mem": "64kB", "hash_mem_multiplier": "1"}),
    (0.3, {"enable_hashagg": "off"}),
    (0.3, {"enable_sort": "off"}),
    (0.3, {"enable_material": "off"}),
    (0.2, {"enable_partitionwise_aggregate": "on", "enable_partitionwise_join": "on"}),
    (0.1, {"deformjit.scan": "off"}),
    (0.1, {"deformjit.aggregate": "off"}),
    (0.03, {"deformjit.join": "off"}),
    (0.05, {"deformjit.sort": "off"}),
    (0.03, {"jit_tuple_deforming": "off"}),
)


@dataclass
class Query:
    """Statements for one transaction, which is rolled back."""

    settings: dict[str, str]
    statements: list[str]
    # Workers decide the order of the rows, and which error comes first.
    is_parallel: bool


def generate(tables: list[Table], shape: Random, values: Values) -> Query:
    """The same `shape` gives the same query with other constants."""
    return _Writer(tables, shape, values).query()


class _Writer:
    def __init__(self, tables: list[Table], shape: Random, values: Values) -> None:
        self._tables = tables
        self._shape = shape
        self._values = values
        self._expressions = Expressions(shape, values)
        self._settings: dict[str, str] = {}
        for probability, settings in _VARIATIONS:
            if shape.random() < probability:
                self._settings |= settings
        self._settings["timezone"] = values.random.choice(TIME_ZONES)

    def query(self) -> Query:
        forms = (self._plain, self._prepared, self._cursor, self._modifying, self._parallel)
        (form,) = self._shape.choices((*forms, self._locking), (68, 13, 10, 4, 4, 1))
        return Query(self._settings, form(), is_parallel=form == self._parallel)

    def _plain(self) -> list[str]:
        return [self._select()]

    def _prepared(self) -> list[str]:
        parameters = self._expressions.parameters = []
        self._settings["plan_cache_mode"] = "force_generic_plan"
        select = self._select()
        # Some expressions are written and then left out, so number those that remain.
        used = list(dict.fromkeys(re.findall(r"\$(\d+)", select)))
        select = re.sub(r"\$(\d+)", lambda match: f"${used.index(match[1]) + 1}", select)
        arguments = f"({', '.join(parameters[int(n) - 1] for n in used)})" if used else ""
        return [f"PREPARE q AS {select}", f"EXECUTE q{arguments}"]

    def _cursor(self) -> list[str]:
        random = self._values.random
        moves = ("FORWARD", "FORWARD", "FORWARD", "BACKWARD", "ABSOLUTE")
        fetches = [f"FETCH {random.choice(moves)} {random.randint(1, 60)} FROM c" for _ in range(6)]
        select = self._select().removesuffix(" FOR UPDATE")
        return [f"DECLARE c SCROLL CURSOR FOR {select}", *fetches, "FETCH ALL FROM c"]

    def _modifying(self) -> list[str]:
        # The first run leaves dead rows, which must not change the second's plan.
        self._settings |= {"enable_indexscan": "off", "enable_bitmapscan": "off"}
        table = self._shape.choice(self._tables)
        scope = {"a": table}
        column = self._shape.choice(table.columns)
        value = self._expressions.of_type(column.type, scope, 2)
        update = f"UPDATE {table.name} a SET {column.name} = {value}"
        verb = self._shape.choice((update, f"DELETE FROM {table.name} a"))
        where = self._expressions.predicate(scope, 1)
        return [f"{verb} WHERE {where} RETURNING id, {column.name}"]

    def _locking(self) -> list[str]:
        return [self._joins().locking(self._limit(0.4))]

    def _parallel(self) -> list[str]:
        """Keeps to aggregates whose results do not depend on the order of their input."""
        self._settings |= _PARALLEL
        self._expressions.noise = 0
        if self._shape.random() < 0.3:
            self._settings["parallel_leader_participation"] = "off"
        if self._shape.random() < 0.4:
            return [self._parallel_groups()]
        padding = []
        if self._shape.random() < 0.5:
            source, scope = self._source()
            source += self._where(scope)
        else:
            writer = self._joins()
            source, scope = writer.source({})
            padding = writer.padding_sums()
        key, *inputs = (self._integer(scope, 1) for _ in range(3))
        outputs = f"count(*), sum({inputs[0]}), avg(({inputs[1]})::numeric), var_pop({inputs[1]})"
        grouping = self._shape.choice(("", f" GROUP BY {key}"))
        return [f"SELECT {', '.join([outputs, *padding])} FROM {source}{grouping}"]

    def _parallel_groups(self) -> str:
        """Returns each group without its keys, whose spelling is that of any worker's row."""
        table = self._shape.choice(self._tables[:2])
        select, keys = aggregates.many_groups(self._shape, self._expressions, table)
        names = [f"k{n}" for n in range(keys)]
        rest = f"to_jsonb(g) - '{{{', '.join(names)}}}'::text[]"
        return f"SELECT k0 IS NULL, {rest} FROM ({select} OFFSET 0) g ({', '.join(names)})"

    def _joins(self) -> joins.Joins:
        return joins.Joins(self._tables, self._shape, self._expressions, self._settings)

    def _select(self) -> str:
        select = self._select_from_tables()
        return self._through_ctes(select) if self._shape.random() < _CTES_SHARE else select

    def _through_ctes(self, select: str) -> str:
        """Hides each table behind a CTE, of which another scan has stored some rows or all."""
        ctes, readers = [], []
        select = select.replace("*, ctid FROM", "* FROM")
        columns = "*, ctid" if "ctid" in select else "*"
        for table in self._tables:
            ctes.append(f"{table.name} AS MATERIALIZED (SELECT {columns} FROM {table.name})")
            readers.append(f"(SELECT count(*) FROM (TABLE {table.name}{self._limit(0.3)}) r)")
        return (
            f"WITH {', '.join(ctes)} SELECT * FROM (SELECT * FROM ({select}) f OFFSET 0) q"
            f" WHERE {' + '.join(readers)} >= 0"
        )

    def _select_from_tables(self) -> str:
        if self._shape.random() < _JOINS_SHARE:
            return self._joins().select(self._limit(0.3))
        if self._shape.random() < 0.2:
            source, scope = self._source()
            sorts = Sorts(self._shape, self._expressions, scope, source + self._where(scope))
            return sorts.select(self._values.random)
        forms = (self._rows, self._groups, self._rescans, self._nested_groups, self._distinct)
        (form,) = self._shape.choices((*forms, self._many_groups), (41, 40, 9, 4, 3, 3))
        return form()

    def _rows(self) -> str:
        source, scope = self._source()
        outputs = [self._any(scope, 3) for _ in range(self._shape.randint(1, 4))]
        if self._shape.random() < 0.15:
            table = scope["a"]
            outputs.append(self._shape.choice(("a.ctid", f"a.{table.columns[-1].name}", "a.*")))
        if self._shape.random() < 0.05:
            outputs.append(f"sum({self._integer(scope, 1)}) OVER (ORDER BY a.id)")
        order = " ORDER BY 1" if self._shape.random() < 0.15 else ""
        select = f"SELECT {', '.join(outputs)} FROM {source}{self._where(scope)}"
        return select + order + self._limit(0.3)

    def _groups(self) -> str:
        shape = self._shape
        source, scope = self._source()
        keys = [self._key(scope) for _ in range(shape.choice((0, 0, 1, 1, 1, 2, 3)))]
        count = shape.choice((0, 1, 2, 3, 5) if keys else (1, 2, 3, 5))
        # Only arguments that cannot fail let hashing stand in for a sort.
        deepest = shape.choice((0, 2))
        calls = [aggregates.call(shape, self._expressions, scope, deepest) for _ in range(count)]
        outputs = [*keys, *calls]
        select = f"SELECT {', '.join(outputs)} FROM {source}{self._where(scope)}"
        if keys:
            select += aggregates.group_by(shape, len(keys))
        if shape.random() < 0.15:
            limit = self._expressions.constant("int4")
            select += f" HAVING sum({self._integer(scope, 1)}) + count(*) > {limit}"
        return select + self._limit(0.15)

    def _many_groups(self) -> str:
        table = self._shape.choice(self._tables[:2])
        return aggregates.many_groups(self._shape, self._expressions, table)[0]

    def _distinct(self) -> str:
        source, scope = self._source()
        keys = ", ".join(self._key(scope) for _ in range(self._shape.randint(1, 3)))
        rest = f"{keys} FROM {source}{self._where(scope)}"
        return self._shape.choice((f"SELECT DISTINCT {rest}", f"SELECT {rest} UNION SELECT {rest}"))

    def _rescans(self) -> str:
        """A subquery that runs again, perhaps from its middle, for each row of the small table."""
        shape = self._shape
        table = shape.choice(self._tables)
        inner, both = {"b": table}, {"a": self._tables[2], "b": table}
        link = (
            f"{self._integer(inner, 1)} {shape.choice('<=>')} {self._integer({'a': both['a']}, 0)}"
        )
        order = ""
        if table.indexes and shape.random() < 0.5:
            index = shape.choice(table.indexes)
            self._settings |= indexes.settings(shape, index)
            link = indexes.condition(shape, self._values.random, index, "b", "a.id * 9")
            order = shape.choice(("", f" ORDER BY b.{index.key} DESC", " ORDER BY b.id % 7, b.id"))
        limit = shape.choice(("1", "1", "1 OFFSET a.id % 3", "a.id % 2", "2"))
        body = f"FROM {table.name} b WHERE {link} AND {self._expressions.predicate(both, 1)}"
        total = f"{aggregates.call(shape, self._expressions, inner)} {body}"
        return shape.choice(
            (
                f"SELECT a.id, (SELECT {total}) FROM t2 a",
                f"SELECT a.id, (SELECT {self._any(both, 2)} {body}{order} LIMIT {limit}) FROM t2 a",
                f"SELECT a.id, (SELECT {shape.choice(('min', 'max'))}(b.id) {body}) FROM t2 a",
                f"SELECT a.id, ARRAY(SELECT b.id {body}{order}) FROM t2 a",
                f"SELECT a.id FROM t2 a WHERE a.id = 3 OR EXISTS (SELECT {body})",
                f"SELECT a.id, s.* FROM t2 a, LATERAL (SELECT {self._key(inner)}, {total}"
                f" GROUP BY 1{self._limit(0.6)}) s",
            )
        )

    def _nested_groups(self) -> str:
        source, scope = self._source()
        inner = f"SELECT {self._key(scope)}, count(*), sum({self._integer(scope, 1)}) FROM {source}"
        outer = self._shape.choice(("", " GROUP BY n"))
        return f"SELECT count(*), sum(s), avg(n) FROM ({inner} GROUP BY 1) g (k, n, s){outer}"

    def _source(self) -> tuple[str, Scope]:
        shape = self._shape
        table = shape.choice(self._tables[:2])
        scope = {"a": table}
        if table.indexes and shape.random() < 0.3:
            return self._indexed_source(table)
        roll = shape.random()
        if roll < 0.55:
            return f"{table.name} a", scope
        if roll < 0.65:
            # Rows that come from a sort or a store are minimal tuples.
            order = f"ORDER BY {shape.choice(table.columns).name}"
            inner = f"SELECT *, ctid FROM {table.name} {shape.choice((order, 'OFFSET 0'))}"
            return f"({inner}) a", scope

        method = shape.choice((*joins.METHODS, "hashjoin", "hashjoin"))
        self._settings |= {f"enable_{other}": "off" for other in joins.METHODS if other != method}
        if roll < 0.75:
            test = shape.choice(("EXISTS", "NOT EXISTS"))
            other, condition = self._join_partner("b", scope, method)
            where = f"{test} (SELECT FROM {other.name} b WHERE {condition})"
            return f"(SELECT *, ctid FROM {table.name} a WHERE {where}) a", scope
        source = f"{table.name} a"
        for alias in shape.choice(("b", "b", "b", "bc")):
            kind = shape.choice(("INNER", "INNER", "INNER", "LEFT", "RIGHT", "FULL"))
            other, condition = self._join_partner(alias, scope, method)
            source += f" {kind} JOIN {other.name} {alias} ON {condition}"
            scope[alias] = other
        return source, scope

    def _indexed_source(self, table: Table) -> tuple[str, Scope]:
        """A scan through an index, alone or once for each row of the small table."""
        shape = self._shape
        index = shape.choice(table.indexes)
        self._settings |= indexes.settings(shape, index)
        if index.covers and self._settings["enable_indexonlyscan"] == "on":
            table = Table(table.name, [c for c in table.columns if c.name in index.covers])
        if shape.random() < 0.25:
            return self._repeated_lookups(table, index)
        near = shape.choice(("0", "0", "b.id * 9"))
        where = indexes.condition(shape, self._values.random, index, "a", near)
        order = shape.choice(("", "", "", f" ORDER BY {index.key} DESC"))
        columns = ", ".join(("id", "ctid", *(column.name for column in table.columns)))
        scan = f"(SELECT {columns} FROM {table.name} a WHERE {where}{order}) a"
        if near == "0":
            return scan, {"a": table}
        self._settings |= {"enable_hashjoin": "off", "enable_mergejoin": "off"}
        kind = shape.choice(("INNER", "LEFT"))
        return f"t2 b {kind} JOIN LATERAL {scan} ON true", {"a": table, "b": self._tables[2]}

    def _repeated_lookups(self, table: Table, index: indexes.Index) -> tuple[str, Scope]:
        """Rows of the small table share a key with their neighbours. Some keys have no partner."""
        shape, small = self._shape, self._tables[2]
        self._settings |= {"enable_hashjoin": "off", "enable_mergejoin": "off"}
        key = f"nullif(id / 3, 2) * {self._values.random.randint(1, 40)} - 20"
        # Misses are remembered only once there have been many.
        rounds = shape.choice(("", ", generate_series(1, 40) round"))
        runs = f"(SELECT s.*, s.ctid, {key} AS run FROM {small.name} s{rounds} OFFSET 0) b"
        match = f"a.{index.key} = b.run"
        if shape.random() < 0.5:
            kind = shape.choice(("INNER", "LEFT"))
            return f"{runs} {kind} JOIN {table.name} a ON {match}", {"a": table, "b": small}
        test = (
            f"{shape.choice(('EXISTS', 'NOT EXISTS'))} (SELECT FROM {table.name} a WHERE {match})"
        )
        return f"(SELECT * FROM {runs} WHERE {test}) a", {"a": small}

    def _join_partner(self, alias: str, scope: Scope, method: str) -> tuple[Table, str]:
        """Large tables meet on a unique key, to keep the result small."""
        shape, expressions = self._shape, self._expressions
        is_large = method != "nestloop" and shape.random() < 0.35
        table = shape.choice(self._tables[:2]) if is_large else self._tables[2]
        new = {alias: table}
        # A full join needs a column of each side in its first condition.
        left = shape.choice(("a.id", f"coalesce({self._integer(scope, 0)}, a.id)"))
        key = f"{alias}.id"
        candidates = [
            f"a.{column.name}" for column in scope["a"].columns if column.type in INTEGERS
        ]
        if candidates and shape.random() < 0.7:
            left = shape.choice(candidates)
        candidates = [column.name for column in table.columns if column.type in INTEGERS]
        if candidates and not is_large and shape.random() < 0.7:
            key = f"{alias}.{shape.choice(candidates)}"
        conditions = [f"{left} = {key}"]
        if shape.random() < 0.35:
            name = shape.choice((shape.choice(INTEGERS), expressions.some_type(scope)))
            depth = shape.choice((0, 0, 1))
            sides = (expressions.of_type(name, side, depth) for side in (scope, new))
            conditions.insert(shape.randint(0, 1), " = ".join(sides))
        for side in (new, {**scope, **new}):
            if shape.random() < 0.3:
                conditions.append(expressions.predicate(side, 1))
        return table, " AND ".join(conditions)

    def _where(self, scope: Scope) -> str:
        count = self._shape.choice((0, 0, 1, 1, 1, 2, 3))
        clauses = [self._expressions.predicate(scope, self._depth(2)) for _ in range(count)]
        return " WHERE " + " AND ".join(clauses) if clauses else ""

    def _limit(self, probability: float) -> str:
        count = self._values.random.choice((1, 2, 5, 20, 70))
        return f" LIMIT {count}" if self._shape.random() < probability else ""

    def _key(self, scope: Scope) -> str:
        return aggregates.key(self._shape, self._expressions, scope)

    def _any(self, scope: Scope, depth: int) -> str:
        name = self._expressions.some_type(scope)
        return self._expressions.of_type(name, scope, self._depth(depth))

    def _integer(self, scope: Scope, depth: int) -> str:
        return self._expressions.of_type(self._shape.choice(INTEGERS), scope, self._depth(depth))

    def _depth(self, deepest: int) -> int:
        return self._shape.randint(0, deepest)
