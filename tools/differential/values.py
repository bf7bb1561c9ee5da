"""The fuzzer's types, and random values of them."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Type:
    """Ordinary values are few, so that they meet; edge values lie where something gives way."""

    declarations: tuple[str, ...]
    ordinary: Callable[[Random], object]
    edges: tuple[object, ...] = ()


@dataclass(frozen=True)
class Values:
    """A source of values. Nothing that decides a kernel's shape is drawn from it."""

    random: Random
    edge_rate: float
    encoding: str = "UTF8"

    def text(self, type_name: str) -> str:
        kind = TYPES[type_name]
        if kind.edges and self.random.random() < self.edge_rate:
            # What the encoding lacks becomes a question mark.
            edge = str(self.random.choice(kind.edges))
            return edge.encode(self.encoding, "replace").decode(self.encoding)
        return str(kind.ordinary(self.random))

    def literal(self, type_name: str) -> str:
        return f"{quote(self.text(type_name))}::{type_name}"

    def stored(self, type_name: str, declaration: str) -> str:
        """A value that fits the column; long ones get compressed or moved out of line."""
        if declaration.startswith("numeric("):
            return quote(self._bounded_numeric(declaration))
        if declaration in ("text", "bytea") and self.random.random() < self.edge_rate / 4:
            count = self.random.choice((63, 64, 1100, 5000))
            return f"repeat('ab', {count})::{declaration}"
        value = quote(self.text(type_name))
        return f"{value}::{declaration}" if "(" in declaration else value

    def _bounded_numeric(self, declaration: str) -> str:
        precision, scale = map(int, declaration.removeprefix("numeric(")[:-1].split(","))
        largest = 10**precision - 1
        if self.random.random() < self.edge_rate:
            digits = self.random.choice((largest, -largest, 1, self.random.randint(0, largest)))
            return "NaN" if self.random.random() < 0.1 else f"{digits}e{-scale}"
        step = self.random.choice((1, 25, 10 ** max(scale, 0)))
        return f"{max(-largest, min(largest, self.random.randint(-9, 20) * step))}e{-scale}"


def quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def word(random: Random) -> str:
    return "".join(random.choices("aaaabbbbcéÉAI ", k=random.choice((0, 1, 1, 2, 2, 3, 5))))


def _string(random: Random) -> str:
    # Kernels compare a word or a vector at a time.
    return random.choice(("", "", "", "abababa", "ab" * 8, "ab" * 15)) + word(random)


def _integer_type(name: str, bits: int, *other_names: str) -> Type:
    limit = 2 ** (bits - 1)
    powers = [2**n for n in (7, 8, 15, 16, 24, 31, 32, 53, 62)]
    near = [sign * power + step for power in powers for sign in (1, -1) for step in (-1, 0, 1)]
    extremes = [-limit, limit - 1, -1, 0, 1 - limit] * 3
    edges = (*extremes, *(n for n in near if -limit <= n < limit))
    return Type((name, *other_names), lambda random: random.randint(-6, 25), edges)


def _float(random: Random) -> float:
    return random.randint(-9, 20) / random.choice((1, 1, 2, 10))


def _numeric(random: Random) -> str:
    return f"{random.randint(-9, 20) * random.choice((1, 10, 100))}e-{random.randint(0, 3)}"


def _date(random: Random) -> str:
    return f"{random.choice(('1999-12', '2000-01', '2021-03'))}-{random.randint(1, 31):02}"


def _time(random: Random) -> str:
    return random.choice(("00:00", "00:00", "01:30", "12:00:00.5", "23:59:59.999999"))


def _timestamp(random: Random) -> str:
    return f"{_date(random)} {_time(random)}"


def _jsonb(random: Random, depth: int = 2) -> str:
    roll = random.random() * (1 if depth else 0.2)
    if roll < 0.2:
        return random.choice(("null", "true", _numeric(random), f'"{word(random)}"'))
    items = ", ".join(_jsonb(random, 0) for _ in range(random.randint(0, 3)))
    if roll < 0.35:
        return f"[{items}]"
    number = random.randint(0, 3)
    fields = {"n": number, "t": str(number < 2).lower(), "list": f"[{items}]"}
    fields |= {key: _jsonb(random, depth - 1) for key in "aé"}
    kept = [f'"{key}": {value}' for key, value in fields.items() if random.random() < 0.5]
    return "{" + ", ".join(kept) + "}"


def _one_of(*choices: object) -> Callable[[Random], object]:
    return lambda random: random.choice(choices)


