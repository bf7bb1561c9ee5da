"""What PostgreSQL makes of a description's expressions, in Python's exact arithmetic."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from sql_values import (
    DATE_BEGIN,
    DATE_END,
    DAY,
    FLOATS,
    INTEGER_BITS,
    TIMESTAMP_BEGIN,
    TIMESTAMP_END,
    Toasted,
    Type,
    padded,
    scale_of,
    to_float4,
)

COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]
PENDING = object()


class HandBackError(Exception):
    """The server would raise an error, or no kernel can know the answer."""


@dataclass(frozen=True)
class Expr:
    """A column or argument if it has no operands. `op` includes a cast's type, and a scale."""

    op: str
    ty: Type
    operands: tuple["Expr", ...] = ()

    def __str__(self) -> str:
        return f"({self.op} {' '.join(map(str, self.operands))})" if self.operands else self.op


def sort_key(value: Any) -> tuple[bool, Any]:
    is_nan = value != value
    return is_nan, 0 if is_nan else value


def _within(value: int, begin: int, end: int) -> int:
    if not begin <= value < end:
        raise HandBackError
    return value


def _integer(value: int, kind: str) -> int:
    return _within(value, -(2 ** (INTEGER_BITS[kind] - 1)), 2 ** (INTEGER_BITS[kind] - 1))


_INFINITE_DATES = {2**31 - 1: 2**63 - 1, -(2**31): -(2**63)}


def _date(days: int) -> int:
    return _within(days, DATE_BEGIN, DATE_END)


def _timestamp(microseconds: int) -> int:
    return _within(microseconds, TIMESTAMP_BEGIN, TIMESTAMP_END)


def _quotient(a: Any, b: Any) -> Any:
    if b == 0:
        raise HandBackError
    return a / b if isinstance(a, float) else math.trunc(Fraction(a, b))


def _signed32(bits: int) -> int:
    return (bits + 2**31) % 2**32 - 2**31


def _like(text: bytes, pattern: bytes) -> bool:
    *heads, tail = map(re.escape, pattern.split(b"%"))
    middle = b"".join(b"(?>.*?" + part + b")" for part in heads[1:])
    whole = heads[0] + middle + b".*" + tail if heads else tail
    return re.fullmatch(whole, text, re.DOTALL) is not None


def _cast(value: Any, to: str) -> Any:
    if to == "bool":
        return value != 0
    if to == "oid":
        return value % 2**32
    if to == "float4" and isinstance(value, int):
        unit = 2 ** max(abs(value).bit_length() - 24, 0)
        return float(round(Fraction(value, unit)) * unit)
    if to in FLOATS:
        return float(value)
    if not math.isfinite(value):
        raise HandBackError
    return round(value)


_OPERATORS: dict[str, Callable[..., Any]] = {
    "not": operator.not_,
    "member": lambda a, items: (
        (a[0] if isinstance(items[0], int) and isinstance(a, bytes) else a) in items
    ),
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": _quotient,
    "mod": lambda a, b: a - b * _quotient(a, b),
    "neg": operator.neg,
    "abs": abs,
    "bit-and": operator.and_,
    "bit-or": operator.or_,
    "bit-xor": operator.xor,
    "date-add": lambda a, b: _date(_date(a) + b),
    "date-sub": lambda a, b: _date(_date(a) - b),
    "date-diff": lambda a, b: _date(a) - _date(b),
    "date-to-timestamp": lambda a: _INFINITE_DATES.get(a) or _timestamp(a * DAY),
    "timestamp-add": lambda a, b: _timestamp(_timestamp(a) + b),
    "trim": lambda a: a.rstrip(b" "),
    "starts-with": bytes.startswith,
    "ends-with": bytes.endswith,
    "contains": operator.contains,
    "like": _like,
    "hash-combine": lambda a, b: _signed32((a << 1 | a >> 31 & 1) ^ b),
}


