"""Random indexes, and the conditions and settings that make a query use them."""

from dataclasses import dataclass
from random import Random

from .values import INTEGERS

_SCANS = ("seqscan", "bitmapscan", "indexscan", "indexonlyscan")
_MAX_COLUMNS = 12
# A long value may not fit in an index, and the table then goes without.
_CREATE = "DO $$BEGIN {}; EXCEPTION WHEN program_limit_exceeded THEN END$$"


@dataclass
class Index:
    method: str
    # An integer column, which leads.
    key: str
    # All that an index-only scan can return besides `id`.
    covers: list[str]


def create(shape: Random, table: str, types: dict[str, str]) -> tuple[list[Index], list[str]]:
    """Some indexes for a table with columns of these types, and the statements that make them."""
    integers = [name for name, type_name in types.items() if type_name in INTEGERS]
    indexes, statements = [], []
    for method in shape.choices(("btree", "brin", "hash"), (6, 1, 1), k=shape.choice((0, 1, 2, 3))):
        key = shape.choice(("id", shape.choice(("id", *integers))))
        covers = []
        definition = f"({key})"
        if method == "btree":
            others = [name for name in types if name != key]
            covers = shape.sample(others, min(len(others), shape.randint(0, _MAX_COLUMNS)))
            order = shape.choice(("", "", " DESC", " NULLS FIRST"))
            definition = f"({key}{order}{', id' if key != 'id' else ''})"
            definition += f" INCLUDE ({', '.join(covers)})" if covers else ""
            covers += [key] if key != "id" else []
        elif method == "brin":
            definition += " WITH (pages_per_range = 1)"
        indexes.append(Index(method, key, covers))
        statements.append(_CREATE.format(f"CREATE INDEX ON {table} USING {method} {definition}"))
    return indexes, statements


def settings(shape: Random, index: Index) -> dict[str, str]:
    """Leaves the planner one way to use the index."""
    scans = {"btree": _SCANS[1:], "hash": _SCANS[1:3], "brin": _SCANS[1:2]}[index.method]
    chosen = shape.choice(scans)
    allowed = (chosen, "indexscan") if chosen == "indexonlyscan" else (chosen,)
    return {
        **{f"enable_{scan}": "on" if scan in allowed else "off" for scan in _SCANS},
        "deformjit.btree": shape.choice(("off", "read")),
    }


def condition(shape: Random, random: Random, index: Index, alias: str, near: str = "0") -> str:
    """One that the index serves, for keys around the value of an integer expression."""
    key = f"{alias}.{index.key}"
    low, high = (f"{near} + {n}" for n in sorted(random.randint(-20, 260) for _ in range(2)))
    equal = f"{key} = {near} + {random.randint(0, 3)}"
    if index.method == "hash":
        return equal
    listed = ", ".join(f"{near} + {random.randint(-5, 90)}" for _ in range(12))
    return shape.choice(
        (
            f"{key} > {low}",
            f"{key} <= {high}",
            f"{key} BETWEEN {low} AND {high}",
            f"{key} IN ({listed})",
            f"({key} < {low} OR {key} > {high})",
            f"{key} IS NOT NULL",
            *([equal] * 3 if near != "0" else []),
        )
    )
