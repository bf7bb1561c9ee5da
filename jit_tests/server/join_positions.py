# A hash join can be stopped, started again and cancelled at any row.
# RUN: %python %s

from harness import EAGER, attempt_with, check, compare, start_server
from joins import ALTERNATING, TABLES, check_everywhere, staged_rows
from plans import only

with start_server() as server:
    db = server.connect()
    db.run(TABLES)
    db.configure(only("hashjoin"))
    join = "FROM big a {} JOIN small b ON a.k = b.k"

    # Each rescan keeps the table or builds another. Some stop between a row's partners.
    for kind, varying in (("", "b.v = x"), ("", "a.v = x"), ("FULL", "a.id + b.id > x")):
        source = f"{join.format(kind)} AND {varying}"
        for inner in (
            f"(SELECT trail(a.id + b.id) {source})",
            f"ARRAY(SELECT a.id + b.id {source} LIMIT 7 + x)",
        ):
            check_everywhere(db, f"SELECT {inner} FROM generate_series(0, 4) x")

    moves = ("FORWARD 3", "FORWARD 100", "BACKWARD 7", "ABSOLUTE 2000", "FORWARD 1", "ALL")
    cursor = f"DECLARE c SCROLL CURSOR FOR SELECT a.id, b.s {join.format('LEFT')}"
    for count in (2, 3, 6):
        script = "; ".join([cursor, *(f"FETCH {move} c" for move in moves[:count])])
        check(db, script, "join")
        compare(db, script, ALTERNATING)

    check(db, f"SELECT a.id, b.id {join.format('')} FOR UPDATE", "join")
    update = "UPDATE big a SET s = a.s || b.s FROM small b WHERE a.k = b.k RETURNING a.id, a.s"
    check(db, update, "join")

    # One row's partners neither pile up their memory, nor keep a cancel waiting.
    db.run("""
        CREATE TABLE ones AS SELECT 1 AS k, i FROM generate_series(1, 3000) i;
        CREATE FUNCTION memory() RETURNS int8 VOLATILE LANGUAGE plpgsql
        AS 'BEGIN RETURN (SELECT sum(total_bytes) FROM pg_backend_memory_contexts); END';
        ANALYZE ones""")
    many = """SELECT sum(length(repeat(a.s, 5000 + b.i))),
                     max(CASE WHEN b.i = 1 THEN memory() END) < 30000000
              FROM (SELECT s || '!' AS s, id / 5000 AS k FROM big
                    WHERE id % 5 = 0 AND id < 5012 OFFSET 0) a
              JOIN (SELECT * FROM ones WHERE i % 1 = 0) b ON a.k = b.k"""
    assert check(db, many, "join").result.rows[0][1] == "t"
    assert staged_rows(db, many)[0] > 0

    # Nor do a few partners in each of several joins. The server joins the first rows, with one.
    db.run("CREATE TABLE few AS SELECT least(i, 9) AS k FROM generate_series(1, 900) i; ANALYZE")
    endless = "SELECT count(*) FROM few" + "".join(f" LEFT JOIN few {x} USING (k)" for x in "abcd")
    with db.rolled_back(EAGER):
        db.run("DELETE FROM few WHERE ctid > '(0,12)'")
        assert min(staged_rows(db, endless)) > 0
    result = attempt_with(db, {**EAGER, "statement_timeout": "1s"}, endless)
    assert "statement timeout" in str(result.error)
