# Random LIKE patterns and regular expressions, valid or not, give the server's matches and errors.
# RUN: %python %s

from itertools import product
from random import Random

from computed import check_computed, count_rare_cases
from harness import check, compare, start_server
from locales import new_database

LITERALS = ["a", "b", "ab", "ba", "é", "A", r"\."]
SPECIAL = [
    *("^", "$", ".", "*", "+", "?", "|", "(", ")", "{0}", "{1,2}", "{", "}", "[", "]", "*?"),
    *("(a|b)", "(?:ab)", "(?=b)", "(?!a)", "(?<=a)", "(?#a)", "(?i)", "(?x)", "***=", "(.)\\1"),
    *("[ab]", "[^a]", "[]a]", "[|]", "[(]", r"[\]]", "[[:alpha:]]", "[[.a.]]", "[[:<:]]"),
    *(r"\w", r"\y", r"\A", r"\Z", r"\x61", r"\141", r"\u0061", r"\ca", "\\", "\\\\", " ", "%", "_"),
]
WORDS = ["".join(word) for size in range(5) for word in product("abé", repeat=size)]
WORDS += [
    "A",
    "AB",
    "aB.",
    "a.b",
    "ab\n",
    "\nab",
    "a%",
    "a_",
    "a\\",
    "a{",
    "a|b",
    "É",
    "x" * 20 + "ab",
]

random = Random(1)
REGEXES = {
    "".join(random.choice(random.choice((LITERALS, LITERALS, SPECIAL))) for _ in range(size))
    for size in 120 * (1, 2, 3, 3, 4, 5)
}
LIKES = {"".join(random.choices("aabé%%__\\", k=size)) for size in 60 * (1, 2, 3, 4, 5, 6)}


def load(db, name, values):
    items = ", ".join(f"($x${value}$x$)" for value in sorted(values))
    db.run(f"CREATE TABLE {name} (v text); INSERT INTO {name} VALUES {items}, (NULL)")


with start_server() as server:
    latin1 = new_database(server, "latin1", "ENCODING 'LATIN1' LOCALE 'C'")
    for db in (server.connect(), latin1):
        load(db, "words", WORDS)
        load(db, "regexes", REGEXES)
        load(db, "likes", LIKES)
        db.run("""
            CREATE FUNCTION matches(operator text, pattern text) RETURNS text LANGUAGE plpgsql AS $$
            DECLARE found text; BEGIN
              EXECUTE format('SELECT ARRAY(SELECT v FROM words WHERE v %s %L)', operator, pattern)
              INTO found;
              RETURN found;
            EXCEPTION WHEN data_exception THEN RETURN SQLERRM;
            END $$""")
        for table, operators in (("regexes", ("~", "!~*")), ("likes", ("LIKE", "NOT ILIKE"))):
            for operator in operators:
                tried = compare(db, f"SELECT v, matches('{operator}', v) FROM {table}")
                counted, patterns = tried.stats["scan"], len(tried.result.rows)
                assert counted["rows"] > patterns * len(WORDS) / 4, counted

        pairs = r"(SELECT w.v, l.v AS p FROM words w, likes l WHERE l.v !~ '\\$') AS pairs"
        db.run(f"CREATE TABLE pairs AS SELECT * FROM {pairs}")
        check_computed(db, "pairs", ["v LIKE p", "v::bpchar NOT ILIKE p"])
        check_computed(db, "words", ["v ~ 'ab'", r"v !~ '^a\.'", "v ~ 'é$'", "v ~ '^ab$'"])

        # Only the rows that have the literal are the server's.
        query = "SELECT * FROM words WHERE v ~ '^[ab]*(é|a)ba+$'"
        assert count_rare_cases(db, query, "scan") == sum("ba" in word for word in WORDS)
        check(db, "SELECT * FROM words WHERE v ~ 'absent('", absent=["scan"], error="not balanced")
