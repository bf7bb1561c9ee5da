# A table of 1,600 columns compiles; past the limits on an expression, the server interprets.
# RUN: %python %s

from harness import check, start_server
from plans import expect_reason
from processes import complaints
from sample import TOO_DEEP

TYPES = ["int2", "int4", "bool", "text"]

with start_server({"deformjit.compile_timeout": "10min"}) as server:
    db = server.connect()
    columns = ", ".join(f"c{n} {TYPES[n // 100 % 4]}" for n in range(1600))
    filled = [n for n in range(1600) if n % 3 == 0]
    db.run(f"""
        CREATE TABLE wide ({columns});
        INSERT INTO wide ({", ".join(f"c{n}" for n in filled)})
        SELECT {", ".join(["'1'"] * len(filled))} FROM generate_series(1, 20);
        INSERT INTO wide (c1599) VALUES ('2')""")
    assert len(check(db, "SELECT c0 FROM wide WHERE c1599 = '2'", "scan").result.rows) == 1
    check(db, f"SELECT ROW({TOO_DEEP}, c1, c1599) FROM wide", "deform")

    for clause, reason in [
        ("c0" + " + 1" * 1000 + " > 0", "nested more than"),
        (" OR ".join(f"c{n % 200} + 1 = {n}" for n in range(3000)), "operators and operands"),
    ]:
        query = f"SELECT c0 FROM wide WHERE {clause}"
        check(db, query, absent=["scan", "qual"])
        expect_reason(db, query, "scan", reason)
    # Just inside the limit on nesting, the provider and the generator agree.
    nested = "SELECT c0 FROM wide WHERE c100{} > 0"
    check(db, nested.format(" | 1" * 196), "scan")
    check(db, nested.format(" | 1" * 197), absent=["scan"])
    assert not complaints(server)
