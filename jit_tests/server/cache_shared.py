# A kernel serves other constants, tables, connections, databases and workers, and restarts.
# RUN: %python %s

from harness import EAGER, check, start_server
from plans import PARALLEL, explain, nodes
from processes import Compiler, images
from sample import QUERY, create_sample

with start_server() as server:
    compiler = Compiler(server)
    settings = {**EAGER, **compiler.settings}
    db = server.connect()
    create_sample(db)
    assert check(db, QUERY, "scan", settings=settings).stats["scan"]["compiled"] == 1
    db.run("CREATE TABLE other (x int, y text); INSERT INTO other VALUES (1), (9)")
    check(db, "SELECT * FROM other WHERE x < 5", "scan", settings=settings)

    db.run("CREATE DATABASE second STRATEGY file_copy")
    server.restart()
    db = server.connect("second")
    db.run("CREATE EXTENSION deformjit")
    create_sample(db)
    assert check(db, QUERY, "scan", settings=settings).stats["scan"]["cache_hits"] == 1

    # The leader does not scan, so any kernel that is counted ran in a worker.
    db.configure({**PARALLEL, "parallel_leader_participation": "off"})
    document = explain(db, QUERY, {**settings, "deformjit.compile": "background"})
    assert next(nodes(document))["Workers Launched"] == 2
    assert document["JIT"]["Functions"] >= 1
    assert len(compiler.started()) == len(images(server)) == 1

    # What a worker compiles is there for the leader.
    query = "SELECT * FROM sample WHERE a = 7"
    assert explain(db, query, settings)["JIT"]["Functions"] >= 1
    db.set("max_parallel_workers_per_gather", 0)
    assert check(db, query, "scan", settings=settings).stats["scan"]["cache_hits"] == 1
    assert len(compiler.started()) == 2
