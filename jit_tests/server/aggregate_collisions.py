# Finding a group that later ones have pushed far from its bucket grows the server's table.
# RUN: %python %s

from harness import GOVERNED, check, start_server
from plans import only

BUCKETS = 64


def home(value_hash):
    """The bucket of a single key, by MurmurHash3's last step."""
    h = int(value_hash) % 2**32
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        h = (h ^ h >> shift) * factor % 2**32
    return h % BUCKETS


with start_server() as server:
    db = server.connect()
    db.configure(only("hashagg"))
    for name, function, respelled in (("int4", "hashint4", ""), ("numeric", "hash_numeric", ".0")):
        hashes = db.run(f"SELECT k, {function}(k::{name}) FROM generate_series(1, 6000) k").rows
        run, before, others = (
            [key for key, value_hash in hashes if home(value_hash) == bucket][:count]
            for bucket, count in ((2, 26), (1, 2), (40, 10))
        )
        # The second key of the bucket before the run pushes its last one too far.
        last = run[-1] + respelled
        orders = []
        for keys in (
            [*run, *before, *others],
            [*run, before[0], last, last, before[1], *others, run[-2]],
            [*run, *before, last, *others],
            [*run, last, *before, *others, last],
        ):
            # The scan's first rows let the governor start the kernel.
            rows = ", ".join([keys[0]] * 140 + keys)
            db.run(f"CREATE TABLE t AS SELECT unnest('{{{rows}}}'::{name}[]) AS k; ANALYZE t")
            orders.append(check(db, "SELECT k FROM t GROUP BY k", "aggregate").result.rows)
            check(db, "SELECT k FROM t GROUP BY k", "aggregate", settings=GOVERNED)
            db.run("DROP TABLE t")
        assert orders[0] == orders[1] != orders[2] == orders[3]
