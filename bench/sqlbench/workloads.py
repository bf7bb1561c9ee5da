"""The built-in workloads: how each is loaded and which queries it times."""

import hashlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from pgsandbox import Installation, SandboxError, Server

from . import BENCH, BenchError, tpcds, tpch
from .queries import Query, built_in_queries
from .script import require_text

_STILL_IN = """DO $$ BEGIN IF pg_catalog.current_database() <> '{}' THEN
RAISE 'the script connects to another database; make the dump without --create'; END IF; END $$"""


@dataclass(frozen=True)
class Size:
    rows: int
    tpch_scale: float
    pgbench_seconds: int
    # Leaves out most members of the large families of queries.
    quick: bool
    # Where to install the tools that a workload needs.
    tools: Path
    pg_config: str


@dataclass(frozen=True)
class Workload:
    # Names the data, so that a kept data directory can hold several sizes.
    database: str
    load: Callable[[Server, str], None]
    queries: list[Query]


def from_script(name: str, script: Path, queries: list[Query], **variables: object) -> Workload:
    content = script.read_bytes()
    require_text(script, content[:1024])
    fingerprint = hashlib.sha256(str(variables).encode())
    fingerprint.update(content)
    options = [f"--variable={variable}={value}" for variable, value in variables.items()]
    # A pipe can be read only once.
    piped = content if script.is_fifo() else None

    def load(server: Server, database: str) -> None:
        file = script.resolve() if script.is_relative_to("/dev") else script
        if piped is not None:
            file = server.directory / "piped.sql"
            file.write_bytes(piped)
        try:
            server.psql_file(database, file, *options, f"--command={_STILL_IN.format(database)}")
        except SandboxError as error:
            raise BenchError(f"cannot load {script}: {error}") from None

    return Workload(f"{name}_{fingerprint.hexdigest()[:8]}", load, queries)


def _built_in(name: str, queries: list[Query], **variables: object) -> Workload:
    return from_script(name, BENCH / "workloads" / f"{name}.sql", queries, **variables)


def _unsent(query: Query, size: Size) -> Query:
    """Times a query without sending its rows; a checksum stands in for them."""
    checksum = f"SELECT count(*), sum(hashtext(q::text)) FROM ({query.sql} OFFSET 0) q"
    return replace(query, sql=f"{query.sql} OFFSET {size.rows}", check=checksum)


def _deform(size: Size) -> Workload:
    extras = [0, 40] if size.quick else [0, 10, 20, 30, 40]
    queries = [
        Query("deform", f"{test}_{extra}", f"SELECT sum(a) FROM deform_{test}_{extra}")
        for test, extra in itertools.product(range(1, 9), extras)
    ]
    return _built_in("deform", queries, rows=size.rows, extras=f"{{{str(extras)[1:-1]}}}")


def _filter(size: Size) -> Workload:
    quals = {"first-none": "a = 0", "first-all": "a > 0", "last-none": "o = 0", "last-all": "o > 0"}
    queries = [
        Query("filter", name, f"SELECT * FROM filter WHERE {q}") for name, q in quals.items()
    ]
    queries.append(Query("filter-no-qual", "scan", "SELECT * FROM filter"))
    return _built_in("filter", [_unsent(query, size) for query in queries], rows=size.rows)


def _ragged(size: Size) -> Workload:
    quals, aggregates = built_in_queries("ragged-quals"), built_in_queries("ragged-aggregates")
    grouping = "SELECT id, count(*), sum(price), max(a) FROM ragged GROUP BY id"
    queries = [
        Query("ragged-sum", "sum", "SELECT sum(a) FROM ragged"),
        *(_unsent(query, size) for query in quals),
        *aggregates,
        _unsent(Query("ragged-groups", "group-per-row", grouping), size),
    ]
    return _built_in("ragged", queries, rows=size.rows)


