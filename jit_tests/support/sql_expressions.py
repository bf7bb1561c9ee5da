"""The operators' signatures, and random expressions that fit them."""

from kernel_checks import Source
from sql_model import COMPARISONS, PENDING, Expr
from sql_tables import NUMERICS
from sql_values import BY_VALUE, FLOATS, INTEGER_BITS, Toasted, Type, random_value

INTEGERS = list(INTEGER_BITS)
NUMBERS = INTEGERS + FLOATS
MATCHES = ["starts-with", "ends-with", "contains", "like"]
_CASTS = [(a, b) for a in NUMBERS for b in NUMBERS if a != b]
_CASTS += [("int4", "oid"), ("oid", "int4"), ("int4", "bool"), ("bool", "int4")]

# The operator, its result and its operands.
SIGNATURES: list[tuple[str, str, list[str]]] = [
    *((op, "bool", [k, k]) for op in COMPARISONS for k in [*BY_VALUE, "numeric", "text"]),
    *((op, "bool", ["text", "text"]) for op in MATCHES),
    *((op, k, [k, k]) for op in ("add", "sub", "mul") for k in [*NUMBERS, "numeric"]),
    *((op, k, [k]) for op in ("neg", "abs") for k in [*NUMBERS, "numeric"]),
    *(("div", k, [k, k]) for k in NUMBERS),
    *((op, k, [k, k]) for op in ("mod", "bit-and", "bit-or", "bit-xor") for k in INTEGERS),
    *((f"cast {to}", to, [source]) for source, to in _CASTS),
    *((f"scaled {scale}", "numeric", [k]) for scale, k in zip((0, 2, 19), INTEGERS, strict=True)),
    *((op, "int4", ["int4"] * 2) for op in ("date-add", "date-sub", "date-diff", "hash-combine")),
    ("date-to-timestamp", "int8", ["int4"]),
    ("timestamp-add", "int8", ["int8", "int8"]),
    ("not", "bool", ["bool"]),
]
ACCUMULATORS = {
    "count": [*BY_VALUE, "numeric", "text"],
    "sum": ["int2", "int4", *FLOATS],
    "average": ["int2", "int4", *FLOATS],
    "exact-sum": [*INTEGERS, *["numeric"] * 4],
    "exact-squares": [*INTEGERS, *["numeric"] * 4],
    "min": [*BY_VALUE, "numeric", "numeric"],
    "max": [*BY_VALUE, "numeric", "numeric"],
}


def apply(op: str, kind: str, *operands: Expr) -> Expr:
    return Expr(op, Type(kind), operands)


class RandomExpressions:
    def __init__(self, source: Source) -> None:
        self.source, self.rng, self.names = source, source.rng, source.columns()

    def leaf(self, kind: str) -> Expr:
        names = [e for e in self.names if e.ty.kind == kind]
        if names and self.rng.random() < 0.75:
            return names[-1] if names[-1].op == "it" else self.rng.choice(names)
        if self.rng.random() < 0.1:
            words = ["true", "false"] * (kind == "bool")
            return Expr(self.rng.choice([f"(null {kind})", *words]), Type(kind))
        ty = Type(kind, *(self.rng.choice(NUMERICS) if kind == "numeric" else ()))
        option = self.rng.choice(["constant", "constant", "", "lazy"])
        value = random_value(self.rng, ty, edges=0.05)
        if option == "constant" and isinstance(value, Toasted):
            option = ""
        if option != "constant" and self.rng.random() < 0.15:
            value = PENDING if option and self.rng.random() < 0.3 else None
        return self.source.argument(ty, value, option)

    def string(self, depth: int) -> Expr:
        fixed = [e for e in self.names if e.ty.kind == "fixed"]
        if fixed and self.rng.random() < 0.2:
            return self.rng.choice(fixed)
        text = self.of("text", depth)
        return apply("trim", "slice", text) if self.rng.random() < 0.2 else text

    def some_kind(self) -> str:
        kind = self.rng.choice(self.names).ty.kind
        return "text" if kind in ("fixed", "cstring") else kind

    def member(self, depth: int) -> Expr:
        kind = self.rng.choice([*INTEGERS, "oid", "text"])
        left = self.string(depth) if kind == "text" else self.of(kind, depth)
        items = [random_value(self.rng, Type(kind), 0) for _ in range(self.rng.randint(1, 30))]
        return apply("member", "bool", left, self.source.argument(Type("int8"), items))

    def bound(self, kind: str, depth: int) -> Expr:
        value, outer = self.of(self.some_kind(), depth), self.names
        self.names = [*(e for e in outer if e.op != "it"), Expr("it", value.ty)]
        body, self.names = self.of(kind, depth), outer
        return apply("with", kind, value, body)

    def of(self, kind: str, depth: int) -> Expr:
        if depth == 0 or self.rng.random() < 0.15:
            return self.leaf(kind)
        depth -= 1
        forms = ["if", "coalesce", "with", *["operator"] * 7]
        forms += ["and", "or", "and", "or", "is-null", "is-true", "member"] * (kind == "bool")
        form, count = self.rng.choice(forms), self.rng.randint(1, 3)
        if form == "if":
            kinds = ["bool", kind] * count + [kind]
        elif form in ("coalesce", "and", "or"):
            kinds = [kind] * (count + 1)
        elif form in ("is-null", "is-true"):
            kinds = [self.some_kind() if form == "is-null" else "bool"]
        elif form == "member":
            return self.member(depth)
        elif form == "with":
            return self.bound(kind, depth)
        else:
            fitting = [s for s in SIGNATURES if s[1] == kind]
            wanted = self.some_kind()
            if kind == "bool":
                fitting = [s for s in fitting if s[2][0] == wanted]
            if not fitting:
                return self.leaf(kind)
            form, _, kinds = self.rng.choice(fitting)
            if kinds[0] == "text":
                return apply(form, kind, self.string(depth), self.string(depth))
        return apply(form, kind, *(self.of(each, depth) for each in kinds))

    def accumulator(self, depth: int) -> Expr:
        name = self.rng.choice(list(ACCUMULATORS))
        kind = self.rng.choice(ACCUMULATORS[name])
        return apply(name, kind, self.of(kind, depth))
