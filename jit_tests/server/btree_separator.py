# A leaf that splits between a descent's visits to its parent and to it has a new high key, which
# is compared as usual although its bytes are the separator's: (42, -inf) is not (42, 0).
# REQUIRES: extension-amcheck, extension-pageinspect
# RUN: %python %s

from btrees import WRITE, check_indexes, start_btree_server
from harness import stats, wait_until

# A comparison that can be made to wait holds a descent at the root.
SCHEMA = """
CREATE FUNCTION gated(a int4, b int4) RETURNS int4 LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('test.gated', true) = 'on' THEN
        PERFORM pg_advisory_xact_lock_shared(1);
    END IF;
    RETURN btint4cmp(a, b);
END $$;
CREATE OPERATOR CLASS gated FOR TYPE int4 USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >, FUNCTION 1 gated;
CREATE TABLE t (a int4, b int2);
INSERT INTO t SELECT 41, g FROM generate_series(1, 203) g;
INSERT INTO t SELECT 42, 2 * g FROM generate_series(-203, 100) g;
CREATE INDEX t_key ON t (a gated, b) WITH (fillfactor = 100);
"""


def pivot(db, block, item):
    """Its size, its bytes, and how many columns it has."""
    return db.run(f"""
        SELECT itemlen, data, (ctid::text::point)[1] FROM bt_page_items('t_key', {block})
        WHERE itemoffset = {item}""").rows[0]


def waits_for(db, session, event):
    sql = f"SELECT wait_event FROM pg_stat_activity WHERE pid = {session.pid}"
    wait_until(lambda: db.value(sql) == event, f"backend {session.pid} waits for {event}")


with start_btree_server() as server:
    db, descender, splitter = server.connect(), server.connect(), server.connect()
    db.run(SCHEMA)
    data = ("16", "2a 00 00 00 00 00 00 00")
    assert pivot(db, db.value("SELECT root FROM bt_metap('t_key')"), 2) == (*data, "2")

    db.run("SELECT pg_advisory_lock(1)")
    descender.configure({**WRITE, "test.gated": "on"})
    descender.send("INSERT INTO t VALUES (42, -5)")
    waits_for(db, descender, "advisory")
    # The first leaf is full. Its split cannot finish until the root is free.
    splitter.send("INSERT INTO t VALUES (41, 0)")
    waits_for(db, splitter, "BufferContent")
    db.run("SELECT pg_advisory_unlock(1)")
    assert not splitter.wait().error and not descender.wait().error

    assert pivot(db, 1, 1) == (*data, "1")
    counted = stats(descender)["btree"]
    assert (counted["rows"], counted["handed_back"]) == (1, 0), counted
    assert db.value("SELECT count(*) FROM t WHERE a = 42 AND b = -5") == "1"
    check_indexes(db)
