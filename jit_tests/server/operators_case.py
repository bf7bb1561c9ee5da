# lower, upper, ILIKE and ~* under each provider of collations, also where I and i are no pair.
# RUN: %python %s

from computed import check_computed
from harness import check, compare
from locales import has_icu, new_database, server_with_turkish
from plans import expect_reason

ASCII = "@AZ[`az{IiKkSs %_"
# Some change in length, some become ASCII, and ICU maps some by their neighbours.
WIDE = "İıÉéßΣσςΑ\u212aſȺⱥ\u0307\u0300𐐀𐐨あ"
LATIN5 = "İıÉéßÿµ"
FORMS = [
    *("lower(v)", "upper(v)", "v ILIKE w", "v ILIKE '%i%'", "v NOT ILIKE 'I_%k'"),
    *("lower(v) LIKE '%a_%'", "lower(v) LIKE '%K%'", "upper(v) NOT LIKE '%I%S'"),
]
REGEXES = ["v ~* 'k'", "v !~* '^I'", "v ~* 's%$'", "v ~* 'az+'", "v ~* 'É'"]


def fill(db, letters):
    db.run(f"""
        SELECT setseed(0.5);
        CREATE FUNCTION word(size int, letters text) RETURNS text LANGUAGE sql AS $$
            SELECT coalesce(string_agg(substr(letters, 1 + floor(random() * length(letters))::int,
                                              1), ''), '')
            FROM generate_series(1, size) $$;
        CREATE TABLE words AS
        SELECT word(i % 26, letters) AS v, '%' || word(i % 3, letters) || '%' AS w, letters
        FROM unnest(ARRAY['{ASCII}', '{ASCII}{letters}']) letters, generate_series(1, 500) i;
        INSERT INTO words DEFAULT VALUES;
        CREATE TABLE ascii AS SELECT v, w FROM words WHERE letters = '{ASCII}';
        CREATE TABLE long AS
        SELECT repeat(c, n) AS v, '%' || c AS w
        FROM unnest(ARRAY['A', '{letters[0]}', '{letters[-6]}']) c,
             unnest(ARRAY[167, 168, 169, 251, 252, 253, 504, 505, 9000]) n""")


def check_collation(db, collation, computes=None):
    """`computes` names a table of which no row may be left to the server."""

    def collated(table):
        return f'(SELECT v COLLATE "{collation}" AS v, w FROM {table}) AS collated'

    outputs = ", ".join([*FORMS, "v ILIKE '%É%'"])
    for table in ("words", "long"):
        check(db, f"SELECT {outputs} FROM {collated(table)}", "project")
    check(db, f"SELECT {', '.join(REGEXES)}, v = w FROM {collated('words')}", "project")
    if computes:
        check_computed(db, collated(computes), FORMS)


with server_with_turkish() as server:
    utf8 = server.connect()
    latin5 = new_database(server, "latin5", "ENCODING 'LATIN5' LOCALE 'turkish.ISO-8859-9'")
    turkish = new_database(server, "turkish", "LOCALE 'turkish.UTF-8'")
    for db, letters, charset in (
        (utf8, WIDE, "UTF-8"),
        (turkish, WIDE, "UTF-8"),
        (latin5, LATIN5, "ISO-8859-9"),
    ):
        fill(db, letters)
        db.run(f"CREATE COLLATION turkish (LOCALE = 'turkish.{charset}')")
        assert db.value("SELECT lower('I' COLLATE turkish)") == "ı"
        for collation in ("default", "C", "turkish"):
            check_collation(db, collation, computes="words")
        if has_icu(db):
            check_collation(db, "und-x-icu", computes="ascii")
            check_collation(db, "tr-x-icu")
            check_collation(db, "lt-x-icu")
    check_computed(utf8, "words", REGEXES[:3])

    version = int(utf8.value("SHOW server_version_num"))
    if version >= 170000:
        check_collation(utf8, "pg_c_utf8", computes="words")
    if version >= 180000:
        check_collation(utf8, "pg_unicode_fast", computes="ascii")

    japanese = new_database(server, "japanese", "ENCODING 'EUC_JP' LOCALE 'C'")
    fill(japanese, "あい□ＡａΣ")
    check_collation(japanese, "default")

    if has_icu(utf8):
        icu = new_database(server, "icu", "LOCALE_PROVIDER icu ICU_LOCALE 'en' LOCALE 'C'")
        fill(icu, WIDE)
        check_collation(icu, "default", computes="ascii")

        # Servers differ in which of these they refuse.
        icu.run("""CREATE COLLATION blind
                   (PROVIDER = icu, LOCALE = 'und-u-ks-level1', DETERMINISTIC = off)""")
        for test in ("{} ILIKE '%a%'", "{} LIKE '_a%'", "{} ~ 'a'", "strpos({}, 'a') > 0"):
            query = f"SELECT * FROM words WHERE {test.format('v COLLATE blind')}"
            assert not compare(icu, query).stats["scan"]["rows"], query
        query = "SELECT * FROM words WHERE lower(v COLLATE blind) IS NULL"
        expect_reason(icu, query, "scan", "a call of lower")

    # Two columns that disagree on their collation have none.
    utf8.run('CREATE TABLE mixed AS SELECT v COLLATE "C" AS v, w COLLATE turkish AS w FROM words')
    check(utf8, "SELECT v || w ILIKE 'a' FROM mixed", "project", error="could not determine")
