# deformjit_explain says why it has no IR, or no kernels at all, and keeps the compiler's path.
# RUN: %python %s

from harness import check, start_server
from processes import complaints
from sample import QUERY, ROWS, create_sample, shape


def explain(db, query):
    return db.run(f"SELECT * FROM deformjit_explain($${query}$$)")


with start_server() as server:
    admin = server.connect()
    create_sample(admin)
    check(admin, QUERY, "scan")
    admin.run("""
        CREATE USER visitor;
        GRANT SELECT ON sample TO visitor;
        ALTER ROLE visitor SET deformjit.compiler = '/private/place';
        ALTER ROLE visitor SET client_min_messages = log""")
    db = server.connect(user="visitor")

    uncompiled = explain(db, shape(1))
    assert "could not run" in uncompiled.records()[0]["reason"]
    ir = db.attempt("SELECT deformjit_ir('sample')")
    assert "No such file" in str(ir.error)
    assert "private" not in repr([uncompiled, ir])
    assert "/private/place" in complaints(server)[0]

    cached = explain(db, QUERY)
    (kernel,) = cached.records()
    assert (kernel["rows"], kernel["ir"]) == (str(ROWS), None), kernel
    assert "could not generate IR" in str(cached.notices) and "private" not in repr(cached)

    if server.installation.has_library("llvmjit"):
        admin.set("deformjit.engine", "llvmjit")
        result = explain(admin, QUERY)
        assert not result.rows and "deformjit.engine is llvmjit" in str(result.notices), result
