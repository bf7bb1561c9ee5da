# No more compilers run in the cluster than deformjit.max_compilers, orphans included.
# RUN: %python %s

from harness import check, start_server
from processes import Compiler, await_exit, children, complaints, images
from sample import BACKGROUND, check_interpreted, create_sample, shape

with start_server({"deformjit.max_compilers": 3}) as server:
    create_sample(server.connect())
    compiler = Compiler(server, held=True)
    sessions = [server.connect() for _ in range(6)]
    for number, db in enumerate(sessions):
        check_interpreted(db, {**BACKGROUND, **compiler.settings}, shape(number))
    assert [len(children(db.pid)) for db in sessions] == [1, 1, 1, 0, 0, 0]

    sessions[0].close()
    await_exit(sessions[0].pid)
    check_interpreted(sessions[5], {**BACKGROUND, **compiler.settings}, shape(5))
    assert not children(sessions[5].pid)

    # Those that were turned away have not failed.
    compiler.await_start(3)
    compiler.release()
    check(sessions[5], shape(5), "scan")
    for pid in compiler.started():
        await_exit(pid)
    assert len(images(server)) == 4
    assert not complaints(server)