def _groups(size: Size) -> Workload:
    queries = [_unsent(query, size) for query in built_in_queries("groups")]
    return _built_in("groups", queries, rows=size.rows)


def _calls(size: Size) -> Workload:
    """Each query is "none" with one call more, which leaves its rows and groups as they are."""
    calls = {
        "function": "size_of(shop)",
        "volatile": "random()",
        "subquery": "(SELECT size FROM shops WHERE shops.id = shop)",
        "hashed": "(shop IN (SELECT id FROM shops))::int",
    }
    select = (
        "SELECT region, count(*), sum(price * quantity), avg(discount), max(id){argument}"
        " FROM sales WHERE quantity > 0{qual} GROUP BY region{key}"
    )
    places = {"qual": " AND {} >= 0", "key": ", {} >= 0", "argument": ", count({})"}
    none = dict.fromkeys(places, "")
    queries = [Query("calls", "none", select.format_map(none))]
    for (name, call), (place, form) in itertools.product(calls.items(), places.items()):
        sql = select.format_map({**none, place: form.format(call)})
        queries.append(Query("calls", f"{name}-{place}", sql))
    hashing = {"enable_sort": "off"}
    return _built_in("calls", [replace(q, settings=hashing) for q in queries], rows=size.rows)


def _sorts(size: Size) -> Workload:
    queries = [_unsent(query, size) for query in built_in_queries("sorts")]
    return _built_in("sorts", queries, rows=size.rows)


def _merges(size: Size) -> Workload:
    merging = {"enable_hashjoin": "off", "enable_nestloop": "off"}
    queries = [replace(_unsent(q, size), settings=merging) for q in built_in_queries("merges")]
    return _built_in("merges", queries, rows=size.rows)


def _app(size: Size) -> Workload:
    # The data's days and months are UTC's.
    queries = [replace(query, settings={"timezone": "UTC"}) for query in built_in_queries("app")]
    return _built_in("app", queries, rows=size.rows)


def _slower(size: Size) -> Workload:
    # The script computes its statements, so even listing them takes a server.
    with Server(Installation(size.pg_config)) as server:
        server.psql_file("postgres", BENCH / "workloads" / "slower.sql", "--variable=list_only=on")
        rows = server.connect().run("SELECT name, times, statement FROM slower").rows
    queries = [
        Query("slower", str(name), str(sql), executions=int(str(times)))
        for name, times, sql in rows
    ]
    return _built_in("slower", queries)


def _numeric(size: Size) -> Workload:
    targets = {name: f"{name}(amount)" for name in ("max", "min", "sum", "avg", "variance")}
    targets["all"] = ", ".join(targets.values())
    quals = {"": "", "-where": " WHERE order_date > '2025-01-01'"}
    groupings = {"": "", "-group": " GROUP BY order_date"}
    queries = [
        Query(
            "numeric",
            f"{digits}-{target}{qual}{grouping}",
            f"SELECT {targets[target]} FROM numeric_{digits}{quals[qual]}{groupings[grouping]}",
        )
        for digits, target, qual, grouping in itertools.product(
            (9, 18, 38), targets, quals, groupings
        )
    ]
    return _built_in("numeric", queries[:: 7 if size.quick else 1], rows=size.rows)


def _unvacuumed(size: Size) -> Workload:
    texts = {
        "sum": "SELECT sum(quantity) FROM {}",
        "filter": "SELECT * FROM {} WHERE quantity = 0",
        "numeric": "SELECT sum(price * quantity) FROM {} WHERE day >= '2025-01-01'",
        "groups": "SELECT shop, count(*), avg(price) FROM {} GROUP BY shop",
        "bitmap": "SELECT sum(price) FROM {} WHERE shop < 5",
        "index": f"SELECT sum(price) FROM {{}} WHERE id < {size.rows // 10}",
    }
    queries = [
        Query(table, name, sql.format(table))
        for table in ("vacuumed", "unvacuumed")
        for name, sql in texts.items()
    ]
    return _built_in("unvacuumed", queries, rows=size.rows)


