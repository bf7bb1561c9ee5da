# The files of bench/run --queries and --setup are read as psql reads them, or refused by name.
# RUN: rm -rf %t && mkdir %t && chmod 700 %t && cd %t
# RUN: env PYTHONPATH=%project/tools:%project/bench %python %s %build %pg_config

import gzip
import os
import sys
from pathlib import Path

from pgsandbox import Installation, Server
from sqlbench import BenchError
from sqlbench.engines import WARM
from sqlbench.measure import measure
from sqlbench.own import read_queries
from sqlbench.queries import Query
from sqlbench.targets import Throwaway
from sqlbench.workloads import from_script

build = Path(sys.argv[1])


def write(name, content):
    file = Path(name)
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def queries(content):
    return read_queries(write("q.sql", content), build / "queries-tools")


def reads(content, **expected):
    found = {query.name: query.sql for query in queries(content)}
    assert found == {name.removeprefix("q"): sql for name, sql in expected.items()}, found


def refuses(action, content, *complaints):
    try:
        action(content)
    except BenchError as error:
        assert all(complaint in str(error) for complaint in complaints), error
    else:
        raise AssertionError(f"accepted {content!r}")


# Where statements end.
reads("/* a /* b */ SELECT 0; */ SELECT 1;;", q1="SELECT 1")
reads(
    "SELECT 'é;' /* ; */, $a$;$a$ -- ;\n; SELECT 2 -- end",
    q1="SELECT 'é;' /* ; */, $a$;$a$",
    q2="SELECT 2",
)
reads("SELECT 1 \\g\nSELECT 2 \\gx\n", q1="SELECT 1", q2="SELECT 2")
for whole in (
    "CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2)",
    "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END",
    "SELECT 'a\n\\timing\n', E'\\';'",
):
    reads(f"{whole};SELECT 3", q1=whole, q2="SELECT 3")
refuses(queries, "SELECT 'é';\n\nSELECT 'a;\nSELECT 2;", "q.sql:3: unterminated quoted string")
refuses(queries, "SELECT 1;\n/* /* */\nSELECT 2;", "q.sql:2: unterminated /* comment")
refuses(queries, "-- nothing\n", "q.sql holds no query")

# Names.
reads("-- top\n--------\nSELECT 1;\n-- ----\nSELECT 2;", top="SELECT 1", q2="SELECT 2")
reads("SELECT 1; -- slow\nSELECT 2;", q1="SELECT 1", q2="SELECT 2")
reads("-- named\nSET work_mem = '1MB';\nSELECT 1;", named="SELECT 1")
clashing = queries("-- 2\nTABLE a; TABLE b;\n-- x-5\nTABLE c;\n-- x\nTABLE d;\n-- x\nTABLE e;")
assert [query.name for query in clashing] == ["2", "2-2", "x-5", "x", "x-5-5"], clashing

# What is timed.
for statement in ("SELECT 'put into temp now'", "WITH w AS (TABLE t) INSERT INTO temp TABLE w"):
    reads(f"SELECT 1 INTO TEMP x; {statement}", q1=statement)

# Meta-commands.
reads("\\timing on\n\\echo don't\n\\set ON_ERROR_STOP 1\nSELECT\\x\n1;", q1="SELECT\n1")
for command in ("\\set n 1", "\\c other", "\\gexec", "\\x \\\\ SELECT 2;", "\\encoding LATIN1"):
    refuses(queries, f"SELECT 1;\n{command}\n", f"q.sql:2: a file of queries cannot use {command}")
write("sub/one two.sql", "\\ir leaf.sql\n")
write("sub/leaf.sql", "-- leaf\nSELECT 1")
reads("\\i 'sub/one two.sql'\nSELECT 2;", leaf="SELECT 1", q2="SELECT 2")
refuses(queries, "\\i q.sql", "q.sql:1: q.sql includes itself")
refuses(queries, "\n\\ir gone.sql", "q.sql:2: there is no file gone.sql")
refuses(queries, "COPY t FROM stdin;\nit's\n\\.\n", "q.sql:1: COPY")
for statement in ("BEGIN", "commit", "SET LOCAL work_mem = 64"):
    refuses(queries, f"SELECT 1;\n{statement};", "q.sql:2: ", "transaction")

