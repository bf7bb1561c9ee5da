# Scans find every row once while others update, prune and vacuum, on a primary and its standby.
# RUN: %python %s

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from random import Random

from btrees import STRESS
from harness import EAGER, start_server, wait_until
from scans import SCANS, check_scans

ROWS = 3000
TOTAL = "SELECT count(*), sum(id), sum(n) FROM t WHERE id > 0"
EXPECTED = [(str(ROWS), str(ROWS * (ROWS + 1) // 2), "0")]


def write(db, rng):
    low = rng.randrange(1, ROWS - 100)
    some = f"id BETWEEN {low} AND {low + rng.choice((1, 9, 99))}"
    moved = f"WITH gone AS (DELETE FROM t WHERE {some} RETURNING *) INSERT INTO t TABLE gone"
    sql = rng.choice([
        f"UPDATE t SET n = n + (id - {low}) % 2 * 2 - 1 WHERE {some}",
        f"BEGIN; UPDATE t SET n = 1000 WHERE {some}; ROLLBACK",
        f"SELECT FROM t WHERE {some} FOR KEY SHARE",
        moved,
    ])  # fmt: skip
    db.run(sql)


def read(db, rng):
    with db.rolled_back(rng.choice(list(SCANS.values()))):
        assert db.run(TOTAL).rows == EXPECTED


def vacuum(db, rng):
    db.run(f"VACUUM (FREEZE {rng.random() < 0.3}, INDEX_CLEANUP ON, TRUNCATE OFF) t")
    time.sleep(0.03)


def repeat(seed, db, step, deadline):
    rng = Random(seed)
    for done in count():
        if done >= 30 and time.monotonic() > deadline:
            break
        step(db, rng)


with start_server({"max_parallel_workers_per_gather": 0}) as server:
    db = server.connect()
    db.run(f"""CREATE TABLE t (id int, n int, pad char(40)) WITH (fillfactor = 80);
               CREATE INDEX ON t (id);
               INSERT INTO t SELECT i, 0, '' FROM generate_series(1, {ROWS}) i""")
    with start_server({"max_standby_streaming_delay": -1}, primary=server) as standby:
        readers = [server.connect(), standby.connect()]
        for reader in readers:
            check_scans(reader, TOTAL, "aggregate")
            reader.configure(EAGER)
        workers = [(server.connect(), write), (db, vacuum), *((r, read) for r in readers)]
        deadline = time.monotonic() + 2 * STRESS
        with ThreadPoolExecutor(len(workers)) as pool:
            for job in [pool.submit(repeat, n, *w, deadline) for n, w in enumerate(workers)]:
                job.result()

        # A snapshot on the standby does not see what is replayed after it.
        def catch_up():
            replayed = f"SELECT pg_last_wal_replay_lsn() >= '{db.value('SELECT pg_switch_wal()')}'"
            watcher = standby.connect()
            wait_until(lambda: watcher.value(replayed) == "t", "the standby has caught up")

        db.run("VACUUM t")
        catch_up()
        reader = readers[1]
        reader.run(f"BEGIN ISOLATION LEVEL REPEATABLE READ; {TOTAL}")
        db.run("INSERT INTO t SELECT i, 1, '' FROM generate_series(1, 2000) i")
        catch_up()
        for checked in check_scans(reader, TOTAL, "aggregate"):
            assert checked.result.rows == EXPECTED
