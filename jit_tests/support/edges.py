"""Values at the edges of each type, as its input function takes them."""


def _integers(bits: int, *more: int) -> list[str]:
    limit = 1 << (bits - 1)
    return [str(n) for n in (-limit, -limit + 1, -7, -1, 0, 1, 2, limit - 1, *more)]


_FLOATS = ["NaN", "Infinity", "-Infinity", "0", "-0", "1", "-2.5", "32767.5", "-2147483648.5"]
_STRINGS = ["", " ", "a", "a ", "ab", "b", "é", "a" * 16, "a" * 16 + "b", "a" * 200]
_MOMENTS = [
    *("-infinity", "infinity", "2000-01-01", "1999-12-31 23:59:59.999999"),
    *("4714-11-24 00:00:00 BC", "294276-12-31 23:59:59.999999"),
]

EDGES = {
    "int2": _integers(16, 182),
    "int4": _integers(32, 32768, 46341, 16777217),
    "int8": _integers(64, 2147483648, 3037000500, 9007199254740993),
    "float4": [*_FLOATS, "3.4028235e38", "1e-45", "2147483648", "9223372036854775808"],
    "float8": [*_FLOATS, "1.7976931348623157e308", "5e-324", "2147483647.5", "9223372036854775808"],
    "numeric": [
        *("NaN", "Infinity", "-Infinity", "0", "0.000", "1", "1.00", "-0.0001", "-9999.9999"),
        *("9223372036854775807", "-9223372036854775808", "1e38", "1e-70", "1e300"),
    ],
    "bool": ["false", "true"],
    "char": ["", "A", "\\177", "\\200", "\\377"],
    "oid": ["0", "1", "2147483647", "2147483648", "4294967295"],
    "money": ["-92233720368547758.08", "-0.01", "0", "92233720368547758.07"],
    "uuid": [
        *("00" * 16, "00" * 15 + "01", "00" * 7 + "01" + "00" * 8),
        *("01" + "00" * 15, "80" + "00" * 15, "ff" * 16),
    ],
    "date": [
        *("-infinity", "infinity", "2000-01-01", "1999-12-31"),
        *("4714-11-24 BC", "294276-12-31", "294277-01-01", "5874897-12-31"),
    ],
    "time": ["00:00", "00:00:00.000001", "12:00", "24:00"],
    "timestamp": _MOMENTS,
    "timestamptz": _MOMENTS,
    "text": _STRINGS,
    "bpchar": _STRINGS,
    "bytea": ["", "\\x00", "\\x0000", "\\x7f", "\\x80", "\\x" + "00" * 200],
}


def edge_values(type_name: str) -> str:
    """A FROM item with the type's edge values, and NULL, in one column."""
    items = ", ".join(f"'{value}'" for value in EDGES[type_name])
    return f'unnest(ARRAY[{items}, NULL]::"{type_name}"[])'