def _traps(_: Size) -> Workload:
    texts = {
        "partitions": "SELECT kind, count(*), sum(amount), max(note) FROM parted"
        " WHERE amount > 5 AND note LIKE 'n%' GROUP BY kind",
        "overestimated": "SELECT * FROM overestimated",
        "catalog": "SELECT count(*) FROM information_schema.columns c"
        " JOIN information_schema.tables t USING (table_schema, table_name)",
    }
    return _built_in("traps", [Query("traps", n, sql, fresh=True) for n, sql in texts.items()])


def _btree(size: Size) -> Workload:
    nested_loop = {f"enable_{node}": "off" for node in ("hashjoin", "mergejoin", "memoize")}
    queries = []
    for shape in ("int", "tenant", "prefix"):
        table = f"btree_{shape}"
        lookup = f"SELECT count(*) FROM {table}_probe NATURAL JOIN {table}"
        insert = f"INSERT INTO {table} SELECT * FROM {table}_probe"
        queries += [
            Query("btree", f"{shape}-lookup", lookup),
            Query("btree", f"{shape}-insert", insert, before=f"TRUNCATE {table}", check=lookup),
        ]
    ascending = f"INSERT INTO btree_int SELECT generate_series(1, {size.rows})"
    found = "SELECT count(*) FROM btree_int WHERE id > 0"
    queries.append(
        Query("btree", "int-ascending", ascending, before="TRUNCATE btree_int", check=found)
    )
    enabled = {"deformjit.btree": "write"}
    queries = [replace(q, settings=nested_loop, deformjit_settings=enabled) for q in queries]
    return _built_in("btree", queries, rows=size.rows)


def _tpch(size: Size) -> Workload:
    programs = tpch.install(size.tools)
    return Workload(
        f"tpch_{size.tpch_scale:g}".replace(".", "_"),
        lambda server, database: tpch.load(server, database, programs, size.tpch_scale),
        [Query("tpch", f"q{n:02}", sql) for n, sql in tpch.query_texts(programs)],
    )


def _tpcds(size: Size) -> Workload:
    programs = tpch.install(size.tools)
    queries = [Query("tpcds", f"q{n:02}", sql) for n, sql in tpcds.query_texts(programs)]
    return Workload(
        f"tpcds_{size.tpch_scale:g}".replace(".", "_"),
        lambda server, database: tpcds.load(server, database, programs, size.tpch_scale),
        queries[:: 9 if size.quick else 1],
    )


def _pgbench(size: Size) -> Workload:
    scale = max(1, size.rows // 100_000)

    def load(server: Server, database: str) -> None:
        server.run("pgbench", "--initialize", f"--scale={scale}", database)

    balanced = (
        "SELECT (SELECT sum(abalance) FROM pgbench_accounts)"
        " - (SELECT sum(bbalance) FROM pgbench_branches)"
    )
    queries = [
        Query(
            "pgbench",
            f"{script}-{protocol}",
            "",
            check=balanced,
            pgbench=("-b", script, "-M", protocol, "-T", str(size.pgbench_seconds)),
        )
        for script, protocol in itertools.product(
            ("select-only", "tpcb-like"), ("simple", "prepared")
        )
    ]
    return Workload(f"pgbench_{scale}", load, queries)


WORKLOADS: dict[str, Callable[[Size], Workload]] = {
    "deform": _deform,
    "filter": _filter,
    "ragged": _ragged,
    "groups": _groups,
    "sorts": _sorts,
    "merges": _merges,
    "numeric": _numeric,
    "calls": _calls,
    "unvacuumed": _unvacuumed,
    "app": _app,
    "slower": _slower,
    "traps": _traps,
    "btree": _btree,
    "tpch": _tpch,
    "tpcds": _tpcds,
    "pgbench": _pgbench,
}
