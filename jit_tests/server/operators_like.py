# LIKE matches as the interpreter does, also where bytes of one character can look like another.
# RUN: %python %s

from harness import check, start_server
from plans import expect_reason

PATTERNS = [
    *("", "%", "%%", "ab", "ab%", "%ab", "%ab%", "%%ab%%", "a%b", "%a%b%", "a%a%a", "%aab"),
    *("a_", r"a\%", r"\a%", r"%\\", r"%\_%", "ab %", "%あ", "あ%", "%あ%", "%い%あ"),
]
# In EUC_JP, い is A4 A4 and あ is A4 A2, so あ also appears across the two characters of い□.
WORDS = ["", "a", "ab", "ab ", "aab", "aaa", "ba", "a%", "a_b", "b\\", "あ", "い□", "いあ", "い□あ"]

with start_server() as server:
    admin = server.connect()
    admin.run("CREATE DATABASE japanese TEMPLATE template0 ENCODING 'EUC_JP' LOCALE 'C'")
    japanese = server.connect("japanese")
    japanese.run("CREATE EXTENSION deformjit")

    for db in (admin, japanese):
        db.run(f"""
            CREATE TABLE t AS SELECT v, v::char(70) AS padded FROM (
                SELECT concat(left_part, word, right_part) AS v
                FROM unnest(ARRAY{WORDS!r}) AS word,
                     unnest(ARRAY['', 'a', repeat('x', 31)]) AS left_part,
                     unnest(ARRAY['', 'b', repeat('x', 33)]) AS right_part) AS words;
            INSERT INTO t DEFAULT VALUES""")
        forms = ("v LIKE '{}'", "padded NOT LIKE '{}'")
        tests = ", ".join(form.format(pattern) for form in forms for pattern in PATTERNS)
        check(db, f"SELECT {tests} FROM t", "project")
        check(db, "SELECT * FROM t WHERE v LIKE 'あ%'", "scan", absent=["qual"])
        kind = "scan" if db is admin else "qual"
        check(db, r"SELECT * FROM t WHERE v LIKE 'a\'", kind, error="must not end with escape")

    inside = "SELECT * FROM t WHERE v LIKE '%あ%'"
    check(admin, inside, "scan", absent=["qual"])
    assert "い□" not in [v for v, _ in check(japanese, inside, "qual").result.rows]
    expect_reason(japanese, inside, "scan", "a call of textlike")

    # Compressed and external values are detoasted.
    admin.run("INSERT INTO t VALUES (repeat('あ', 5000)), (repeat('あ', 500000))")
    check(admin, inside, "scan")
