# GREATEST and LEAST skip NULLs, and keep the first of equal values, on all pairs of edge values.
# RUN: %python %s

from edges import edge_values
from harness import check, start_server

TYPES = ["int2", "int4", "int8", "float4", "float8", "numeric", "date", "oid", "uuid", "bool"]

with start_server() as server:
    db = server.connect()
    for name in [*TYPES, "text"]:
        values = edge_values(name)
        db.run(f"CREATE TABLE t_{name} AS SELECT a, b FROM {values} AS a, {values} AS b")
        a = 'a COLLATE "C"' if name == "text" else "a"
        check(db, f"SELECT greatest({a}, b), least({a}, NULL, b) FROM t_{name}", "project")

    # Unpacked numerics and slices, and with them the rare cases.
    check(db, "SELECT greatest(a + 0, b), least(a, -b, 1.50) + 1 FROM t_numeric", "project")
    check(db, 'SELECT least(a || b, b COLLATE "C") FROM t_text', "project")
    check(db, 'SELECT greatest(a::bpchar COLLATE "C", b::bpchar), a || b FROM t_text', "project")
