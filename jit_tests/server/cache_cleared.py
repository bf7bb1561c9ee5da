# Clearing or deleting the cache makes no failure of a success, and ends every session's wait.
# RUN: %python %s

import shutil

from harness import EAGER, check, start_server, stats, total, wait_until
from processes import Compiler, children, complaints, images
from sample import BACKGROUND, QUERY, check_interpreted, create_sample


def clear(server):
    with server.connect() as admin:
        admin.run("SELECT deformjit_clear_cache()")


def compile_unseen(server, compiler):
    """A session whose compiler has ended, and which has not yet looked at the outcome."""
    db = server.connect()
    db.configure({**BACKGROUND, **compiler.settings})
    db.run(QUERY)
    compiler.release()
    wait_until(lambda: not children(db.pid), "the compiler has ended")
    return db


def test_success_removed(server):
    for remove in (clear, lambda server: shutil.rmtree(server.cache)):
        clear(server)
        db = compile_unseen(server, Compiler(server, held=True))
        assert images(server)
        remove(server)
        check(db, QUERY, "scan")
        assert total(stats(db), "failed") == 0 and not complaints(server), complaints(server)


def test_failure_cleared(server):
    clear(server)
    db = compile_unseen(server, Compiler(server, "exit 3", held=True))
    clear(server)
    assert total(stats(db), "failed") > 0
    check(server.connect(), QUERY, "scan")


def test_waits_end(server):
    missing = {"deformjit.compiler": server.directory / "missing"}
    for broken in (Compiler(server, "exit 3").settings, missing):
        clear(server)
        db = server.connect()
        check_interpreted(db, {**EAGER, **broken})
        check_interpreted(db)
        clear(server)
        check(db, QUERY, "scan")


def test_kernels_that_never_stay(server):
    clear(server)
    compiler = Compiler(server, 'rm "${1#--job=}.request"; exit')
    check_interpreted(server.connect(), {**EAGER, **compiler.settings})
    assert len(compiler.started()) <= 8 and "before they can be loaded" in complaints(server)[-1]


def test_no_parent_directory(server):
    shutil.rmtree(server.cache.parent)
    check(server.connect(), QUERY, "scan")
    assert server.cache.parent.stat().st_mode == server.data.stat().st_mode


with start_server() as server:
    create_sample(server.connect())
    test_success_removed(server)
    test_failure_cleared(server)
    test_waits_end(server)
    test_kernels_that_never_stay(server)
    test_no_parent_directory(server)
