# Text with a zero byte or half a character, which only a cast without a function can make, gives
# what the server gives.
# RUN: %python %s

from harness import compare, start_server

CALLS = ["length(s)", "substring(s, 5, 2)", "left(s, -2)", "right(s, 3)", "position('b' IN s)"]
CALLS += ["upper(s)", "(s ILIKE '%B_D')", "split_part(s, 'c', 2)"]

with start_server() as server:
    db = server.connect()
    db.run("CREATE CAST (bytea AS text) WITHOUT FUNCTION; CREATE TABLE t (s text)")
    for damage in (r"\000", r"\303", r"\303\000"):
        for before, after in [("a" * n, rest) for n in (0, 4, 9, 17) for rest in ("", "abcd" * 3)]:
            db.run(f"TRUNCATE t; INSERT INTO t SELECT '{before}{damage}{after}'::bytea::text")
            for call in CALLS:
                checked = compare(db, f"SELECT md5({call}::text), length(s || 'x') + 1 FROM t")
                assert checked.stats["project"]["rows"], call
