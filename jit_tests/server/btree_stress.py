# Sessions insert, delete, vacuum and look up at once, and race for the same unique keys. The
# indexes are then sound: on the primary, on a standby that checks every WAL record against the
# primary's page, and after a crash.
# REQUIRES: extension-amcheck, extension-pageinspect
# RUN: %python %s

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from random import Random

from btrees import READ, STRESS, VERIFY, WRITE, check_indexes, start_btree_server
from harness import check, stats, wait_until

SECONDS = 3 * STRESS
KEYS = 6000
# Long keys make a tree of three levels, whose pages often split and are deleted.
SCHEMA = f"""
CREATE FUNCTION label(id int) RETURNS text IMMUTABLE RETURN lpad((id / 7)::text, 300, 'x');
CREATE TABLE t (id int PRIMARY KEY, label text, kind int2);
CREATE UNIQUE INDEX ON t (label DESC, id);
CREATE INDEX ON t (kind);
CREATE TABLE kept AS SELECT generate_series(1, {KEYS}, 200) AS id;
INSERT INTO t SELECT id, label(id), 0 FROM kept;
"""
# Rows that nobody deletes must be found, exactly once, however the pages around them change.
LOOKUPS = [
    "SELECT count(*) FROM kept k JOIN t ON t.id = k.id",
    "SELECT count(*) FROM kept k JOIN t ON t.label = label(k.id) AND t.id = k.id",
    """SELECT count(*) FROM kept k, LATERAL (SELECT id FROM t WHERE label = label(k.id) OFFSET 0) t
       WHERE t.id = k.id""",
    "SELECT count(*) FROM t WHERE kind = 0",
]
EXPECTED = str(KEYS // 200)
CONTENTS = "SELECT md5(string_agg(t::text, '' ORDER BY id + 0)) FROM t"
CONFLICTS = {"23505", "40P01"}


def write(db, rng):
    # All writers work in the same part of the keys, which moves.
    start = int(time.monotonic() * 3000) % KEYS + rng.randrange(60)
    rows = f"""INSERT INTO t SELECT id, label(id), id % 3 + 1
               FROM generate_series({start}, {start + 90}, {rng.randint(1, 30)}) id
               WHERE id % 200 <> 1"""
    gone = (start + KEYS // 2) % KEYS
    sql = rng.choice([
        rows,
        f"{rows} ON CONFLICT DO NOTHING",
        f"{rows} ON CONFLICT (id) DO UPDATE SET kind = t.kind % 3 + 1",
        f"BEGIN; {rows} ON CONFLICT DO NOTHING; ROLLBACK",
        f"DELETE FROM t WHERE id >= {gone} AND id < {gone + 900} AND kind <> 0",
    ])  # fmt: skip
    error = db.attempt(sql).error
    assert not error or error.sqlstate in CONFLICTS, error
    if db.in_transaction:
        db.run("ROLLBACK")


def look_up(db, rng):
    sql = rng.choice(LOOKUPS)
    assert db.value(sql) == EXPECTED, sql


def vacuum(db, _):
    db.run("VACUUM (INDEX_CLEANUP ON) t")
    time.sleep(0.05)


def run(workers):
    deadline = time.monotonic() + SECONDS

    def repeat(seed, db, step):
        rng = Random(seed)
        for done in count():
            if done >= 20 and time.monotonic() > deadline:
                break
            step(db, rng)

    with ThreadPoolExecutor(len(workers)) as pool:
        for future in [pool.submit(repeat, n, *worker) for n, worker in enumerate(workers)]:
            future.result()


def connect(server, settings):
    db = server.connect()
    db.configure(settings)
    return db


def check_contents(server):
    db = server.connect()
    check_indexes(db)
    for sql in LOOKUPS:
        assert check(db, sql, "btree", settings=READ).result.rows == [(EXPECTED,)]
    with db.rolled_back({"enable_indexscan": "off", "enable_seqscan": "on"}):
        assert not db.run("SELECT FROM t GROUP BY id + 0 HAVING count(*) > 1").rows
    return db.value(CONTENTS)


SETTINGS = {"wal_consistency_checking": "btree", "deadlock_timeout": "20ms", "wal_keep_size": "1GB"}
with start_btree_server(SETTINGS) as server:
    db = server.connect()
    db.run(SCHEMA)
    with start_btree_server({"max_standby_streaming_delay": -1}, primary=server) as standby:
        writers = [connect(server, settings) for settings in (WRITE, WRITE, WRITE, VERIFY, {})]
        readers = [connect(server, READ), connect(server, VERIFY), connect(standby, READ)]
        run([(s, write) for s in writers] + [(s, look_up) for s in readers] + [(db, vacuum)])
        for session in writers[:-1] + readers:
            counted = stats(session)["btree"]
            print(dict(counted))
            assert counted["rows"] - counted["handed_back"] > 100, counted

        contents = check_contents(server)
        # Flushes the WAL of transactions that have rolled back.
        written = db.value("SELECT pg_switch_wal()")
        replayed = f"SELECT pg_last_wal_replay_lsn() >= '{written}'"
        wait_until(lambda: readers[-1].value(replayed) == "t", "the standby has caught up", 600)
        assert check_contents(standby) == contents

    # Inserts since the checkpoint exist only in the WAL, some of them uncommitted.
    db.run("CHECKPOINT")
    more = """INSERT INTO t SELECT id, label(id), 1 FROM generate_series({}, -1, 2) id
              ORDER BY md5(id::text)"""
    writers[0].run("BEGIN; " + more.format(-1000))
    writers[1].run(more.format(-1001))
    contents = db.value(CONTENTS)
    server.stop(immediate=True)
    server.start()
    assert "redo done" in server.log()
    assert check_contents(server) == contents