# Encodings and line ends.
reads("\\timing\rSELECT 1;\r-- b\rSELECT 2;\r", q1="SELECT 1", b="SELECT 2")
reads("\ufeff-- a\r\n\\timing\r\nSELECT 'x\r\ny\rz';\r\n", a="SELECT 'x\r\ny\rz'")
refuses(queries, "SELECT 1;\nSELECT 'é';".encode("latin-1"), "q.sql:2: this is not UTF-8")
for encoding in ("utf-16", "utf-16-le", "utf-16-be"):
    refuses(queries, "SELECT 1;".encode(encoding), "q.sql", "UTF-16")

with Server(Installation(sys.argv[2]), build) as server:
    target = Throwaway(server)

    def load(content):
        target.load(from_script("own", write("dump/setup.sql", content), []))

    def loaded(content):
        load(content)
        with target.connect() as db:
            return db.value("SELECT string_agg(s, ',') FROM t")

    def timed(content):
        return [m for query in queries(content) for m in measure(target, query, [WARM], 1)]

    table = "CREATE TABLE t (s text);\n"
    write("dump/rows.csv", "copied\n")
    write("dump/part.sql", "INSERT INTO t VALUES ('included');")
    beside = "\\copy t FROM rows.csv csv\n\\i part.sql\n\\ir part.sql\n"
    assert loaded(table + beside) == "copied,included,included"
    assert loaded(f"\ufeff{table}INSERT INTO t VALUES ('a\r\nb');\r\n") == "a\r\nb"
    for declaration in ("SET client_encoding = 'LATIN1';", "\\encoding LATIN1"):
        dump = f"{declaration}\n{table}COPY t FROM stdin;\né\n\\.\nSELECT 'é';\n"
        assert loaded(dump.encode("latin-1")) == "é"
    refuses(load, f"{table}SELECT 'é';".encode("latin-1"), "setup.sql:2:", "invalid byte sequence")
    refuses(load, table.encode("utf-16"), "setup.sql is in UTF-16")
    refuses(load, gzip.compress(table.encode()), "setup.sql", "unpack")
    refuses(load, b"PGDMP\1\16\0", "setup.sql", "pg_restore")
    refuses(load, "\\connect postgres\n", "setup.sql", "connects to another database")

    reader, writer = os.pipe()
    os.write(writer, f"{table}INSERT INTO t VALUES ('piped');".encode())
    os.close(writer)
    target.load(from_script("own", Path(f"/dev/fd/{reader}"), []))
    assert target.connect().value("TABLE t") == "piped"

    # Each query divides by zero unless it reads the table that psql would read.
    load(
        "CREATE TABLE t AS SELECT 1 AS a; CREATE SCHEMA s;"
        "CREATE TABLE s.t AS SELECT 2 AS a FROM generate_series(1, 2000);"
    )
    expect = "SELECT 1 / (max(a) = {})::int FROM t;\n".format
    found = timed(
        f"{expect(1)}SET search_path = s;\n{expect(2)}RESET search_path;\n{expect(1)}"
        f"SELECT pg_catalog.set_config('search_path', 's', false);\n{expect(2)}"
        f"CREATE TEMP TABLE t AS SELECT 3 AS a;\nPREPARE p AS {expect(3)}EXECUTE p;"
    )
    assert [(m.query, m.answer) for m in found] == [(str(n), "same") for n in range(1, 6)], found
    assert sum(found[1].kernels.values()) >= 500, "the counters are outside the search_path"
    refuses(timed, "\nSET nonsense = 1;\nSELECT 1;", "q.sql:2:", "unrecognized configuration")
    refuses(timed, "SET client_encoding = LATIN1; SELECT 1;", "q.sql:1:", "client_encoding = UTF8")

    # A prepared query is executed as often as it says: two engines, each warmed up and timed.
    target.connect().run("CREATE SEQUENCE calls")
    counted = "SELECT nextval('calls') * (SELECT count(*) FROM pg_prepared_statements) > 0 AS ok"
    counted = f"SELECT 1 / ok::int FROM ({counted}) q"
    measure(target, Query("", "", counted, executions=7), [WARM], 1)
    assert target.connect().value("SELECT last_value FROM calls") == str(2 * 2 * 7)
