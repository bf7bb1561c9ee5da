# Over many statements and shapes, a backend's memory levels off. docs/safety.md has a long form.
# RUN: %python %s %if long %{ --long %}

import sys

from harness import EAGER, INTERPRETED, start_server, stats
from processes import code_kb, private_kb
from sample import create_sample, shape

LONG = "--long" in sys.argv
STATEMENTS, SHAPES = (100_000, 2000) if LONG else (4000, 16)
# The short form has less room for code, so that it evicts too.
CODE_KB = 4096 if LONG else 32
# One of these fails.
VALUES = ("d", "1 / (a - 90)")

with start_server({"deformjit.code_size": CODE_KB}) as server:
    with server.connect() as db:
        create_sample(db)
        db.run("DELETE FROM sample WHERE a > 100")
        db.run("VACUUM sample")
    stock, jitted = server.connect(), server.connect()
    stock.configure(INTERPRETED)
    jitted.configure(EAGER)

    excess = []
    for number in range(STATEMENTS):
        queries = [shape(number % SHAPES)]
        if number % 10 == 0:
            queries += [f"SELECT b, sum({value}) FROM sample GROUP BY b" for value in VALUES]
        for query in queries:
            assert jitted.attempt(query) == stock.attempt(query)
        if (number + 1) % (STATEMENTS // 4) == 0:
            excess.append(private_kb(jitted.pid) - private_kb(stock.pid))

    print(f"kB above jit = off after each quarter: {excess}; code: {code_kb(jitted.pid)} kB")
    assert stats(jitted)["scan"]["compiled"] == SHAPES
    assert code_kb(jitted.pid) <= CODE_KB
    assert max(excess) < 10 * 1024
    assert excess[-1] - excess[0] < 256
