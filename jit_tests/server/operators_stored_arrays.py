# = ANY and <> ALL search a column's array in the kernel, in every form that it is stored in.
# RUN: %python %s

from harness import check, start_server
from plans import expect_reason

# The last of each is in no array but the long ones.
VALUES = {
    "bool": ["t", "f"],
    '"char"': ["a", "\\377", "", "b"],
    "int2": ["0", "-1", "32767", "-32768"],
    "int4": ["0", "-1", "65535", "-2147483648"],
    "int8": ["0", "-1", "4294967295", "4294967296"],
    "oid": ["0", "4294967295", "2147483648", "7"],
    "date": ["2000-01-01", "infinity", "1999-12-31", "2001-01-01"],
    "mood": ["sad", "calm", "glad"],
    "uuid": ["0" * 32, "f" * 32, "0" * 31 + "1", "1" + "0" * 31],
    "text": ["", "a", "abcde", "é" * 100, "a "],
    "varchar": ["", "a", "abcde", "a "],
    "bpchar": ["", "a  ", "abcde", " a", "a"],
    "bytea": ["", "\\x00", "\\x0000", "\\xff"],
}
TESTS = ("x = ANY (items)", "x <> ALL (items)")


def create(db, name, values):
    first, second = (f"'{value}'::{name}" for value in (values[0], values[-1]))
    some = "ARRAY[" + ", ".join(f"'{value}'" for value in values[:-1]) + f"]::{name}[]"
    arrays = [
        "NULL",
        "'{}'",
        "'{NULL}'",
        some,
        f"NULL::{name} || {some}",
        f"ARRAY[{some}, {some}]",
        f"ARRAY[ARRAY[{some} || NULL::{name}]]",
        f"array_fill({first}, ARRAY[2], ARRAY[-5])",
        *(f"array_fill({first}, ARRAY[{n}]) || {second}" for n in (15, 16, 17, 40, 30000)),
        f"array_fill(NULL::{name}, ARRAY[70]) || {second}",
    ]
    wanted = ", ".join(f"('{value}')" for value in values)
    db.run(f"""
        DROP TABLE IF EXISTS t, wanted, arrays;
        CREATE TABLE wanted (x {name});
        INSERT INTO wanted VALUES {wanted}, (NULL);
        CREATE TABLE arrays (id serial, items {name}[]);
        INSERT INTO arrays (items) VALUES {", ".join(f"({array})" for array in arrays)};
        CREATE TABLE t AS SELECT id, x, items, 'NaN'::numeric AS n FROM wanted, arrays""")
    return first


with start_server() as server:
    db = server.connect()
    db.run("""
        CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad');
        CREATE FUNCTION seen(anyelement) RETURNS anyelement LANGUAGE plpgsql
            AS $$BEGIN RAISE NOTICE '%', left($1::text, 20); RETURN $1; END$$""")
    for name, values in VALUES.items():
        constant = create(db, name, values)
        # A rare case has the whole of the third computed on the server's side.
        rescued = f"CASE WHEN n + 1 > 0 THEN {TESTS[1]} END"
        check(db, f"SELECT {', '.join(TESTS)}, {rescued} FROM t", "project")
        # A page scan makes no calls.
        query = f"SELECT id, x FROM t WHERE {TESTS[0]} OR {constant} <> ALL (items)"
        check(db, query, "scan", absent=["qual"])

    create(db, "int4", VALUES["int4"])
    mixed = "(x::int8 + 4294967296) = ANY (items), (x % 9)::int2 = ANY (items)"
    check(db, f"SELECT {mixed}, x = ANY (ARRAY(SELECT -1::int2)) FROM t", "project")
    check(db, "SELECT seen(x) / 2 = ANY (seen(items)), x = ANY (NULL) FROM t", "project")
    check(db, "SELECT x - 1 = ANY (seen(items)) FROM t", "project", error="out of range")

    # Other comparisons are the server's.
    check(db, "SELECT x / 2 < ANY (items), x::float8 = ANY (items::float8[]) FROM t", "project")
    expect_reason(db, "SELECT id FROM t WHERE x = ALL (items)", "scan", "ANY or ALL")
