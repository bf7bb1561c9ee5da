# deformjit_explain gives each node's kernel and figures, or the reason why it has none.
# RUN: %python %s

from harness import start_server
from plans import expect_reason, kernels
from sample import QUERY, ROWS, create_sample

with start_server() as server:
    db = server.connect()
    create_sample(db)
    pages = int(db.value("SELECT count(DISTINCT (ctid::text::point)[0]) FROM sample"))

    (notice,) = db.run(f"SELECT deformjit_explain('{QUERY}')").notices
    assert "would not be compiled" in notice.text
    db.set("jit", "on")
    (scan,) = kernels(db, QUERY)
    assert (scan["node"], scan["kind"], scan["reason"]) == ("Seq Scan on sample", "scan", None)
    assert [int(scan[name]) for name in ("rows", "pages", "handed_back")] == [ROWS, pages, 0]
    assert float(scan["rows_per_batch"]) == ROWS / pages
    assert "(kernel pipeline)" in scan["description"] and "define " in scan["ir"]

    db.run("UPDATE sample SET d = 'NaN' WHERE a IN (1000, 2000)")
    (fused,) = kernels(db, "SELECT sum(d) FROM sample WHERE a > 0", "aggregate")
    assert fused["node"] == "Aggregate with Seq Scan on sample"
    assert int(fused["rows"]) == ROWS and int(fused["handed_back"]) == 0

    deep = "a" + " + 1" * 250
    for clause, reason in [
        ("random() < 2", "a call of random, which cannot run ahead"),
        ("b < 2 AND c ~ '[xy]'", "covers the first 1 of 2 clauses"),
        ("a > ALL (SELECT 1 OFFSET 0) OR b = 1", "a subquery"),
        ("tableoid <> 1", "a system column"),
        (f"{deep} > 0", "nested more than 200 deep"),
        (" OR ".join(f"a + b = {n}" for n in range(900)), "more than 4000 operators"),
    ]:
        expect_reason(db, f"SELECT * FROM sample WHERE {clause}", "scan", reason)
    assert not kernels(db, "TABLE sample", "scan")
    for setting in ("deformjit.scan", "jit_tuple_deforming"):
        with db.rolled_back({setting: "off"}):
            expect_reason(db, QUERY, "scan", f"{setting} is off")