def _apply(e: Expr, values: list[Any]) -> Any:
    op, _, detail = e.op.partition(" ")
    if op in COMPARISONS:
        return getattr(operator, op)(*map(sort_key, values))
    if op == "scaled":
        return Decimal(values[0]).scaleb(-int(detail))
    if op == "cast" and e.operands[0].ty.kind == "oid":
        return _signed32(values[0])
    result = _cast(values[0], detail) if op == "cast" else _OPERATORS[op](*values)

    if e.ty.kind in INTEGER_BITS:
        return _integer(result, e.ty.kind)
    if e.ty.kind in FLOATS:
        result = to_float4(result) if e.ty.kind == "float4" else result
        overflows = math.isinf(result) and not any(map(math.isinf, values))
        underflows = result == 0 and op in ("mul", "div", "cast") and all(values)
        if overflows or underflows:
            raise HandBackError
    return padded(result) if e.ty.kind == "numeric" else result


def _is_ordinary(number: Any, e: Expr) -> bool:
    """Whether a kernel must do arithmetic on this numeric itself."""
    if number is None:
        return True
    if isinstance(number, Toasted) or not number.is_finite():
        return False
    mantissa = abs(number).scaleb(scale_of(number))
    if e.ty.length:
        return scale_of(number) == e.ty.scale and bool(mantissa < 10 ** min(e.ty.length, 38))
    return scale_of(number) <= 24 and bool(mantissa < 10**35)


class Row:
    """Evaluates expressions lazily, from left to right, on named values."""

    def __init__(self, values: dict[str, Any], excused: bool = False) -> None:
        self.values = values
        self.excused = excused  # The kernel may hand the row back though it need not.

    def unpack(self, e: Expr) -> Any:
        value = self.evaluate(e)
        self.excused |= e.ty.kind == "numeric" and not _is_ordinary(value, e)
        return value

    def evaluate(self, e: Expr) -> Any:
        if not e.operands:
            if self.values.get(e.op) is PENDING:
                raise HandBackError
            return {"true": True, "false": False}.get(e.op, self.values.get(e.op))
        if e.op in ("and", "or"):
            return self._logical(e)
        if e.op in ("if", "coalesce"):
            return self._choice(e)
        if e.op == "with":
            inner = Row(self.values | {"it": self.unpack(e.operands[0])})
            try:
                return inner.unpack(e.operands[1])
            finally:
                self.excused |= inner.excused
        if e.op in ("is-null", "is-true"):
            return self.evaluate(e.operands[0]) is (None if e.op == "is-null" else True)

        in_place = e.op in COMPARISONS and not any(each.operands for each in e.operands)
        values = [self.evaluate(each) if in_place else self.unpack(each) for each in e.operands]
        toasted = any(isinstance(value, Toasted) for value in values)
        self.excused |= toasted
        if None in values:
            return None
        if toasted:
            raise HandBackError
        result = _apply(e, values)
        self.excused |= e.ty.kind == "numeric" and not _is_ordinary(result, e)
        return result

    def passes(self, clauses: list[Expr]) -> bool:
        self._look_ahead(clauses)
        return all(self.evaluate(clause) for clause in clauses)

    def _look_ahead(self, conditions: list[Expr] | tuple[Expr, ...]) -> None:
        """A cheap condition may be evaluated needlessly, and meet a toasted or pending value."""
        for e in conditions[1:]:
            for name in re.findall(r"[^() ]+", str(e)):
                value = self.values.get(name)
                self.excused |= value is PENDING or isinstance(value, Toasted)

    def _logical(self, e: Expr) -> bool | None:
        self._look_ahead(e.operands)
        decisive = e.op == "or"
        result: bool | None = not decisive
        for operand in e.operands:
            value: bool | None = self.evaluate(operand)
            if value is decisive:
                return decisive
            result = None if value is None else result
        return result

    def _choice(self, e: Expr) -> Any:
        step = 2 if e.op == "if" else 1
        for at in range(0, len(e.operands) - 1, step):
            value = self.unpack(e.operands[at])
            if value is not None and (e.op == "coalesce" or value):
                return self.unpack(e.operands[at + step - 1])
        return self.unpack(e.operands[-1])
