# EXPLAIN's JIT block counts the kernels that ran, and is absent if none did.
# RUN: %python %s

from harness import EAGER, start_server
from plans import explain
from sample import QUERY, create_sample

with start_server() as server:
    db = server.connect()
    create_sample(db)
    assert "JIT" not in explain(db, QUERY, {"jit": "on"})

    block = explain(db, QUERY)["JIT"]
    assert block["Functions"] == 1
    assert block["Options"]["Expressions"] and block["Options"]["Deforming"]
    assert block["Timing"]["Total"] >= block["Timing"]["Emission"] > 0
    assert explain(db, "SELECT a + b FROM sample WHERE a < 20")["JIT"]["Functions"] == 2

    # Planning alone compiles nothing.
    assert "JIT" not in explain(db, "SELECT * FROM sample WHERE a = 1", EAGER, "COSTS")
    assert len(list(server.cache.glob("*.image"))) == 2
