# Version 1.0 works with this library, and updating it gives what a new installation has.
# RUN: %python %s

from harness import check, start_server
from plans import kernels
from sample import QUERY, ROWS, create_sample

VERSION = "SELECT extversion FROM pg_extension WHERE extname = 'deformjit'"
OBJECTS = """
    SELECT pg_get_functiondef(oid), proacl::text FROM pg_proc WHERE proname ^@ 'deformjit' UNION ALL
    SELECT pg_get_viewdef(oid), relacl::text FROM pg_class WHERE relname ^@ 'deformjit'
    ORDER BY 1"""


def check_first_version(db):
    check(db, QUERY, "scan")
    assert kernels(db, QUERY, "scan")[0]["rows"] == str(ROWS)
    assert len(db.run("TABLE own_view").columns) == 7
    assert "define " in db.value("SELECT deformjit_ir('sample')")
    assert db.value("SELECT descents FROM deformjit_btree_comparisons()") == "0"
    assert db.value("SELECT deformjit_clear_cache()") == "1"


with start_server() as server:
    new = server.connect()
    assert new.value(VERSION) == "1.1"
    new.run("CREATE DATABASE old")
    db = server.connect("old")
    db.run(
        "CREATE EXTENSION deformjit VERSION '1.0'; CREATE VIEW own_view AS TABLE deformjit_stats"
    )
    create_sample(db)
    check_first_version(db)
    assert "does not exist" in str(db.attempt("TABLE deformjit_cluster_stats").error)

    db.run("ALTER EXTENSION deformjit UPDATE")
    assert db.value(VERSION) == "1.1"
    assert db.run(OBJECTS).rows == new.run(OBJECTS).rows
    check_first_version(db)
    # The cluster was counting all along.
    assert db.value("SELECT sum(rows) FROM deformjit_cluster_stats") == str(4 * ROWS)

    db.run("CREATE SCHEMA moved; ALTER EXTENSION deformjit SET SCHEMA moved")
    db.run("TABLE moved.deformjit_kernels; DROP EXTENSION deformjit CASCADE")
    assert not db.run(OBJECTS).rows
