# The runtime's LIKE, substring search and sets agree with Python on strings that nearly match.
# RUN: %python %s

from kernel_checks import Source, check_rows, outcomes
from kernel_runner import seeded
from sql_expressions import MATCHES, apply
from sql_tables import Column, Table
from sql_values import Type

for rng in seeded(2):
    rows = []
    for _ in range(1500):
        text = bytes(rng.choices(b"aab\x80", k=rng.randint(0, 40)))
        part = bytearray(text[rng.choice([0, rng.randint(0, 40)]) :][: rng.randint(0, 50)])
        for _ in range(rng.randint(0, 3)):
            at = rng.randint(0, len(part))
            part[at : at + rng.choice([0, 1, 10])] = rng.choice([b"%", b"%", b"%%", b"b", b"_"])
        rows.append([text, bytes(part), rng.randint(-500, 500)])
    table = Table([Column(Type(kind)) for kind in ("text", "text", "int4")], rows)
    source = Source(rng, [("values", table)])
    text, part, _ = columns = source.columns()
    outputs = [apply(op, "bool", text, part) for op in [*MATCHES, "eq", "lt"]]
    for size in 1, 2, 3, 700:
        for index in 0, 2:
            items = [row[index] for row in rng.sample(rows, size)]
            outputs.append(
                apply("member", "bool", columns[index], source.argument(Type("int8"), items))
            )
    check_rows(source, "project", outputs)
assert not outcomes["handed back"]
