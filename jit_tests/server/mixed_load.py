# Sixteen connections write, vacuum and query with default settings, under cancels, cleared caches
# and an immediate restart. Each answer equals the interpreter's in the same snapshot.
# RUN: %python %s

import os
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

from harness import start_server, stats

SECONDS = 4 * int(os.environ.get("DEFORMJIT_STRESS", "1"))
CANCELLED = {"57014", "40P01"}
SCHEMA = """
CREATE TABLE shops AS SELECT i AS id, 'shop ' || i % 9 AS name FROM generate_series(0, 199) AS i;
CREATE TABLE sales AS
SELECT i AS id, i % 200 AS shop, (i % 997 / 4.0)::numeric(9, 2) AS price,
       timestamptz '2024-01-01' + i * interval '20 minutes' AS at FROM generate_series(1, 20000) i;
CREATE INDEX ON sales (id); CREATE INDEX ON sales (shop); ANALYZE"""
QUERIES = [
    "SELECT count(*), sum(price), count(DISTINCT shop) FROM sales WHERE price > {}",
    "SELECT date_trunc('week', at), sum(price) FROM sales WHERE id > {} GROUP BY 1 ORDER BY 1",
    "SELECT id / 2, max(price) FROM sales WHERE id > {} GROUP BY 1 ORDER BY 2, 1 LIMIT 50",
    "SELECT name, avg(price) FROM sales JOIN shops s ON s.id = shop AND price > {} GROUP BY 1",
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


def work(db, seed):
    """Returns how many answers it has compared."""
    rng, compared, deadline = Random(seed), 0, time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        if rng.random() < 0.3:
            error = db.attempt(rng.choice(WRITES).format(rng.randrange(200))).error
            assert not error or error.sqlstate in CANCELLED, error
            continue
        if rng.random() < 0.002:
            db.run("SELECT deformjit_clear_cache()")
        sql = rng.choice(QUERIES).format(rng.randrange(200))
        db.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        db.run(f"SET LOCAL work_mem = {rng.choice((200, 4096))}")
        expected = db.run(sql).rows
        timeout = rng.choice((0, 0, rng.randint(1, 20)))
        actual = db.attempt(f"SET LOCAL jit = on; SET LOCAL statement_timeout = {timeout}; {sql}")
        if actual.error:
            assert actual.error.sqlstate in CANCELLED, (sql, actual.error)
        else:
            assert sorted(actual.rows) == sorted(expected), sql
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
        with sessions[0].rolled_back({"jit": "on", "deformjit.compile": "eager"}):
            sessions[0].run(QUERIES[0].format(0))
        with ThreadPoolExecutor(len(sessions)) as pool:
            compared = sum(pool.map(work, sessions, range(100 * half, 100 * half + 16)))
        rows = sum(stats(db)["aggregate"]["rows"] for db in sessions[1:])
        print(f"{compared} answers compared; {rows} rows through aggregate kernels")
        assert compared and rows

        # This one is in mid-query, and perhaps compiling, when the server stops.
        sessions[0].send("SET jit = on; SELECT sum(a.price * b.id) FROM sales a, sales b")
        time.sleep(0.1)
        server.stop(immediate=True)
        server.start()
