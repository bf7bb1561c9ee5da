# A deformer returns the values that were stored, on random layouts. The driver also compares its
# datums and offsets with a reference deformer's, starting from every column.
# RUN: %python %s

from kernel_runner import run, seeded
from sql_tables import random_table
from sql_values import read_results, show

WIDTHS = [65, 1, 9, 33, 3, 8, 137, 17, 5, 12, 2, 64, 7, 16, 31, 73, 4, 63, 72, 129]

for number, rng in enumerate(seeded(30)):
    width = 1600 if number % 100 == 20 else WIDTHS[number % len(WIDTHS)]
    table = random_table(rng, width, rows=4 if width > 200 else 40)
    wanted = width if number % 20 == 0 else rng.choice([width, rng.randint(1, width)])
    kinds = [column.ty.kind for column in table.columns[:wanted]]
    rows = ["defaults: " + table.line(rng, table.completed([]))]
    rows += [table.line(rng, row) for row in table.rows]
    with run(f"(kernel deform {wanted}) {table.spell('tuple')}", rows) as lines:
        for row, line in zip(table.rows, lines, strict=True):
            found = read_results(line.split(": ", 1)[1].rsplit(" (ends at", 1)[0], kinds)
            assert found == list(map(show, table.completed(row), kinds)), line
