# A compilation goes on after its connection has closed, and serves the next one.
# RUN: %python %s

from harness import check, start_server
from processes import Compiler, await_exit, complaints
from sample import BACKGROUND, QUERY, check_interpreted, create_sample

with start_server() as server:
    compiler = Compiler(server, held=True)
    with server.connect() as db:
        create_sample(db)
        check_interpreted(db, {**BACKGROUND, **compiler.settings})
    await_exit(db.pid)
    orphan = compiler.await_start()
    compiler.release()
    await_exit(orphan)

    counted = check(server.connect(), QUERY, "scan", settings={"jit": "on"}).stats["scan"]
    assert (counted["compiled"], counted["cache_hits"]) == (0, 1)
    assert not complaints(server)
