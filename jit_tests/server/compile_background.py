# A query does not wait for its compiler, and switches to the kernel when that is ready.
# RUN: %python %s

from harness import attempt_with, start_server, stats, wait_until
from processes import Compiler, images
from sample import BACKGROUND, ROWS, check_interpreted, create_sample

QUERY = "SELECT * FROM sample WHERE b < 7"

with start_server() as server:
    db = server.connect()
    create_sample(db)
    compiler = Compiler(server, held=True)
    expected = db.run(QUERY).rows

    # By default, this few rows are not worth a compiler.
    check_interpreted(db, {"jit": "on", **compiler.settings}, QUERY)
    assert not compiler.started()

    with db.rolled_back({**BACKGROUND, **compiler.settings}):
        db.run(f"DECLARE c CURSOR FOR {QUERY}")
        rows = db.run("FETCH 1000 FROM c").rows
        compiler.await_start()
        compiler.release()
        wait_until(lambda: stats(db)["scan"]["compiled"], "the kernel is compiled")
        rows += db.run("FETCH ALL FROM c").rows
    assert rows == expected
    assert 0 < stats(db)["scan"]["rows"] <= ROWS - 1000
    assert len(images(server)) == 1

    # Statements that are each too short add up to a compilation.
    adding_up = {"jit": "on", "deformjit.compile_rows": 3 * ROWS, **compiler.settings}
    for statement in range(5):
        assert statement > 2 or len(compiler.started()) == 1
        attempt_with(db, adding_up, "SELECT * FROM sample WHERE a = 0")
    wait_until(lambda: stats(db)["scan"]["compiled"] == 2, "the second kernel is compiled")
