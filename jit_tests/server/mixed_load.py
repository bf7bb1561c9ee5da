# Sixteen connections write, vacuum, join, sort and aggregate with default settings, under cancels,
# cleared caches and an immediate restart. Each answer equals the interpreter's in its snapshot.
# RUN: %python %s

import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

from harness import EAGER, start_server, stats
from joins import staged_rows

SECONDS = 4 * int(os.environ.get("DEFORMJIT_STRESS", "1"))
CANCELLED = {"57014", "40P01"}
SCHEMA = """
CREATE TABLE shops AS SELECT i AS id, 'shop ' || i % 9 AS name FROM generate_series(0, 199) AS i;
CREATE TABLE sales AS
SELECT i AS id, i % 200 AS shop, (i % 997 / 4.0)::numeric(9, 2) AS price,
       timestamptz '2024-01-01' + i * interval '20 minutes' AS at FROM generate_series(1, 20000) i;
CREATE INDEX ON sales (id); CREATE INDEX ON sales (shop); ANALYZE"""
JOIN = "SELECT name, avg(price) FROM sales JOIN shops s ON s.id = shop AND price > {} GROUP BY 1"
LOOK_UP = (
    "SELECT count(b.price), sum(a.price - b.price) FROM sales a LEFT JOIN LATERAL"
    " (SELECT price FROM sales WHERE id = a.id + {} OFFSET 0) b ON true WHERE a.id % 16 = 0"
)
QUERIES = [
    "SELECT count(*), sum(price), count(DISTINCT shop) FROM sales WHERE price > {}",
    "SELECT date_trunc('week', at), sum(price) FROM sales WHERE id > {} GROUP BY 1 ORDER BY 1",
    "SELECT id / 2, max(price) FROM sales WHERE id > {} GROUP BY 1 ORDER BY 2, 1 LIMIT 50",
    JOIN,
    LOOK_UP,
    "SELECT count(*), sum(b.price) FROM sales a JOIN sales b ON b.at = a.at WHERE a.price > {}",
    "SELECT id, (SELECT max(price) FROM sales WHERE shop = s.id) FROM shops s WHERE id > {}",
    "SELECT id FROM sales WHERE price > {} ORDER BY price, at DESC, id OFFSET 3900",
    "SELECT id, price FROM sales WHERE price > {} ORDER BY price DESC, id LIMIT 20",
    "SELECT sum(n * id) FROM (SELECT id, rank() OVER (PARTITION BY shop ORDER BY price) AS n"
    " FROM sales WHERE id > {}) r",
    "SELECT sum(price) FROM sales WHERE shop BETWEEN {0} AND {0} + 9 OR id < 900",
]
WRITES = [
    "UPDATE sales SET price = price + 1 WHERE shop = {}",
    "INSERT INTO sales SELECT id + 20000, shop, price, at FROM sales WHERE id = {}",
    "DELETE FROM sales WHERE id = {} * 97",
    "VACUUM sales",
]


def rows_by_kind(db):
    rows = Counter({kind: counters["rows"] for kind, counters in stats(db).items()})
    rows["window"] = int(db.value("SELECT deformjit_window_rows()"))
    rows["sorter"] -= rows["window"]
    return rows


def work(db, seed):
    """Returns how many answers it has compared."""
    rng, compared, deadline = Random(seed), 0, time.monotonic() + SECONDS
    # However busy the machine is, each query is answered on several connections.
    while time.monotonic() < deadline or compared < 3:
        if rng.random() < 0.3:
            error = db.attempt(rng.choice(WRITES).format(rng.randrange(200))).error
            assert not error or error.sqlstate in CANCELLED, error
            continue
        if rng.random() < 0.002:
            db.run("SELECT deformjit_clear_cache()")
        sql = QUERIES[(seed + compared) % len(QUERIES)].format(rng.randrange(200))
        db.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        db.run(f"SET LOCAL work_mem = {rng.choice((200, 4096))}")
        expected = db.run(sql).rows
        timeout = rng.choice((0, 0, rng.randint(1, 20)))
        actual = db.attempt(f"SET LOCAL jit = on; SET LOCAL statement_timeout = {timeout}; {sql}")
        if actual.error:
            assert actual.error.sqlstate in CANCELLED, (sql, actual.error)
        else:
            # Groups that spill may come in another order.
            arrange = sorted if sql.endswith("GROUP BY 1") else list
            assert arrange(actual.rows) == arrange(expected), sql
            compared += 1
        # The timeout may strike the rollback too.
        while db.in_transaction:
            db.attempt("ROLLBACK")
    return compared


with start_server() as server:
    server.connect().run(SCHEMA)
    for half in range(2):
        sessions = [server.connect() for _ in range(16)]
        # So that kernels take part even on a machine that is too busy to compile in time.
        with sessions[0].rolled_back(EAGER):
            sessions[0].run(QUERIES[0].format(0))
            assert any(staged_rows(sessions[0], JOIN.format(0), "Hash Join"))
            assert any(staged_rows(sessions[0], LOOK_UP.format(0), "Nested Loop"))
        with ThreadPoolExecutor(len(sessions)) as pool:
            compared = sum(pool.map(work, sessions, range(100 * half, 100 * half + 16)))
        rows = sum(map(rows_by_kind, sessions[1:]), Counter())
        print(f"{compared} answers compared; rows: {dict(rows)}")
        assert compared and all(rows[kind] for kind in ("aggregate", "join", "sorter", "window"))

        # This one is in mid-query, and perhaps compiling, when the server stops.
        sessions[0].send("SET jit = on; SELECT sum(a.price * b.id) FROM sales a, sales b")
        time.sleep(0.1)
        server.stop(immediate=True)
        server.start()
