# A base backup leaves the cache out, a hot standby fills its own, and pg_checksums passes.
# RUN: %python %s

from harness import check, start_server, wait_until
from processes import images
from sample import QUERY, create_sample

SUM = "SELECT count(*), sum(d) FROM sample WHERE a < 20"

with start_server() as primary:
    writer = primary.connect()
    create_sample(writer)
    check(writer, QUERY, "scan")
    assert images(primary)

    with start_server(primary=primary) as standby:
        assert not standby.cache.exists()
        reader = standby.connect()
        assert reader.value("SELECT pg_is_in_recovery()") == "t"
        assert check(reader, QUERY, "scan").stats["scan"]["compiled"] == 1
        assert "define " in reader.value(f"SELECT max(ir) FROM deformjit_explain('{QUERY}')")

        # The same session follows a change of the table's layout.
        writer.run("ALTER TABLE sample DROP b, ADD e int DEFAULT 1; DELETE FROM sample WHERE a < 9")
        wait_until(lambda: reader.run(SUM) == writer.run(SUM), "the standby has caught up")
        assert check(reader, f"{SUM} AND e = 1", "aggregate").result == writer.run(SUM)

    primary.stop()
    assert "Bad checksums:  0" in primary.run("pg_checksums", "--check", primary.data).stdout
    primary.start()
    primary.stop(immediate=True)
    primary.start()
    assert check(primary.connect(), QUERY, "scan").stats["scan"]["cache_hits"] == 1
