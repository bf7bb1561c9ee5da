"""Random tables, with rows as a history of ALTER TABLE would leave them."""

from dataclasses import dataclass, field
from random import Random
from typing import Any

from sql_values import BY_VALUE, Type, literal, random_value

NUMERICS = [(0, 0), (0, 0), (4, 0), (9, 2), (12, 2), (15, 7), (18, 0), (20, 5), (38, 2), (3, 5)]


@dataclass
class Column:
    ty: Type
    options: list[str] = field(default_factory=list)
    default: Any = None


@dataclass
class Table:
    columns: list[Column]
    rows: list[list[Any]]  # As stored, so some are short.

    def spell(self, form: str, name: str = "t") -> str:
        return f"(input {name} {form} {' '.join(c.ty.spell(*c.options) for c in self.columns)})"

    def completed(self, row: list[Any]) -> list[Any]:
        return row + [column.default for column in self.columns[len(row) :]]

    def breaks_hints(self, row: list[Any]) -> bool:
        pairs = zip(self.columns, self.completed(row), strict=True)
        return any(
            "not-null" in column.options and value is None for column, value in pairs
        ) or any(
            "not-null" in column.options and "missing" not in column.options
            for column in self.columns[len(row) :]
        )

    def line(self, rng: Random, row: list[Any]) -> str:
        pairs = zip(self.columns, row, strict=False)
        return "(" + ", ".join(literal(rng, column.ty, value) for column, value in pairs) + ")"


def random_type(rng: Random) -> Type:
    kind = rng.choice([*BY_VALUE, "int4", "int8", "text", "text", "numeric", "numeric", "fixed"])
    if kind == "fixed":
        return Type(kind, rng.choice([1, 3, 6, 8, 12, 13, 16, 64]))
    if kind == "numeric":
        return Type(kind, *rng.choice(NUMERICS))
    return Type("cstring" if rng.random() < 0.03 else kind)


def random_column(rng: Random, not_null: float) -> Column:
    column = Column(random_type(rng))
    if rng.random() < (0.05 if column.ty.kind in BY_VALUE else 0.4):
        column.options.append(f"align {rng.choice([1, 2, 4, 8])}")
    if rng.random() < not_null:
        column.options.append("not-null")
    elif rng.random() < 0.1:
        column.options.append("dropped")
    if "dropped" not in column.options and rng.random() < 0.1:
        column.options.append("missing")
        column.default = random_value(rng, column.ty) if rng.random() < 0.9 else None
    return column


def random_row(rng: Random, columns: list[Column], edges: float) -> list[Any]:
    nulls = rng.choice([0, 0, 1 / len(columns), 0.2, 0.2, 0.9])
    keeps_hints = rng.random() < 0.9
    row = [
        None
        if rng.random() < nulls and not (keeps_hints and "not-null" in column.options)
        else random_value(rng, column.ty, edges)
        for column in columns
    ]
    if rng.random() < 0.2:
        required = [i + 1 for i, column in enumerate(columns) if "not-null" in column.options]
        return row[: rng.randint(max(required, default=0) if keeps_hints else 0, len(row))]
    return row


def random_table(rng: Random, width: int, rows: int, edges: float = 0.1) -> Table:
    not_null, longest_run = rng.choice([0, 0.3, 0.8, 1]), rng.choice([1, 1, 5, 12, 70])
    columns: list[Column] = []
    while len(columns) < width:
        columns += [random_column(rng, not_null)] * rng.randint(1, longest_run)
    del columns[width:]
    return Table(columns, [random_row(rng, columns, edges) for _ in range(rows)])
