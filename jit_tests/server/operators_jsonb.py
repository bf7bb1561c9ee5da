# Fields of jsonb, read in place: every kind of value at every kind of place, and casts of them.
# RUN: %python %s

import json
from random import Random

from computed import check_computed, check_each_row, count_rare_cases
from harness import check, start_server
from locales import new_database

KEYS = ["a", "b", "", "0", "é", "long key 1", "long key 2"]
SCALARS = [None, True, False, 0, 1, 1.0, -2.5, 12345678.9, "", "a", "b", "1", "é", "long key 1"]
NUMBERS = [
    *("0", "-0.0", "1.50", "0.5", "-0.5", "2.4999", "10000", "0.0001", "0.00001000", "1e20"),
    *("32767.5", "-2147483648.4", "9223372036854775807", "9223372036854775807.5", "1e-24", "1e-25"),
    *(
        "16777217",
        "9007199254740993",
        "1e39",
        "1e-46",
        "1e-70",
        "1e309",
        "1e490",
        "1e500",
        "1e-500",
    ),
]
OTHERS = ['"1"', '"1.50"', '" 1"', '"1e2"', '"x"', '"true"', '"t"', "true", "null", "[1]", "{}"]
TYPES = ["int2", "int4", "int8", "float4", "float8", "numeric", "bool"]
random = Random(1)


def document(depth, most=4):
    roll = random.random()
    if depth == 0 or roll < 0.25:
        return random.choice(SCALARS)
    size = random.randint(0, most)
    if roll < 0.5:
        return [document(depth - 1, most) for _ in range(size)]
    return {key: document(depth - 1, most) for key in random.sample(KEYS, size)}


def part_of(value):
    if isinstance(value, dict):
        return {key: part_of(item) for key, item in value.items() if random.random() < 0.7}
    return value[1:] if isinstance(value, list) else value


def literal(value):
    return f"'{json.dumps(value, ensure_ascii=False)}'::jsonb"


# Every 32nd entry holds an offset instead of a length, and large objects are searched by halves.
LARGE = [{f"k{n}": n if n % 3 else "x" * (n % 5) for n in range(size)} for size in range(14, 72)]
LARGE += [list(large.values()) for large in LARGE]
PAIRS = [(document(3), document(2, 2)) for _ in range(700)] + [(d, d) for d in LARGE]
PLACES = [
    *("d", "d -> 'a'", "d -> 0", "d -> -1", "d -> 2", "d -> -2147483648", "d -> '' -> 'é'"),
    *("d -> 'long key 2'", "d -> 'a' -> 0 -> 0", "d #> '{}'", "d #> '{0,a}'", "d #> '{a,-1}'"),
    *("d #> '{\" 1\"}'", "d #> '{1x}'", "d #> '{4294967296}'", "d -> 'b' #> '{0}'", "d -> 33"),
    *("d -> -33", "d -> 'k0'", "d -> 'k9'", "d -> 'k31'", "d -> 'k64'", "d -> 'k70'"),
]
TESTS = [
    *("{} ? 'a'", "{} ?| ARRAY['k40', NULL, 'é']", "{} ?& ARRAY['a', NULL, 'b']", "{} ?& '{{}}'"),
    *("{} @> '1.00'", "{} @> '[]'", "{} @> '{{\"a\": {{}}}}'", "'[\"a\"]' <@ {}", "{} @> e"),
    *("{} <@ '[1, \"a\", null, [true]]'", "jsonb_typeof({})", "{}"),
]

