"""Types, their edge values and random ones, and their text in a rows file and in results."""

import decimal
import math
import re
import struct
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from random import Random
from typing import Any

decimal.setcontext(decimal.Context(prec=2000, traps=[]))

INTEGER_BITS = {"int2": 16, "int4": 32, "int8": 64}
FLOATS = ["float4", "float8"]
BY_VALUE = ["bool", "char", "oid", *INTEGER_BITS, *FLOATS]
DATE_BEGIN, DATE_END = -2451545, 2145031949
DAY = 86_400_000_000
TIMESTAMP_BEGIN, TIMESTAMP_END = DATE_BEGIN * DAY, 106751983 * DAY


class Toasted(Enum):
    COMPRESSED = "compressed"
    EXTERNAL = "external"
    INDIRECT = "indirect"


@dataclass(frozen=True)
class Type:
    kind: str
    length: int = 0  # Of a fixed; the precision of a numeric.
    scale: int = 0

    def spell(self, *options: str) -> str:
        numbers = [self.length, self.scale] if self.kind == "numeric" else [self.length]
        return f"({' '.join([self.kind, *map(str, numbers if self.length else []), *options])})"


def to_float4(value: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


def _integer_edges(bits: int) -> list[int]:
    limits = [2**15, 2**31, 2**63, 2**24 + 1, 2**53 + 1, 2**60 + 2**36 + 1, 2 ** (bits // 2)]
    near = {sign * limit + step for limit in limits for sign in (1, -1) for step in (-1, 0)}
    near |= {0, 1, -1, 2, -7, 181, 182, 46341, 3037000500}
    if bits > 16:
        ends = [DATE_BEGIN, DATE_END, TIMESTAMP_END // DAY, TIMESTAMP_BEGIN, TIMESTAMP_END]
        near |= {end + step for end in ends for step in (-1, 0)}
    return sorted(n for n in near if -(2 ** (bits - 1)) <= n < 2 ** (bits - 1))


_FLOAT_EDGES = [0.0, 0.5, 1.5, 2.5, 0.1, 32767.5, 32768.5, 2147483647.5, 2147483648.5, 2.0**63]
_FLOAT_EDGES += [2.0**52 + 1, 1e-45, 3.4e38, 3.5e38, 5e-324, 1.7e308, 0.49999999999999994, math.inf]
_NUMERIC_EDGES = """0 0.00 1 1.0 1.00 0.001 0.00001 9999 10000 9999.9999 12345678901234567
    12345678901234568 1234567890123456 1e-24 1e-25 1e-70 1e35 1e40 1e252 1e260 Infinity
    9223372036854775808 99999999999999999999999999999999.99"""
_TEXT_EDGES = [b"", b" ", b"a", b"a ", b"a\0", b"b", b"\xff", b"%", b"a%", b"%a%b", b"it's"]
_TEXT_EDGES += [b"abcdefghijklmnopq"[:n] for n in (7, 8, 9, 16, 17)]
_TEXT_EDGES += [b"Xbcdefghi", b"abcdefghXjklmnopq", b" " * 8, b" " * 17, b"a" + b" " * 16]
_TEXT_EDGES += [b"z" * 126, b"z" * 127, b"z" * 60 + b"y" + b"z" * 66]


def edge_values(ty: Type) -> list[Any]:
    """All but NULL and toasted values."""
    if ty.kind in INTEGER_BITS:
        return _integer_edges(INTEGER_BITS[ty.kind])
    if ty.kind in FLOATS:
        values = [*_FLOAT_EDGES, *(-x for x in _FLOAT_EDGES), math.nan]
        return [to_float4(x) for x in values] if ty.kind == "float4" else values
    if ty.kind == "numeric":
        numbers = [Decimal(text) for text in _NUMERIC_EDGES.split()]
        if ty.length:
            unit = Decimal(1).scaleb(-ty.scale)
            numbers = [n for n in numbers[::3] if n < 10**30] + [unit, unit * (10**ty.length - 1)]
            numbers += [unit * 10**ty.length, unit * 10 ** (ty.length + 4), unit / 10]
        return [padded(n, ty.scale) for n in [*numbers, *(-n for n in numbers), Decimal("NaN")]]
    if ty.kind == "fixed":
        return [text[: ty.length].ljust(ty.length, b"\0") for text in _TEXT_EDGES]
    others: dict[str, list[Any]] = {
        "bool": [False, True],
        "char": [b"\0", b"a", b"\x7f", b"\x80", b"\xff"],
        "oid": [0, 1, 2**31 - 1, 2**31, 2**32 - 1],
        "text": _TEXT_EDGES,
        "cstring": [text for text in _TEXT_EDGES if 0 not in text],
    }
    return others[ty.kind]


def scale_of(number: Decimal) -> int:
    return -int(number.as_tuple().exponent)


def padded(number: Decimal, scale: int = 0) -> Decimal:
    """With at least so many digits after the point, and no negative zero."""
    if not number.is_finite():
        return number
    return number.quantize(Decimal(1).scaleb(-max(scale, scale_of(number)))) + 0


def random_value(rng: Random, ty: Type, edges: float = 0.1) -> Any:
    """A value other than NULL; with the probability `edges`, one that is unusual."""
    if rng.random() < edges or ty.kind in ("bool", "char", "oid"):
        if ty.kind in ("text", "numeric") and rng.random() < 0.3:
            return rng.choice(list(Toasted))
        return rng.choice(edge_values(ty))
    if ty.kind in INTEGER_BITS:
        limit = rng.choice([3, 100, 2 ** (INTEGER_BITS[ty.kind] // 2 - 1)])
        return rng.randint(-limit, limit)
    if ty.kind in FLOATS:
        return to_float4(rng.choice([rng.randint(-3, 3), rng.uniform(-1e4, 1e4)]))
    if ty.kind == "numeric":
        digits = rng.randint(1, ty.length or rng.choice([2, 10, 30]))
        mantissa = rng.randrange(10**digits) * rng.choice([1, 1, -1])
        mantissa = int(Decimal(mantissa) // (unit := 10 ** rng.choice([0, 0, 4, 9]))) * unit
        scale = ty.scale if ty.length else rng.choice([0, 2, rng.randint(0, 24)])
        return Decimal(mantissa).scaleb(-scale)
    length = ty.length or rng.randint(0, rng.choice([2, 2, 10, 20, 140]))
    return bytes(rng.choices(b"aaab %\xe9", k=length))


def show(value: Any, kind: str = "") -> str:
    """As the driver prints it, except that a float is as Python does."""
    if value is None:
        return "NULL"
    if isinstance(value, Toasted):
        return value.value
    if isinstance(value, bytes):
        value = value.rstrip(b"\0") if kind in ("fixed", "char") else value
        text = re.sub(r"[^ -~]|\\", lambda m: f"\\x{ord(m[0]):02x}", value.decode("latin1"))
        return "'" + text.replace("'", "''") + "'"
    return f"{value:f}" if isinstance(value, Decimal) else str(value).lower()


def literal(rng: Random, ty: Type, value: Any) -> str:
    is_plain_varlena = ty.kind in ("text", "numeric") and isinstance(value, bytes | Decimal)
    return ("long:" if is_plain_varlena and rng.random() < 0.2 else "") + show(value)


def read_results(text: str, kinds: list[str]) -> list[str]:
    """Splits printed values, and rewrites floats as `show` has them."""
    fields = re.findall(r"(?:'[^']*'|[^,' ])(?:'[^']*'|[^,'])*", text)
    assert len(fields) == len(kinds), text

    def rewrite(field: str, kind: str) -> str:
        rounded = to_float4 if kind == "float4" else float
        return re.sub(r"[^{ }]+", lambda m: show(rounded(float(m[0]))), field)

    return [
        rewrite(field, kind) if kind in FLOATS and field != "NULL" and "(" not in field else field
        for field, kind in zip(fields, kinds, strict=True)
    ]
