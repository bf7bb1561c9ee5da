# A page scan leaves its position exact: for cursors, CURRENT OF, system columns and rescans.
# RUN: %python %s

import random

from harness import EAGER, INTERPRETED, SWITCHING, check, start_server, stats, stats_since
from plans import expect_plan, only
from sample import create_sample

generator = random.Random(1)
MOVES = ["NEXT", "PRIOR", "FORWARD 30", "BACKWARD 31", "RELATIVE 0", "RELATIVE 200"] * 8
MOVES += ["FIRST", "LAST", "ABSOLUTE 300", "ALL", "BACKWARD ALL"] * 2
generator.shuffle(MOVES)

with start_server() as server:
    db = server.connect()
    create_sample(db)
    # Dead rows, and whole pages without a wanted or even a visible row.
    db.run("DELETE FROM sample WHERE a % 11 = 0 OR a BETWEEN 900 AND 1500")
    db.run("UPDATE sample SET b = 9 WHERE a BETWEEN 3000 AND 3500")

    def walk(query, settings):
        with db.rolled_back(settings):
            db.run(f"DECLARE c SCROLL CURSOR FOR {query}")
            seen = []
            for move in MOVES:
                seen.append(db.run(f"FETCH {move} FROM c").rows)
                if move in ("NEXT", "PRIOR") and seen[-1]:
                    seen.append(db.run("DELETE FROM sample WHERE CURRENT OF c RETURNING a").rows)
            return seen

    walks = {"scan": "SELECT * FROM sample WHERE b < 2", "project": "SELECT a + 1 FROM sample"}
    for kind, query in walks.items():
        for settings in (EAGER, SWITCHING):
            before = stats(db)
            assert walk(query, settings) == walk(query, INTERPRETED)
            assert stats_since(db, before)[kind]["rows"] > 0

    check(db, "SELECT ctid, xmin, tableoid, sample FROM sample WHERE b = 1", "scan")
    check(db, "SELECT a FROM sample WHERE b = 1 AND ctid::text LIKE '(3,%'", "scan")
    check(db, "DECLARE h CURSOR WITH HOLD FOR SELECT a FROM sample WHERE b = 1; FETCH 99 h", "scan")

    # Each rescan starts in mid-page, with another parameter.
    inner = "SELECT a FROM sample WHERE b = n % 7 AND a > n LIMIT 2"
    query = f"SELECT * FROM generate_series(1, 400, 13) AS n, LATERAL ({inner}) AS s"
    with db.rolled_back(only("nestloop")):
        expect_plan(db, query, "Nested Loop")
        check(db, query, "scan")

    # The row that would fail is on the same page as the last one that is wanted.
    check(db, "SELECT a FROM sample WHERE 100 / (20 - a) > 0 LIMIT 5", "scan")
