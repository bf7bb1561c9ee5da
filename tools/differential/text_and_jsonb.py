"""The fuzzer's functions of text and jsonb: a result type, a template, and operand types."""

from collections.abc import Iterator
from itertools import product

from .values import NUMBERS

# Operators, and patterns in which words take the place of the braces.
_LIKE = (
    "{}%",
    "%{}",
    "%{}%",
    "{}",
    "{}%{}",
    "%{}%{}%",
    "{}%%{}%{}",
    "{}_%",
    "%\\_{}",
    "%_{}_",
    "%",
)
_REGEX = ("{}", "^{}", "{}$", "^{}$", "{}+{}", "{}*{}?", "{}|{}", "^({}|{}){}", "[ab]{}.*{}", "{}(")
MATCHES = (
    *product(("LIKE", "LIKE", "NOT LIKE", "ILIKE", "NOT ILIKE"), _LIKE),
    *product(("~", "!~", "~*"), _REGEX),
)

_STEPS = ("> 'a'", "> 'n'", "> 'é'", "> 0", "> -1")
_PATHS = ("> '{{}}'", "> '{{a,a}}'", "> '{{a,1}}'")


def text_signatures() -> Iterator[tuple[str, ...]]:
    for function in ("lower", "upper", "ltrim", "rtrim", "btrim"):
        yield "text", f"{function}({{}})", "text"
    for function in ("left", "right", "substr"):
        yield "text", f"{function}({{}}, {{}})", "text", "int4"
    for function, name in product(("length", "octet_length"), ("text", "bpchar", "bytea")):
        yield "int4", f"{function}({{}})", name
    for name in NUMBERS:
        yield name, f"({{}})::text::{name}", name
    yield from (
        ("text", "substr({}, {}, abs({}))", "text", "int4", "int4"),
        ("text", "split_part({}, {}, nullif({}, 0))", "text", "text", "int4"),
        ("int4", "strpos({}, {})", "text", "text"),
        ("bool", "({} ILIKE {})", "text", "text"),
        ("bool", "(upper({}) LIKE upper({}))", "text", "text"),
    )


def jsonb_signatures() -> Iterator[tuple[str, ...]]:
    for operator in (*(f"-{step}" for step in _STEPS), *(f"#{path}" for path in _PATHS)):
        yield "jsonb", f"({{}} {operator})", "jsonb"
        yield "text", f"({{}} {operator.replace('>', '>>')})", "jsonb"
    for name, arrow in product((*NUMBERS, "numeric"), ("->", "->>")):
        yield name, f"({{}} {arrow} 'n')::{name}", "jsonb"
    yield from (
        ("bool", "({} -> 't')::bool", "jsonb"),
        ("bool", "({} ->> 't')::bool", "jsonb"),
        ("bool", "({} ? {})", "jsonb", "text"),
        ("bool", "({} ?| ARRAY['é', 'n'])", "jsonb"),
        ("bool", "({} ?& ARRAY['a', 't'])", "jsonb"),
        ("bool", "({} @> {})", "jsonb", "jsonb"),
        ("bool", "({} <@ {})", "jsonb", "jsonb"),
        ("text", "({} ->> {})", "jsonb", "text"),
        ("text", "jsonb_typeof({})", "jsonb"),
        ("int4", "jsonb_array_length({} -> 'list')", "jsonb"),
    )
