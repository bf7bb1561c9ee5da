# The extension's functions do their jobs, and refuse bad arguments with the cause.
# RUN: %python %s

from harness import check, start_server
from plans import kernels
from processes import images
from sample import QUERY, ROWS, create_sample

with start_server() as server:
    db = server.connect()
    create_sample(db)
    db.run("CREATE VIEW v AS TABLE sample; CREATE TABLE nothing (); CREATE INDEX i ON sample (c)")
    assert "define " in db.value("SELECT deformjit_ir('sample')")
    assert db.value("SELECT deformjit_ir(NULL)") is None
    assert not images(server)

    for call, message in [
        ("deformjit_ir('v')", '"v" is not a table'),
        ("deformjit_ir('i')", '"i" is not a table'),
        ("deformjit_ir('nothing')", "no columns"),
        ("deformjit_ir(0)", "relation with OID 0"),
        ("deformjit_explain('')", "exactly one statement"),
        ("deformjit_explain('SELECT 1; SELECT 2')", "exactly one statement"),
        ("deformjit_explain('DROP TABLE sample')", "takes SELECT"),
        ("deformjit_explain('COMMIT')", "takes SELECT"),
        ("deformjit_explain('CREATE TABLE copy AS EXECUTE p')", "takes SELECT"),
        ("deformjit_profile('REFRESH MATERIALIZED VIEW v')", "not a materialized view"),
        ("deformjit_profile('SELECT $1::int')", "needs 1 parameter values, but got 0"),
        ("deformjit_profile('SELECT 1', '2')", "needs 0 parameter values, but got 1"),
        ("deformjit_profile('SELECT $2::int', '1', '2')", "type of parameter $1"),
        ("deformjit_profile('SELECT $1::int', 'x')", "invalid input syntax"),
        ("deformjit_explain('SELEC')", "syntax error"),
        ("deformjit_explain('SELECT $1')", "no parameter $1"),
        ("deformjit_explain('SELECT 1 / (a - 9) FROM sample')", "division by zero"),
    ]:
        error = db.attempt(f"SELECT * FROM {call}").error
        assert message in str(error), (call, error)

    # Neither the statement's work nor the settings that it needs remain.
    assert kernels(db, "DELETE FROM sample WHERE a < 20", "scan")[0]["rows"] == str(ROWS)
    assert db.value("SELECT count(*) FROM sample") == str(ROWS)
    assert (db.value("SHOW jit"), db.value("SHOW deformjit.compile")) == ("off", "background")
    read_only = "BEGIN READ ONLY; SELECT deformjit_explain('DELETE FROM sample')"
    assert "read-only" in str(db.attempt(read_only).error)
    db.run("ROLLBACK")

    cached = len(images(server))
    assert db.value("SELECT deformjit_clear_cache()") == str(cached)
    assert check(db, QUERY, "scan").stats["scan"]["compiled"] == 1

    db.set("deformjit.compiler", server.directory / "missing")
    assert "could not run" in str(db.attempt("SELECT deformjit_ir('sample')").error)

    server.settings["jit_provider"] = "none"
    server.restart()
    error = server.connect().attempt("SELECT deformjit_explain('TABLE sample')").error
    assert "not this server's JIT provider" in error.text and "ALTER SYSTEM" in error.hint
