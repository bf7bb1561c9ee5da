# Inspection shows a user nothing that they could not read, and the controls are a superuser's.
# RUN: %python %s

from harness import EAGER, check, start_server
from plans import kernels
from sample import QUERY, create_sample

with start_server() as server:
    admin = server.connect()
    create_sample(admin)
    admin.run("""
        CREATE USER visitor;
        CREATE TABLE secret AS SELECT 1 AS shown, 'hidden value' AS hidden;
        ALTER TABLE secret ADD later text DEFAULT 'hidden default';
        CREATE VIEW filtered AS SELECT shown FROM secret WHERE later <> 'hidden constant';
        GRANT SELECT ON sample, filtered TO visitor;
        GRANT SELECT (shown) ON secret TO visitor;
        CREATE FUNCTION private(int) RETURNS bool STABLE LANGUAGE plpgsql
            AS 'BEGIN RETURN true; END';
        REVOKE ALL ON FUNCTION private FROM PUBLIC""")
    db = server.connect(user="visitor")

    # Before the library is loaded, any name can be set. That must not outlast loading.
    db.attempt(f"SET deformjit.compiler = '{server.directory}/missing'")
    db.run("SET jit = on; SELECT pg_jit_available()")
    check(db, QUERY, "scan")
    assert "define " in db.value("SELECT deformjit_ir('sample')")

    for statement in [
        "SELECT deformjit_ir('secret')",
        "SELECT deformjit_ir('pg_authid')",
        "SELECT deformjit_explain('SELECT hidden FROM secret')",
        "SELECT deformjit_explain('DELETE FROM sample')",
        "SELECT deformjit_explain('SELECT * FROM sample WHERE private(a)')",
        "SELECT deformjit_clear_cache()",
        "SHOW deformjit.compiler",
        "SET deformjit.compiler = 'other'",
        "SET deformjit.compile_timeout = 1",
        "SET deformjit.compile_memory = 1",
        "SET deformjit.code_size = 1",
        "SET jit_dump_bitcode = on",
    ]:
        error = db.attempt(statement).error
        assert error and error.sqlstate == "42501", (statement, error)
    db.configure(EAGER)
    assert db.attempt("SELECT * FROM sample WHERE private(a)").error.sqlstate == "42501"

    shown = kernels(db, "TABLE filtered")
    assert any(record["ir"] for record in shown)
    assert "hidden" not in str(shown)
