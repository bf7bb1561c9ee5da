# A damaged or foreign file in the cache is never run: it is replaced, with one log line.
# RUN: %python %s

import os
import shutil
import subprocess

from harness import EAGER, check, start_server
from processes import complaints, images
from sample import QUERY, create_sample, shape


def flipped(data, offset):
    return data[:offset] + bytes([data[offset] ^ 1]) + data[offset + 1 :]


with start_server() as server:
    db = server.connect()
    create_sample(db)
    check(db, QUERY, "scan")
    (path,) = images(server)
    good = path.read_bytes()
    check(db, shape(1), "scan")
    (other,) = set(images(server)) - {path}

    def compiled_for(target):
        description = good[good.index(b"(kernel ") :]
        command = ["deformjit-gen", "--emit=image", f"--target={target}"]
        return subprocess.check_output(command, input=description)

    def expect_replacement(cause):
        before = len(complaints(server))
        with server.connect() as fresh:
            assert check(fresh, QUERY, "scan").stats["scan"]["compiled"] == 1
        (logged,) = complaints(server)[before:]
        assert cause in logged, logged
        assert path.stat().st_size == len(good)

    for contents, cause in [
        (b"", "too short"),
        (good[:-1], "wrong length"),
        (flipped(good, 0), "not a kernel image"),
        (flipped(good, 16), "another build"),
        (flipped(good, len(good) // 2), "checksum"),
        (other.read_bytes(), "another kernel"),
        (compiled_for("s390x" if os.uname().machine != "s390x" else "x86_64"), "architecture"),
    ]:
        path.write_bytes(contents)
        expect_replacement(cause)
    path.unlink()
    os.mkfifo(path)
    expect_replacement("not a regular file")

    # Code that is running does not depend on its file, or on the directory.
    expected = db.run(QUERY).rows
    with db.rolled_back(EAGER):
        db.run(f"DECLARE c CURSOR FOR {QUERY}")
        rows = db.run("FETCH 3 FROM c").rows
        path.write_bytes(bytes(len(good)))
        shutil.rmtree(server.cache)
        assert rows + db.run("FETCH ALL FROM c").rows == expected
    assert check(server.connect(), QUERY, "scan").stats["scan"]["compiled"] == 1
