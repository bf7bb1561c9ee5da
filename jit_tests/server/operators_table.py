# Each entry of the provider's operator table gives the interpreter's values and errors on the
# edge values of its types. The entries are read from the tables, so a new one is tested at once.
# RUN: %python %s %project/pg_integration/lower/functions %pg_config

import re
import subprocess
import sys
from pathlib import Path

from computed import rare_cases
from edges import edge_values
from harness import EAGER, attempt_with, start_server, stats, stats_since
from plans import only

# These need a constant or a type of their own, and have other tests.
ELSEWHERE = re.compile(r"like|interval|time_zone|^ENUM_")
# So do these, or half of their edge values are rare cases.
TIME_AND_NUMBERS = re.compile(
    r"date_trunc|date_bin|extract|time_cast|difference|INTERVAL|_NUMERIC_INT4"
)
TEXT_AND_JSONB = re.compile(r"jsonb|regex|substring|split")
BATCH = 60


def table_entries(folder, pg_config):
    """The OIDs of the functions in the tables."""
    rows = "".join(table.read_text() for table in sorted(Path(folder).glob("*.def")))
    headers = subprocess.check_output([pg_config, "--includedir-server"], text=True).strip()
    oids = dict(re.findall(r"#define (F_\w+) (\d+)", Path(headers, "utils/fmgroids.h").read_text()))
    entries = re.findall(r"^DJ_FUNCTION\((\w+), (\w+)", rows, re.MULTILINE)
    entries = [entry for entry in entries if not TIME_AND_NUMBERS.search("".join(entry))]
    entries = [entry for entry in entries if not TEXT_AND_JSONB.search(entry[1])]
    return [oids["F_" + name] for name, emitter in entries if not ELSEWHERE.search(name + emitter)]


class Function:
    """Its operands are in columns such as a_int4 and b_int8, and its result in r_int8."""

    def __init__(self, oid, name, result, arguments):
        self.oid, self.result, self.types = oid, result, arguments.split()
        self.columns = [f"{side}_{kind}" for side, kind in zip("ab", self.types, strict=False)]
        self.call = f'pg_catalog."{name}"({", ".join(self.columns)})'


def describe(db, oids):
    rows = db.run(f"""
        SELECT p.oid, proname, r.typname,
               (SELECT string_agg(typname, ' ' ORDER BY n)
                FROM unnest(proargtypes) WITH ORDINALITY AS a(type, n)
                JOIN pg_type ON pg_type.oid = type)
        FROM unnest(ARRAY[{",".join(oids)}]) WITH ORDINALITY AS entry(oid, n)
        JOIN pg_proc AS p USING (oid) JOIN pg_type AS r ON r.oid = prorettype ORDER BY n""").rows
    return [Function(*row) for row in rows]


def create_cases(db, functions):
    """Fills "good" with each combination of operands and the interpreter's result, and "bad"."""
    names = {c for f in functions for c in (*f.columns, f"r_{f.result}")}
    collations = {"text": 'COLLATE "C"', "bpchar": 'COLLATE "C"'}
    columns = ", ".join(f'{c} "{c[2:]}" {collations.get(c[2:], "")}' for c in sorted(names))
    db.run(f"""
        DROP TABLE IF EXISTS good, bad;
        CREATE TABLE good (id serial, function int, {columns});
        CREATE TABLE bad (LIKE good INCLUDING DEFAULTS, error text)""")
    for f in functions:
        sources = ", ".join(map("{} AS {}".format, map(edge_values, f.types), f.columns))
        fields = ", ".join(f.columns)
        variables = "".join(f'{c} "{c[2:]}" {collations.get(c[2:], "")};' for c in f.columns)
        db.run(f"""DO $$ #variable_conflict use_column
            DECLARE {variables} BEGIN
              FOR {fields} IN SELECT * FROM {sources} LOOP BEGIN
                INSERT INTO good (function, {fields}, r_{f.result})
                VALUES ({f.oid}, {fields}, {f.call});
              EXCEPTION WHEN data_exception OR feature_not_supported THEN
                INSERT INTO bad (function, {fields}, error) VALUES ({f.oid}, {fields}, SQLERRM);
              END; END LOOP;
            END $$""")
    db.run("CREATE INDEX ON good (id); CREATE INDEX ON bad (id); ANALYZE good, bad")


def check_mostly_compiled(db, query, kind, rows):
    """Kernels may decline extreme numerics, and dates past the end of timestamps."""
    before, earlier = stats(db), rare_cases(db)
    assert attempt_with(db, EAGER, query).rows == rows, query
    counted = stats_since(db, before)[kind]
    rare = rare_cases(db) - earlier
    assert counted["handed_back"] + rare < counted["rows"] / 4, (query, counted, rare)


def check_batch(db, functions):
    create_cases(db, functions)
    outputs = ", ".join(f"CASE WHEN function = {f.oid} THEN {f.call} END" for f in functions)
    # One column holds the answer, and text tells -0 from 0, and 1.0 from 1.00.
    answer = f"SELECT concat(projected.*) FROM (SELECT {outputs} FROM good OFFSET 0) AS projected"
    check_mostly_compiled(db, answer, "project", db.run(answer).rows)

    with db.rolled_back({**EAGER, **only("indexscan"), "plan_cache_mode": "force_generic_plan"}):
        db.run(f"PREPARE failing AS SELECT {outputs} FROM bad WHERE id = $1")
        cases = db.run("SELECT id, error FROM bad").rows
        before = stats(db)
        db.run("SAVEPOINT s")
        for number, message in cases:
            error = db.attempt(f"ROLLBACK TO s; EXECUTE failing({number})").error
            assert error and error.text == message, (number, message, error)
        db.run("ROLLBACK TO s; DEALLOCATE failing")
        counted = stats_since(db, before)["project"]
        assert (counted["rows"], counted["handed_back"]) == (len(cases), 0), counted

    # A page scan makes no calls, so this also shows that the kernel computes each entry itself.
    arms = (f"WHEN {f.oid} THEN {f.call} IS DISTINCT FROM r_{f.result}" for f in functions)
    wrong = f"SELECT * FROM good WHERE CASE function {' '.join(arms)} END IS NOT FALSE"
    check_mostly_compiled(db, wrong, "scan", [])


with start_server({"log_min_error_statement": "panic"}) as server:
    db = server.connect()
    functions = describe(db, table_entries(*sys.argv[1:]))
    assert len(functions) > 250
    for first in range(0, len(functions), BATCH):
        check_batch(db, functions[first : first + BATCH])
