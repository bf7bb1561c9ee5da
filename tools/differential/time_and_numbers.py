"""The fuzzer's functions of times and numbers: a result type, a template, and operand types."""

from collections.abc import Iterator
from itertools import product

# The last changes its clocks on days that the fuzzer's values lie around.
TIME_ZONES = (
    *("UTC", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu", "Pacific/Apia"),
    "A+3B,J365/0,J69/1:30",
)

_OF_TIMES = ("microseconds", "milliseconds", "second", "minute", "hour")
_OF_DATES = ("day", "week", "month", "quarter", "year", "decade", "century", "millennium")
_OTHER_PARTS = ("dow", "isodow", "doy", "isoyear", "epoch")
_STAMPS = ("timestamp", "timestamptz")


def number_signatures() -> Iterator[tuple[str, ...]]:
    for function in ("round", "trunc", "floor", "ceil"):
        yield "numeric", f"{function}({{}})", "numeric"
        yield "numeric", f"{function}({{}} / nullif({{}}, 0))", "numeric", "numeric"
        yield "float8", f"{function}({{}})", "float8"
    for function, scale in product(("round", "trunc"), (-1, 1, 2, 19)):
        yield "numeric", f"{function}({{}}, {scale})", "numeric"
    for limits in ("4, 1", "20, 3", "60, 30"):
        yield "numeric", f"({{}})::numeric({limits})", "numeric"
    yield "numeric", "round({} / nullif({}, 0), 2)", "numeric", "numeric"
    yield "numeric", "({} % nullif({}, 0))", "numeric", "numeric"
    yield "float8", "sqrt({})", "float8"


def time_signatures() -> Iterator[tuple[str, ...]]:
    # Two types take turns, so that these do not crowd out the arithmetic on numbers.
    for number, part in enumerate(_OF_TIMES + _OF_DATES + _OTHER_PARTS):
        yield "numeric", f"extract({part} FROM {{}})", _STAMPS[number % 2]
        yield "float8", f"date_part('{part}', {{}})", _STAMPS[1 - number % 2]
    for part in ("year", "week", "epoch"):
        yield "numeric", f"extract({part} FROM {{}})", "date"
    for part in ("second", "hour", "day", "month", "epoch"):
        yield "numeric", f"extract({part} FROM {{}})", "interval"
        yield "float8", f"date_part('{part}', {{}})", "interval"
    for name, other in (_STAMPS, _STAMPS[::-1]):
        for unit in _OF_TIMES + _OF_DATES:
            yield name, f"date_trunc('{unit}', {{}})", name
        for zone in TIME_ZONES:
            yield name, f"({{}} AT TIME ZONE '{zone}')", other
        yield name, "({} AT TIME ZONE interval '5:30')", other
        yield name, "date_bin('7 hours', {}, {})", name, name
        yield "time", "({})::time", name
        yield "interval", "({} - {})", name, name
        yield "numeric", "extract(epoch FROM {} - {})", name, name
        yield "bool", "({} - {} > {})", name, name, "interval"
    yield from (
        ("timestamp", "({})::timestamp", "timestamptz"),
        ("timestamptz", "date_trunc('day', {}, 'America/Sao_Paulo')", "timestamptz"),
        ("timestamptz", "to_timestamp({})", "float8"),
        ("interval", "({} + {})", "interval", "interval"),
        ("interval", "({} - {})", "interval", "interval"),
        ("interval", "(- {})", "interval"),
        ("interval", "({} * {})", "interval", "int4"),
        ("interval", "({} * {})", "float8", "interval"),
    )
