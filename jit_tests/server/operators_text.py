# Lengths and parts of text, and casts from it, whatever the number of bytes in a character.
# RUN: %python %s

from computed import check_computed, check_each_row
from harness import check, start_server
from locales import new_database
from plans import expect_reason

PARTS = [
    *("length(v)", "octet_length(v)", "char_length(v::bpchar)", "left(v, n)", "right(v, n)"),
    *("substr(v, n)", "substring(v FROM n FOR abs(m))", "position(w IN v)", "trim(v)"),
    *("split_part(v, w, nullif(m, 0))", "ltrim(v)", "v || w", "right(left(v, 9) || w, n)"),
]
NUMBERS = [
    *("0", "-0", "007", "-32768", "32768", "2147483648", "9223372036854775807", "1.50", "-0.0"),
    *("-9223372036854775808", "9223372036854775808", "0.1", "16777217", "0." + "0" * 24 + "1"),
    *("9007199254740993", "1e3", "1e39", "1e-46", "1e-310", "1e999", "5.", ".5", "1.2.3", "+1"),
    *("", "-", " 1", "1 ", "1_000", "0x10", "NaN", "-inf", "t", "true", "f", "false", "TRUE", "no"),
]
TYPES = ["int2", "int4", "int8", "float4", "float8", "numeric", "numeric(4, 1)", "bool"]


def fill(db, letters):
    """Helpers read eight bytes at a time, so wide characters lie at every place."""
    db.run(f"""
        SELECT setseed(0.5);
        CREATE FUNCTION word(size int) RETURNS text LANGUAGE sql AS $$
            SELECT coalesce(string_agg(substr('aaaaaaaab  {letters}', 1 + floor(random()
                            * ({len(letters)} * (size % 2) + 11))::int, 1), ''), '')
            FROM generate_series(1, size) $$;
        CREATE TABLE words AS
        SELECT word(i % 27) AS v, word(i % 4) AS w, (random() * 50 - 22)::int AS n,
               (random() * 12 - 6)::int AS m
        FROM generate_series(1, 4000) i;
        INSERT INTO words VALUES (NULL, 'a', 1, 1), ('a', NULL, NULL, NULL)""")


with start_server() as server:
    utf8 = server.connect()
    latin1 = new_database(server, "latin1", "ENCODING 'LATIN1' LOCALE 'C'")
    for db, letters in ((utf8, "éあ😀"), (latin1, "éÿ©")):
        fill(db, letters)
        check_computed(db, "words", PARTS)
        db.run("""
            CREATE TABLE ends AS
            SELECT * FROM unnest(ARRAY['', 'aéa', repeat('éa', 200), repeat('éa', 5000)]) v,
                unnest(ARRAY[-2147483648, -2147483647, -1, 0, 1, 2, 2147483647]) k,
                unnest(ARRAY[-2147483648, -1, 0, 2, 2147483647]) m""")
        forms = ["substr(v, k, m)", "substr(v, k)", "left(v, k)", "right(v, k)", "length(v)"]
        errors = check_each_row(db, "ends", [*forms, "split_part(v, 'a', k)", "v || v"])
        assert len(errors) == 2, errors

    # Parts of text as keys, in lists, and as the operands of calls.
    grouped = "SELECT left(v, 2) || w, sum(length(v)) FROM words GROUP BY 1"
    check(utf8, grouped, "aggregate")
    check(utf8, "SELECT v FROM words WHERE substr(v, 2, 2) IN ('ab', 'aé', '')", "scan")
    check(utf8, "SELECT md5(left(v, n)), length(reverse(v)) FROM words", "project")

    # In EUC_JP, the bytes of あ also lie across the two characters of い□.
    japanese = new_database(server, "japanese", "ENCODING 'EUC_JP' LOCALE 'C'")
    fill(japanese, "あい□")
    check(japanese, f"SELECT {', '.join(PARTS)} FROM words", "project")
    expect_reason(japanese, "SELECT * FROM words WHERE strpos(v, 'あ') > 0", "scan", "strpos")

    utf8.run(f"CREATE TABLE spellings AS SELECT unnest(ARRAY{NUMBERS!r} || NULL::text) AS v")
    errors = check_each_row(utf8, "spellings", [f"v::{name}" for name in TYPES])
    assert "numeric field overflow" in errors and len(errors) > 50, errors
    utf8.run("""
        CREATE TABLE plain AS
        SELECT (random() * 60000 - 30000)::int::varchar AS whole, (random() < 0.5)::text AS truth,
               round(((random() - 0.5) * 10 ^ (i % 10))::numeric, i % 9)::text AS decimal,
               (random() * 10 ^ (i % 60 - 30))::text AS real
        FROM generate_series(1, 5000) i""")
    casts = [f"whole::{name}" for name in TYPES[:6]] + [f"decimal::{name}" for name in TYPES[3:6]]
    check_computed(utf8, "plain", [*casts, "real::float4", "real::float8", "truth::bool"])
