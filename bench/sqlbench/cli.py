"""Puts a benchmark run together."""

import shlex
import signal
import sys
from argparse import Namespace
from dataclasses import replace

from pgsandbox import Installation, QueryError, SandboxError, Server

from . import BenchError, chart, options, progress
from .engines import DEFORMJIT, Engine
from .machine import describe_machine
from .measure import measure
from .own import read_queries
from .report import (
    Report,
    format_milliseconds,
    format_speedup,
    read_reports,
)
from .targets import SERVER_SETTINGS, Target, Throwaway, UserDatabase
from .workloads import WORKLOADS, Size, Workload, from_script

_REPORTED_SETTINGS = ("shared_buffers", "work_mem", "max_parallel_workers_per_gather")


def main() -> int:
    arguments = options.parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if arguments.report:
            return _publish(read_reports(arguments.report), arguments)
        return _run(arguments)
    except (BenchError, SandboxError, OSError, UnicodeError) as error:
        progress(f"bench/run: {error}")
        return 1
    except KeyboardInterrupt:
        return 130


def _run(arguments: Namespace) -> int:
    workloads = _choose_workloads(arguments)
    if arguments.list:
        _list(workloads)
        return 0
    installation = Installation(arguments.pg_config)
    if arguments.database is not None:
        own = UserDatabase(arguments.database, installation.libdir, arguments.set)
        return _benchmark(own, workloads, arguments)
    with _start_server(installation, arguments) as server:
        target = Throwaway(server)
        if not (arguments.load_only or arguments.serve):
            return _benchmark(target, workloads, arguments)
        for workload in workloads:
            target.load(workload)
            if arguments.serve:
                conninfo = f"{server.conninfo(workload.database)} options='-c jit=on'"
                print(f'{installation.bindir}/psql "{conninfo}"', flush=True)
        if arguments.serve:
            progress(f"postmaster {server.pid} logs to {server.log_file}; Ctrl-C stops it")
            signal.pause()
        return 0


def _list(workloads: list[Workload]) -> None:
    for workload in workloads:
        shown = 0
        for query in workload.queries:
            for statement in query.session[shown:]:
                print(f"{statement.sql};")
            shown = len(query.session)
            print(f"-- {query.label}")
            print(f"{query.sql or '-- pgbench ' + shlex.join(query.pgbench)};")


def _start_server(installation: Installation, arguments: Namespace) -> Server:
    engines = arguments.default_engines + arguments.engines
    ours = any(engine.provider == DEFORMJIT for engine in engines)
    data = arguments.data / f"pg{installation.major}" if arguments.data else None
    settings = {**SERVER_SETTINGS, **arguments.set}
    return Server(installation, arguments.build if ours else None, settings, data=data)


def _choose_workloads(arguments: Namespace) -> list[Workload]:
    tools = arguments.build / "tpch-tools"
    size = Size(
        arguments.rows,
        arguments.scale,
        arguments.seconds,
        arguments.quick,
        tools,
        arguments.pg_config,
    )
    workloads = [WORKLOADS[name](size) for name in arguments.workloads]
    if arguments.queries:
        queries = read_queries(arguments.queries, arguments.build / "queries-tools")
        if arguments.setup:
            workloads.append(from_script("own", arguments.setup, queries))
        else:
            workloads.append(Workload("", lambda *_: None, queries))
    workloads = [
        replace(workload, queries=chosen)
        for workload in workloads
        if (chosen := [query for query in workload.queries if arguments.only.search(query.label)])
    ]
    if not workloads:
        raise BenchError(f"no query matches {arguments.only.pattern!r}; --list shows them")
    return workloads


def _choose_engines(target: Target, arguments: Namespace) -> list[Engine]:
    engines = []
    for engine in arguments.default_engines + arguments.engines:
        adapted = target.adapt(engine)
        if isinstance(adapted, Engine):
            engines.append(adapted)
        elif engine in arguments.engines:
            raise BenchError(f"cannot run {engine.name}: {adapted}")
        else:
            progress(f"leaving out {engine.name}: {adapted}")
    if not engines:
        raise BenchError("there is no engine to compare with the interpreter")
    return engines


def _benchmark(target: Target, workloads: list[Workload], arguments: Namespace) -> int:
    engines = _choose_engines(target, arguments)
    # A server has one provider at a time; each is interleaved with its own interpreted runs.
    passes: dict[str, list[Engine]] = {}
    for engine in engines:
        passes.setdefault(str(engine.provider), []).append(engine)
    report = Report(_context(target, arguments))
    done, total = 0, len(passes) * sum(len(workload.queries) for workload in workloads)
    failed = False
    for workload in workloads:
        target.load(workload)
        for provider, group in passes.items():
            target.use_provider(provider)
            for query in workload.queries:
                done += 1
                try:
                    found = measure(target, query, group, arguments.runs)
                except QueryError as error:
                    origin = f"\n  at: {query.origin}" if query.origin else ""
                    progress(f"[{done}/{total}] {query.label} failed: {error}{origin}")
                    if error.error.severity != "ERROR":
                        raise
                    failed = True
                    continue
                report.measurements += found
                interpreted = format_milliseconds(found[-1].interpreter_seconds)
                speedups = "  ".join(f"{m.engine} {format_speedup(m)}" for m in found)
                progress(f"[{done}/{total}] {query.label:<34} {interpreted:>8} ms  {speedups}")
    return _publish(report, arguments) or int(failed)


def _context(target: Target, arguments: Namespace) -> dict[str, str]:
    with target.connect() as db:
        shown = {name: db.value(f"SHOW {name}") for name in _REPORTED_SETTINGS} | arguments.set
        version = str(db.value("SHOW server_version")).split()[0]
    # A connection string may hold a password.
    hidden = arguments.database or "\0"
    context = {
        "command": shlex.join(["bench/run", *(a.replace(hidden, "...") for a in sys.argv[1:])]),
        "server": f"PostgreSQL {version}",
        "machine": describe_machine(),
        "jit_above_cost": str(shown.pop("jit_above_cost")),
        "settings": ", ".join(f"{name}={value}" for name, value in shown.items()),
        "timed runs": str(arguments.runs),
    }
    if arguments.workloads:
        context["data"] = f"{arguments.rows} rows"
    if "tpch" in arguments.workloads:
        context["data"] += f", TPC-H scale factor {arguments.scale:g}"
    return context


def _publish(report: Report, arguments: Namespace) -> int:
    if not report.measurements:
        raise BenchError("nothing was measured")
    table = report.table()
    print(table)
    arguments.output.mkdir(parents=True, exist_ok=True)
    report.write_json(arguments.output / "results.json")
    (arguments.output / "results.md").write_text(table)
    (arguments.output / "results.svg").write_text(chart.draw(report), encoding="utf-8")
    progress(f"wrote results.json, results.md and results.svg in {arguments.output}")
    wrong = [m for m in report.measurements if m.answer == "different"]
    for m in wrong:
        progress(f"{m.section}/{m.query}: the answer of {m.engine} is not the interpreter's")
    return int(bool(wrong))
