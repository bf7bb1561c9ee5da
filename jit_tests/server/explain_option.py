# EXPLAIN (ANALYZE, DEFORMJIT) shows each node's kernels, or why it has none.
# UNSUPPORTED: pg15, pg16, pg17
# RUN: %python %s

from harness import EAGER, attempt_with, start_server
from plans import explain, nodes
from processes import Compiler
from sample import BACKGROUND, QUERY, ROWS, create_sample

with start_server() as server:
    db = server.connect()
    create_sample(db)
    db.run("LOAD 'deformjit'")

    def text(settings, options="ANALYZE, DEFORMJIT"):
        return str(attempt_with(db, settings, f"EXPLAIN ({options}) {QUERY}"))

    assert "fewer rows than deformjit.compile_rows" in text({"jit": "on"})
    assert "deformjit.lookup_rows" in text({"jit": "on", "deformjit.lookup_rows": 2 * ROWS})
    compiler = Compiler(server, held=True)
    assert "no kernel (not compiled yet)" in text({**BACKGROUND, **compiler.settings})
    compiler.release()

    assert f"Deformjit scan: rows={ROWS} pages=32 rows_per_batch=156.2 handed_back=0" in text(EAGER)
    assert "Deformjit" not in text(EAGER, "ANALYZE, DEFORMJIT off") + text({"jit": "off"})
    assert "requires ANALYZE" in text(EAGER, "DEFORMJIT")

    top = next(nodes(explain(db, "SELECT sum(a) FROM sample", EAGER, "ANALYZE, DEFORMJIT")))
    (kernel,) = [kernel for kernel in top["Deformjit"] if kernel["Kind"] == "aggregate"]
    assert (kernel["With"], kernel["Rows"], kernel["Pages"]) == ("Seq Scan on sample", ROWS, 32)
