# A backend that cannot open a good kernel interprets, leaves the file, and loads it later.
# RUN: %python %s

import resource
import subprocess

from harness import EAGER, check, compare, start_server, stats, wait_until
from processes import complaints, images

# It reads no file of its own.
QUERY = "SELECT * FROM generate_series(1, 1000) a WHERE a < 20"


def limit_descriptors(server, pid, count):
    owner = server.data.stat()
    command = ["prlimit", f"--pid={pid}", f"--nofile={count}:"]
    subprocess.run(command, user=owner.st_uid, group=owner.st_gid, check=True)


with start_server() as server:
    expected = check(server.connect(), QUERY, "qual").result.rows
    cached = images(server)
    db = server.connect()
    db.run(f"LOAD 'deformjit'; {QUERY}")
    db.configure(EAGER)

    limit_descriptors(server, db.pid, 3)
    assert db.run(QUERY).rows == expected
    limit_descriptors(server, db.pid, resource.getrlimit(resource.RLIMIT_NOFILE)[0])
    assert images(server) == cached and not list(server.cache.glob("*.failure"))
    (logged,) = complaints(server)
    assert "Too many open files" in logged, logged

    wait_until(lambda: compare(db, QUERY).stats["qual"]["rows"], "the kernel runs", seconds=10)
    assert stats(db)["qual"]["compiled"] == 0
