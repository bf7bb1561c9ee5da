# When 32 connections want one kernel at once, it is compiled once and all of them run it.
# RUN: %python %s

from harness import EAGER, start_server, stats
from processes import Compiler, complaints
from sample import QUERY, ROWS, create_sample

with start_server() as server:
    sessions = [server.connect() for _ in range(32)]
    create_sample(sessions[0])
    expected = sessions[0].run(QUERY)
    compiler = Compiler(server, held=True)
    for db in sessions:
        db.configure({**EAGER, **compiler.settings})
        db.send(QUERY)
    compiler.await_start()
    compiler.release()

    for db in sessions:
        assert db.wait() == expected
        assert stats(db)["scan"]["rows"] == ROWS
    assert len(compiler.started()) == 1
    assert not complaints(server)
