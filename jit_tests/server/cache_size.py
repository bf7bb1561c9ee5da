# The cache on disk keeps to deformjit.cache_size by dropping what was used longest ago.
# RUN: %python %s

from harness import check, start_server, wait_until
from processes import images
from sample import QUERY, create_sample, shape

with start_server({"deformjit.cache_size": "16kB"}) as server:
    create_sample(server.connect())
    for number in range(1, 8):
        with server.connect() as db:
            check(db, shape(number), "scan")
            assert check(db, QUERY, "scan").stats["scan"]["compiled"] == (number == 1)
        wait_until(lambda: not server.compilers(), "the cache is pruned")
        assert sum(-(-image.stat().st_size // 4096) for image in images(server)) <= 4
    assert check(server.connect(), shape(1), "scan").stats["scan"]["compiled"] == 1
