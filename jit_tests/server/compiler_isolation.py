# A compiler inherits none of the backend's files, and does not stay behind as a zombie.
# RUN: %python %s

from pathlib import Path

from harness import start_server, wait_until
from processes import Compiler, children, mappings, status
from sample import BACKGROUND, check_interpreted, create_sample

with start_server() as server:
    db = server.connect()
    create_sample(db)
    compiler = Compiler(server, held=True)
    check_interpreted(db, {**BACKGROUND, **compiler.settings})
    pid = compiler.await_start()

    def inherited():
        files = {path.resolve() for path in Path(f"/proc/{pid}/fd").iterdir()}
        return files - {Path("/dev/null"), server.log_file, compiler.path}

    # The script has a file of its own open for a moment.
    wait_until(lambda: len(inherited()) == 2, "the compiler has only two files of the server's")
    assert {path.suffix for path in inherited()} == {".request", ".slot"}
    assert not any("SYSV" in line[-2] or "zero" in line[-2] for line in mappings(pid))
    assert status(pid)["NSpgid"] != status(db.pid)["NSpgid"]
    assert status(pid)["NSsid"] == status(db.pid)["NSsid"], "or its low priority would not count"

    # The backend stays idle meanwhile.
    compiler.release()
    wait_until(lambda: not children(db.pid), "the compiler is reaped")
    assert not list(server.cache.glob("*.request"))
