# A damaged counter file, a lock that is never released or a killed backend loses at most counts.
# RUN: %python %s

import fcntl
import os
import random
import shutil
import signal
import time
from pathlib import Path

from harness import EAGER, check, start_server, wait_until
from pgsandbox import Installation, Server
from sample import QUERY, ROWS, check_interpreted, create_sample, shape

# Shares its rows with the cluster at every look, and never has enough.
COUNTING = {"jit": "on", "deformjit.compile_rows": 2_000_000_000}
VIEWS = "TABLE deformjit_reasons; TABLE deformjit_kernels; TABLE deformjit_cluster_stats"
generator = random.Random(1)


def scanned(db):
    return int(db.value("SELECT rows FROM deformjit_cluster_stats WHERE kind = 'scan'"))


def check_counting(db):
    """Answers are right, no count is made up, and counting goes on."""
    check_interpreted(db, COUNTING, shape(1))
    db.run(VIEWS)
    before = scanned(db)
    assert 0 <= before < 100 * ROWS
    check(db, QUERY, "scan")
    assert scanned(db) == before + ROWS


def flip(path):
    contents = bytearray(path.read_bytes())
    for position in range(9, len(contents), 61):
        contents[position] ^= 0x40
    path.write_bytes(contents)


with start_server() as server:
    db = server.connect()
    create_sample(db)
    check_counting(db)
    counters = server.cache / "counters"
    for damage in (
        lambda: os.truncate(counters, 0),
        lambda: os.truncate(counters, 100),
        lambda: os.truncate(counters, 5000),
        lambda: flip(counters),
        lambda: counters.write_bytes(generator.randbytes(700_000)),
        lambda: counters.write_bytes(b"\xff" * 700_000),
        counters.unlink,
        lambda: shutil.rmtree(server.cache),
    ):
        damage()
        check_counting(db)

    # Queries do not wait for the file, and their counts arrive later.
    before = scanned(db)
    with counters.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        check(db, QUERY, "scan")
        check_interpreted(db, COUNTING, shape(1))
        assert "could not use the counters" in str(db.attempt(VIEWS).error)
    assert scanned(db) == before + ROWS

    counters.unlink()
    counters.mkdir()
    check(db, shape(2), "scan")
    assert "Is a directory" in str(db.attempt(VIEWS).error)
    counters.rmdir()

    LOOP = f"""DO $$BEGIN LOOP
        PERFORM FROM ({shape(1)}) AS s; PERFORM FROM deformjit_cluster_stats; END LOOP; END$$"""

    def start_looping(server):
        victim = server.connect()
        victim.configure(COUNTING)
        pid = int(victim.value("SELECT pg_backend_pid()"))
        victim.send(LOOP)
        return victim, pid

    for _ in range(10):
        victim, pid = start_looping(server)
        for _ in range(20):
            if counters.exists():
                os.truncate(counters, generator.randrange(30_000))
            time.sleep(0.001)
        db.run(f"SELECT pg_terminate_backend({pid})")
        assert victim.wait().error
    check_counting(db)

# SIGKILL restarts the cluster, which start_server would take for a failure.
installation = Installation(os.environ["DEFORMJIT_PG_CONFIG"])
with Server(installation, Path(os.environ["DEFORMJIT_BUILD"]), {"jit": "off"}) as server:
    db = server.connect()
    create_sample(db)
    db.run("CREATE EXTENSION deformjit")
    check(db, QUERY, "scan", settings=EAGER)
    for kills in range(1, 4):
        victim, pid = start_looping(server)
        time.sleep(0.03 + generator.random() / 20)
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda k=kills: server.log().count("ready to accept") > k, "it has recovered")
        check_counting(server.connect())
    assert server.log().count("terminated by signal") == 3
