"""Random tables, with rows written between the steps of a random ALTER history."""

from dataclasses import dataclass, field
from random import Random

from . import indexes
from .indexes import Index
from .values import COMMON, TYPES, Values

# "noisy" shows how often, and in which order, an expression is evaluated, and "trail"
# the order of an aggregate's input. "blind" ignores case and accents, if the server has ICU.
_PRELUDE = (
    "DROP SCHEMA IF EXISTS fuzz CASCADE",
    "CREATE SCHEMA fuzz",
    "SET search_path = fuzz",
    "CREATE TYPE mood AS ENUM ('sad', 'glad')",
    "ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad'",
    "DO $$BEGIN"
    " CREATE COLLATION blind (PROVIDER = icu, LOCALE = 'und-u-ks-level1', DETERMINISTIC = off);"
    ' EXCEPTION WHEN feature_not_supported THEN CREATE COLLATION blind FROM "C"; END$$',
    "CREATE DOMAIN whole AS int4",
    "CREATE DOMAIN bounded AS int4 CHECK (VALUE < 2147483647)",
    "CREATE FUNCTION noisy(x anyelement) RETURNS anyelement STABLE COST 1 LANGUAGE plpgsql"
    " AS $$BEGIN RAISE NOTICE '%', left(x::text, 20); RETURN x; END$$",
    "CREATE FUNCTION follow(state text, x int8) RETURNS text LANGUAGE sql IMMUTABLE"
    " AS $$SELECT left(md5(concat(state, x)), 6)$$",
    "CREATE AGGREGATE trail(int8) (SFUNC = follow, STYPE = text, INITCOND = '')",
)
_WIDER = {"int2": "int4", "int4": "int8", "float4": "float8"}


@dataclass
class Column:
    name: str
    type: str
    declaration: str
    null_rate: float

    def definition(self) -> str:
        return f"{self.name} {self.declaration}" + ("" if self.null_rate else " NOT NULL")


@dataclass
class Table:
    """Besides its columns a table has `id`, an int4 that is unique."""

    name: str
    columns: list[Column] = field(default_factory=list)
    indexes: list[Index] = field(default_factory=list)


class Schema:
    """The large tables t0 and t1, the small t2, and the statements that make them.

    The same `shape` gives the same layouts whatever the values are.
    """

    def __init__(self, shape: Random, values: Values) -> None:
        self._shape = shape
        self._values = values
        self._columns = 0
        self._rows = 0
        self.statements = list(_PRELUDE)
        self.tables = [
            self._build(Table("t0"), rows=250, partitioned=False),
            self._build(Table("t1"), rows=150, partitioned=shape.random() < 0.6),
            self._build(Table("t2"), rows=16, partitioned=False),
        ]

    def _build(self, table: Table, rows: int, partitioned: bool) -> Table:
        shape = self._shape
        types = [*COMMON, *shape.choices(list(TYPES), k=shape.choice((0, 3, 8, 8, 70)))]
        shape.shuffle(types)
        nullable = shape.choice((0.0, 0.5, 0.5, 1.0))
        table.columns = [self._column(name, shape.random() < nullable) for name in types]
        self._rows = 0
        self._create(table, partitioned)

        steps = shape.choice((0, 0, 2, 5))
        for _ in range(steps):
            self._insert(table, rows // (steps + 1))
            self._alter(table)
        self._insert(table, rows // (steps + 1))
        types_by_name = {column.name: column.type for column in table.columns}
        table.indexes, statements = indexes.create(shape, table.name, types_by_name)
        self.statements += statements
        self._churn(table)
        if shape.random() < 0.3:
            self.statements.append(f"CREATE INDEX ON {table.name} (id)")
        return table

    def _column(self, type_name: str, nullable: bool) -> Column:
        self._columns += 1
        declaration = self._shape.choice(TYPES[type_name].declarations)
        null_rate = self._shape.choice((0.002, 0.1, 0.5)) if nullable else 0
        return Column(f"c{self._columns}", type_name, declaration, null_rate)

    def _create(self, table: Table, partitioned: bool) -> None:
        name = table.name
        definitions = ["id int4 NOT NULL", *(column.definition() for column in table.columns)]
        create = f"CREATE TABLE {name} ({', '.join(definitions)})"
        if not partitioned:
            self.statements.append(create)
            return
        self.statements.append(f"{create} PARTITION BY HASH (id)")
        for part in range(3):
            if part and self._shape.random() < 0.5:
                self._shape.shuffle(definitions)
            self.statements += [
                f"CREATE TABLE {name}_{part} ({', '.join(definitions)})",
                f"ALTER TABLE {name} ATTACH PARTITION {name}_{part}"
                f" FOR VALUES WITH (MODULUS 3, REMAINDER {part})",
            ]

    def _alter(self, table: Table) -> None:
        shape = self._shape
        column = shape.choice(table.columns)
        action = shape.choice(("add", "add", "default", "default", "drop", "drop", "other"))
        if action == "drop":
            table.columns.remove(column)
            change = f"DROP {column.name}"
        elif action != "other":
            column = self._column(shape.choice(COMMON), action == "add" or shape.random() < 0.5)
            table.columns.append(column)
            change = f"ADD {column.definition()}"
            if action == "default":
                change += f" DEFAULT {self._values.stored(column.type, column.declaration)}"
        elif column.type in _WIDER:
            column.type = column.declaration = _WIDER[column.type]
            change = f"ALTER {column.name} TYPE {column.type}"
        elif column.type in ("text", "bytea", "numeric"):
            change = f"ALTER {column.name} SET STORAGE {shape.choice(('EXTERNAL', 'MAIN'))}"
        else:
            column.null_rate = 0.2
            change = f"ALTER {column.name} DROP NOT NULL"
        self.statements.append(f"ALTER TABLE {table.name} {change}")

    def _insert(self, table: Table, rows: int) -> None:
        random = self._values.random
        for _ in range(random.randint(rows // 2, rows)):
            self._rows += 1
            row = ", ".join(
                "NULL"
                if random.random() < column.null_rate
                else self._values.stored(column.type, column.declaration)
                for column in table.columns
            )
            self.statements.append(f"INSERT INTO {table.name} VALUES ({self._rows}, {row})")

    def _churn(self, table: Table) -> None:
        """Leaves dead rows and moved rows, and now and then enough rows to spill."""
        random, name = self._values.random, table.name
        self.statements += [
            f"DELETE FROM {name} WHERE id % {random.randint(3, 40)} = 2",
            f"UPDATE {name} SET id = id WHERE id % {random.randint(3, 40)} = 1",
        ]
        if name == "t0" and random.random() < 0.1:
            columns = ", ".join(column.name for column in table.columns)
            self.statements.append(
                f"INSERT INTO {name} SELECT id + 250 * n, {columns}"
                f" FROM {name}, generate_series(1, 8) n"
            )
        if random.random() < 0.4:
            self.statements.append(f"VACUUM {name}")
            if random.random() < 0.5:
                self.statements.append(f"UPDATE {name} SET id = id WHERE id % 50 = 7")
        if random.random() < 0.1:
            self.statements.append(f"ANALYZE {name}")
