# Over partitions on two other servers, kernels run on the coordinator and on each shard.
# REQUIRES: extension-postgres_fdw
# RUN: %python %s

from harness import EAGER, check, start_server
from plans import expect_plan
from processes import images

COLUMNS = "(a int NOT NULL, k int, d numeric(9, 2), s text)"
QUERY = "SELECT k, count(*), sum(d), avg(a) FROM t WHERE a > 9 GROUP BY k ORDER BY k"

with start_server() as server, start_server(EAGER) as one, start_server(EAGER) as two:
    db = server.connect()
    db.run(f"""
        CREATE EXTENSION postgres_fdw; CREATE TABLE t {COLUMNS} PARTITION BY HASH (a);
        CREATE TABLE here PARTITION OF t FOR VALUES WITH (MODULUS 3, REMAINDER 0);
        CREATE TABLE whole {COLUMNS}""")
    for number, shard in enumerate((one, two), 1):
        shard.connect().run(f"CREATE TABLE part{number} {COLUMNS}")
        db.run(f"""
            CREATE SERVER s{number} FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host '{shard.directory}', dbname 'postgres', batch_size '500');
            CREATE USER MAPPING FOR postgres SERVER s{number};
            CREATE FOREIGN TABLE part{number} PARTITION OF t
                FOR VALUES WITH (MODULUS 3, REMAINDER {number}) SERVER s{number}""")
    db.run("""
        INSERT INTO whole SELECT a, nullif(a % 5, 0), a / 8.0, a FROM generate_series(1, 3000) AS a;
        INSERT INTO t TABLE whole""")
    # The shards compile under jit = off here too, so a local copy is the oracle.
    expected = db.run(QUERY.replace("FROM t", "FROM whole")).rows

    assert check(db, QUERY, "aggregate").result.rows == expected
    check(db, """SELECT a + k FROM t WHERE s < '2' COLLATE "C" ORDER BY a""", "qual", "project")
    db.run("""ALTER SERVER s1 OPTIONS (ADD async_capable 'on');
              ALTER SERVER s2 OPTIONS (ADD async_capable 'on')""")
    expect_plan(db, QUERY, "Async Foreign Scan")
    assert check(db, QUERY, "aggregate").result.rows == expected

    db.set("enable_partitionwise_aggregate", "on")
    pushed = "SELECT a, sum(d) FROM t GROUP BY a ORDER BY a"
    expect_plan(db, pushed, "Relations: Aggregate on")
    assert check(db, pushed, "aggregate").result == db.run(pushed.replace("FROM t", "FROM whole"))
    for shard in (one, two):
        kinds = b"".join(image.read_bytes() for image in images(shard))
        assert b"(sink (selection" in kinds and b"(sink (aggregate" in kinds
