"""Runs kernels over tables, and holds every row's outcome against sql_model."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from random import Random
from typing import Any

from kernel_runner import run
from sql_model import PENDING, Expr, HandBackError, Row, sort_key
from sql_tables import Table
from sql_values import FLOATS, Toasted, Type, literal, padded, read_results, show, to_float4

AVERAGE_START = (2.0, 3.0, 0.5)
outcomes: Counter[str] = Counter()


@dataclass
class Source:
    """The inputs of a kernel, all with as many rows, and its arguments."""

    rng: Random
    inputs: list[tuple[str, Table]]  # With their forms.
    arguments: list[tuple[Type, str, Any]] = field(default_factory=list)

    def columns(self) -> list[Expr]:
        return [
            Expr(f"{name}.{number}", column.ty)
            for name, (_, table) in zip("tuvw", self.inputs, strict=False)
            for number, column in enumerate(table.columns, 1)
        ]

    def argument(self, ty: Type, value: Any, option: str = "") -> Expr:
        """A list is a set, for `member`."""
        self.arguments.append((ty, option, value))
        return Expr(f"${len(self.arguments)}", ty)

    def describe(self, kind: str, **sections: list[Any]) -> str:
        sections["arguments"] = [ty.spell(option) for ty, option, _ in self.arguments]
        inputs = [t.spell(form, name) for name, (form, t) in zip("tuvw", self.inputs, strict=False)]
        rest = [
            f"({name} {' '.join(map(str, parts))})" for name, parts in sections.items() if parts
        ]
        return "\n".join([f"(kernel {kind})", *inputs, *rest])

    def lines(self) -> list[str]:
        def spell(ty: Type, value: Any) -> str:
            if isinstance(value, list):
                return "{" + ", ".join(map(show, value)) + "}"
            return "pending" if value is PENDING else literal(self.rng, ty, value)

        tables = [table for _, table in self.inputs]
        lines = [
            "arguments: " + ", ".join(spell(ty, value) for ty, _, value in self.arguments),
            "defaults: " + " | ".join(t.line(self.rng, t.completed([])) for t in tables),
            "average: " + ", ".join(map(str, AVERAGE_START)),
        ]
        # Only the first row of a page lies against the guard.
        page_rows = self.rng.choice([1, 5, 100])
        for number in range(len(tables[0].rows)):
            lines += ["page:"] * (number % page_rows == 0)
            lines.append(" | ".join(t.line(self.rng, t.rows[number]) for t in tables))
        return lines

    def rows(self) -> list[Row]:
        names = [column.op for column in self.columns()]
        arguments = {f"${n}": value for n, (_, _, value) in enumerate(self.arguments, 1)}
        rows = []
        for stored in zip(*(table.rows for _, table in self.inputs), strict=True):
            parts = list(zip(self.inputs, stored, strict=True))
            values = [value for (_, table), row in parts for value in table.completed(row)]
            broken = any(form != "values" and t.breaks_hints(row) for (form, t), row in parts)
            rows.append(Row(dict(zip(names, values, strict=True)) | arguments, broken))
        return rows


def _check_hand_back(number: int, row: Row, handed_back: bool, must: bool) -> None:
    assert handed_back or not must, f"row {number} must be handed back: {row.values}"
    assert must or row.excused or not handed_back, f"row {number} is handed back: {row.values}"
    outcomes["handed back" if handed_back else "computed"] += 1


def check_rows(source: Source, kind: str, exprs: list[Expr]) -> None:
    """`exprs` are the outputs of a projection, or the clauses of a qual or scan."""
    section = "output" if kind == "project" else "where"
    kinds = [e.ty.kind for e in exprs]
    with run(source.describe(kind, **{section: exprs}), source.lines()) as lines:
        for number, (row, line) in enumerate(zip(source.rows(), lines, strict=True), 1):
            got = line.removeprefix(f"row {number}: ")
            try:
                if kind == "project":
                    expected = [show(row.evaluate(e), e.ty.kind) for e in exprs]
                else:
                    expected = ["accepted" if row.passes(exprs) else "rejected"]
            except HandBackError:
                expected = []
            _check_hand_back(number, row, got == "handed back", must=not expected)
            if got != "handed back":
                found = read_results(got, kinds) if kind == "project" else [got]
                assert found == expected, f"{line}\nexpected {expected}\nfrom {row.values}"


def _initial(name: str, ty: Type) -> Any:
    if name == "average":
        return AVERAGE_START if ty.kind in FLOATS else (0, 0)
    zero = Decimal(0)
    return {"count": 0, "exact-sum": (0, zero), "exact-squares": (0, zero, zero)}.get(name)


def _advance_floats(row: Row, name: str, ty: Type, state: Any, value: float) -> Any:
    if name == "sum":
        total = value if state is None else state + value
        total = to_float4(total) if ty.kind == "float4" else total
        row.excused |= math.isinf(total)
        if math.isinf(total) and not math.isinf(value) and not math.isinf(state):
            raise HandBackError
        return total
    count, total = state[0] + 1, state[1] + value
    deviation = value * count - total
    squares = state[2] + deviation * deviation / (count * state[0])
    if math.isinf(total) or math.isinf(squares):
        raise HandBackError
    return count, total, squares


def _advance(row: Row, accumulator: Expr, state: Any) -> Any:
    name, operand = accumulator.op, accumulator.operands[0]
    value = row.unpack(operand) if name.startswith("exact") else row.evaluate(operand)
    if value is None:
        return state
    if name == "count":
        return state + 1
    if isinstance(value, Toasted):
        raise HandBackError
    if name in ("min", "max"):
        best = min if name == "min" else max
        return value if state is None else best(value, state, key=sort_key)
    if operand.ty.kind in FLOATS:
        return _advance_floats(row, name, operand.ty, state, value)
    if name == "sum":
        return (state or 0) + value
    return tuple(old + term for old, term in zip(state, (1, value, value * value), strict=False))


def _show_state(state: Any, kind: str) -> str:
    if not isinstance(state, tuple):
        return show(state, kind)
    # The scale of a sum of nothing means nothing.
    parts = [0] * len(state) if state[0] == 0 else state
    return "{" + " ".join(show(padded(p) if isinstance(p, Decimal) else p) for p in parts) + "}"


def _read_groups(lines: list[str], keys: list[Expr], kinds: list[str]) -> dict[Any, list[str]]:
    groups = {}
    for line in lines:
        if match := re.fullmatch(r"(?:total|group )((?:'[^']*'|[^':])*): (.*)", line):
            key = tuple(read_results(match[1], [e.ty.kind for e in keys]))
            assert key not in groups, f"the group appears twice: {line}"
            states = re.sub(r"\{0 [0. ]*\}", lambda m: re.sub(r"\.0*", "", m[0]), match[2])
            groups[key] = read_results(states, kinds)
    return groups


def check_aggregate(
    source: Source, where: list[Expr], grouping: str, keys: list[Expr], accumulators: list[Expr]
) -> None:
    """An accumulator is an Expr with one operand, and that operand's type."""
    kinds = ["int8" if a.op == "count" else a.ty.kind for a in accumulators]
    kinds = [
        "float8" if a.op == "average" and k in FLOATS else k
        for a, k in zip(accumulators, kinds, strict=True)
    ]
    initial = [_initial(a.op, a.ty) for a in accumulators]
    description = source.describe(
        "aggregate", where=where, group=[grouping, *keys], accumulate=accumulators
    )
    with run(description, source.lines()) as lines:
        expected: dict[Any, list[Any]] = {} if keys else {(): initial}
        aggregated = 0
        for number, row in enumerate(source.rows(), 1):
            handed_back, must = f"row {number}: handed back" in lines, False
            try:
                if row.passes(where):
                    values = [row.evaluate(e) for e in keys]
                    if any(isinstance(value, Toasted) for value in values):
                        raise HandBackError
                    key = tuple(show(v, e.ty.kind) for v, e in zip(values, keys, strict=True))
                    pairs = zip(accumulators, expected.get(key, initial), strict=True)
                    states = [_advance(row, *pair) for pair in pairs]
                    if not handed_back:
                        expected[key] = states
                        aggregated += 1
            except HandBackError:
                must = True
            _check_hand_back(number, row, handed_back, must)

        assert f"aggregated: {aggregated}" in lines, f"expected {aggregated} rows: {lines}"
        found = _read_groups(lines, keys, kinds)
        # A row that is handed back may leave an empty group.
        for key in found | expected:
            right = list(map(_show_state, expected.get(key, initial), kinds))
            assert found.get(key) == right, f"group {key}: {found.get(key)}\nexpected {right}"


def require_mostly_computed() -> None:
    """Handing back is often excused, so a test must not consist of that."""
    print(dict(outcomes))
    assert outcomes["computed"] > outcomes["handed back"], outcomes
