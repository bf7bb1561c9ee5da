# A backend that runs kernels maps no LLVM and no writable code, and grows by under 2 MB.
# RUN: %python %s

from harness import EAGER, INTERPRETED, start_server, stats
from processes import code_kb, mappings, private_kb
from sample import QUERY, TOO_DEEP, create_sample

QUERIES = [
    QUERY,
    "SELECT b, sum(d * d), max(a) FROM sample WHERE c LIKE 'row%' GROUP BY b",
    "SELECT x.a + y.b FROM sample AS x JOIN sample AS y ON x.a = y.a AND x.b + y.b > 11",
    f"SELECT ROW({TOO_DEEP}, c, d) FROM sample LIMIT 10",
    "SELECT length(deformjit_ir('sample'))",
]

with start_server() as server:
    create_sample(server.connect())
    used = []
    for settings in (INTERPRETED, EAGER):
        db = server.connect()
        db.configure(settings)
        for query in QUERIES if settings is EAGER else QUERIES[:-1]:
            db.run(query)
        used.append(private_kb(db.pid))

    assert all(stats(db)[kind]["rows"] for kind in ("scan", "aggregate", "qual", "deform"))
    assert code_kb(db.pid) > 0
    for line in mappings(db.pid):
        assert "llvm" not in line[-1].rpartition("/")[2].lower(), line
        assert not {"w", "x"} <= set(line[1]), line
    print(f"private memory: {used[0]} kB interpreted, {used[1]} kB with kernels")
    assert used[1] - used[0] < 2048