with start_server() as server:
    utf8 = server.connect()
    latin1 = new_database(server, "latin1", "ENCODING 'LATIN1' LOCALE 'C'")
    for db in (utf8, latin1):
        rows = ", ".join(f"({literal(d)}, {literal(e)})" for d, e in PAIRS)
        db.run(f"""
            CREATE TABLE docs (d jsonb, e jsonb);
            ALTER TABLE docs ALTER d SET STORAGE PLAIN, ALTER e SET STORAGE PLAIN;
            INSERT INTO docs VALUES {rows};
            ALTER TABLE docs ALTER d SET STORAGE MAIN;
            -- Short ones now have a header of one byte, and are not aligned.
            INSERT INTO docs SELECT d::text::jsonb, e FROM docs WHERE pg_column_size(d) < 127;
            INSERT INTO docs VALUES (NULL, '1'), ('1', NULL)""")
        for place in PLACES if db is utf8 else PLACES[:8]:
            check_computed(db, "docs", [test.format(f"({place})") for test in TESTS])
            # The text of an array or an object is the server's to write.
            text = f"({place}) #>> '{{}}'"
            is_scalar = f"jsonb_typeof({place}) NOT IN ('array', 'object')"
            check_computed(db, "docs", [f"CASE WHEN {is_scalar} THEN {text} END"])

    db = utf8
    # A small constant object is taken apart. Most of these are in some document.
    objects = [part_of(d) for d, _ in PAIRS if isinstance(d, dict)]
    for value in [*objects[:150], *objects[-20:], {"a": {"b": []}, "b": 1.0}]:
        outputs = f"d @> {literal(value)}, {literal(value)} <@ (d -> 'a')"
        assert count_rare_cases(db, f"SELECT {outputs} FROM docs", "project") == 0

    fields = ["d ->> 'a'", "d ->> 0", "d ->> -1", "d #>> '{a,0}'", "d -> 'b' ->> 'a'"]
    check_computed(db, "docs", fields, rare=0.7)
    length = "CASE jsonb_typeof(d -> 'a') WHEN 'array' THEN jsonb_array_length(d -> 'a') END"
    check_computed(db, "docs", [length])
    # A key that varies, a path with a NULL, and a document that a call gives.
    called = "d -> (e ->> 0) ->> 'a', d #> '{a,NULL}', (d || e) -> 'a' ? 'b', d -> 'a' @> (e || d)"
    check(db, f"SELECT {called}, jsonb_pretty(d -> 'a'), d -> 'b' = e FROM docs", "project")

    values = [f'{{"a": {value}}}' for value in NUMBERS + OTHERS] + [
        "{}",
        '{"a": "%s"}' % ("x" * 600),
    ]
    db.run(f"CREATE TABLE odd AS SELECT unnest(ARRAY{values!r}::jsonb[]) AS d")
    casts = [f"(d {arrow} 'a')::{name}" for arrow in ("->", "->>") for name in TYPES]
    errors = check_each_row(db, "odd", [*casts, "d ->> 'a'", "d -> 'a'", "jsonb_array_length(d)"])
    assert "smallint out of range" in errors and len(errors) > 50, errors

    db.run("""
        SELECT setseed(0.5);
        CREATE TABLE events AS
        SELECT jsonb_build_object(
            'n', (random() * 60000 - 30000)::int, 'ok', random() < 0.5, 'kind', 'k' || i % 7,
            'x', round(((random() - 0.5) * 10 ^ (i % 13 - 6))::numeric, i % 12),
            's', CASE WHEN i % 9 > 0 THEN (i / 4.0)::numeric(8, 2)::text END) AS d
        FROM generate_series(1, 3000) i""")
    casts = [f"(d ->> 'n')::{name}" for name in TYPES[:6]] + ["(d ->> 'ok')::bool", "d ->> 'x'"]
    casts += [f"(d -> 'x')::{name}" for name in TYPES[1:6]] + ["(d -> 'ok')::bool"]
    casts += [f"(d ->> '{key}')::{name}" for key in ("x", "s", "absent") for name in TYPES[4:6]]
    check_computed(db, "events", casts)
    sums = "sum((d ->> 'x')::numeric), max((d ->> 's')::numeric(9, 1)), avg((d -> 'n')::int)"
    check(db, f"SELECT d ->> 'kind', d -> 'ok', {sums} FROM events GROUP BY 1, 2", "aggregate")

    # Compressed, out of line, and deeper than a helper goes.
    db.run("""
        CREATE TABLE big AS
        SELECT jsonb_build_object('a', jsonb_build_object('b', s), 'n', 1) AS d
        FROM (SELECT repeat('x', 9000)
              UNION ALL SELECT string_agg(md5(i::text), '') FROM generate_series(1, 900) i) AS t(s)
        UNION ALL SELECT (repeat('[', 40) || repeat(']', 40))::jsonb""")
    check(db, "SELECT d -> 'a' ->> 'b', d -> 'a', (d ->> 'n')::int, d @> d FROM big", "project")
    assert count_rare_cases(db, "SELECT * FROM big WHERE d @> d", "scan") == 1