_INFINITIES = ("infinity", "-infinity")
_FLOAT_EDGES = (*_INFINITIES, "NaN", "-NaN", "-0", 0, 32767.5, -32768.5, 2**31, -(2**31), 2**63)
_TIMESTAMP_EDGES = (*_INFINITIES, "4714-11-25 00:00 BC", "294276-12-31 12:00", "0001-01-01")
_STRING_EDGES = (
    *("", " ", "a  ", "%", "_", "\\\\", "a\tb", "ÿ", "😀", "A", "ab" * 70, "a" * 126),
    *("ß", "İ", "aΣ", "Ⱥ"),
)
_JSONB_EDGES = (
    *(f'{{"n": {n}}}' for n in ("null", '"7"', '" 7"', "2.50", "-0.5", "1e19", "1e-30", "[]")),
    *('{"t": "yes"}', '{"t": null}', f'{{"a": "{"ab" * 300}"}}', f'{{"a": ["{"ab" * 3000}"]}}'),
)
_NUMERIC_EDGES = (
    *_INFINITIES,
    *("NaN", "0.000", "1e-20", "1e-70", "1e18", "1e38", "-1e40", "1e300", "9999.9999", "10000"),
    *(2**63 - 1, -(2**63), 2**64, 2**127, "9" * 18, "9" * 38, "0." + "9" * 19, "-0.00005"),
)
_NUMERIC_LIMITS = ("4,0", "9,2", "12,2", "15,4", "18,0", "19,9", "38,10", "60,30", "3,5", "5,-2")

TYPES = {
    "bool": Type(("bool",), _one_of("t", "f")),
    "int2": _integer_type("int2", 16),
    "int4": _integer_type("int4", 32, "int4", "whole"),
    "int8": _integer_type("int8", 64),
    "float4": Type(("float4",), _float, (*_FLOAT_EDGES, 3e38, -3e38, 1e-45, 1e-30, 2**24)),
    "float8": Type(("float8",), _float, (*_FLOAT_EDGES, 1e308, -1e308, 5e-324, 1e-200, 1e160)),
    "numeric": Type(
        (*["numeric"] * 4, *(f"numeric({limits})" for limits in _NUMERIC_LIMITS)),
        _numeric,
        _NUMERIC_EDGES,
    ),
    "text": Type(("text", "text", "varchar", "varchar(9)"), _string, _STRING_EDGES),
    "bpchar": Type(("char(1)", "char(5)", "char(20)", "bpchar"), _string, _STRING_EDGES),
    "jsonb": Type(("jsonb",), _jsonb, _JSONB_EDGES),
    "bytea": Type(("bytea",), _string, ("\\x", "\\x00", "\\x0000", "\\xff", "\\x6100", "\\x80")),
    "name": Type(("name",), _string),
    '"char"': Type(('"char"',), _one_of(*"abcd"), ("", "\\200", "\\377")),
    "date": Type(("date",), _date, (*_INFINITIES, "4714-11-24 BC", "5874897-12-31", "294277-1-1")),
    "time": Type(("time",), _time, ("24:00",)),
    "timestamp": Type(("timestamp",), _timestamp, _TIMESTAMP_EDGES),
    "timestamptz": Type(("timestamptz",), _timestamp, _TIMESTAMP_EDGES),
    "interval": Type(
        ("interval",),
        _one_of("1 day", "24 hours", "-90 minutes", "30 days", "-2 days -1 hour", "0", "1 mon"),
        ("1 month", "1 day -25 hours", "999999 days", "-2000000 days", "2000000000 hours"),
    ),
    "oid": Type(("oid",), _one_of(*range(12)), (2**31 - 1, 2**31, 2**32 - 1)),
    "money": Type(("money",), _float, ("-92233720368547758.08", "92233720368547758.07")),
    "uuid": Type(("uuid",), lambda r: "".join(r.choices("08f", k=2)).replace("", "0" * 10)),
    "mood": Type(("mood",), _one_of("sad", "calm", "glad")),
    "macaddr": Type(("macaddr",), _one_of("00:00:00:00:00:01", "ff:00:00:00:00:01")),
    "text[]": Type(("text[]",), _one_of("{}", "{a}", '{"",NULL,b}', "{{aa,b},{ab,c}}")),
    "int8[]": Type(("int8[]",), _one_of("{}", "{1}", "{1,NULL,3}", "{{1,2},{3,4}}")),
}

INTEGERS = ("int2", "int4", "int8")
FLOATS = ("float4", "float8")
NUMBERS = (*INTEGERS, *FLOATS, "numeric")
# Every table has these; they are also the types that kernels do most with.
COMMON = (*NUMBERS, "bool", "text", "bpchar", "jsonb", "date", "timestamp")
