"""The command line of bench/run."""

import argparse
import re
from pathlib import Path
from typing import Any

from pgsandbox import configured_pg_config, parse_setting

from . import BENCH
from .engines import DEFORMJIT, ENGINES, Engine, of_provider
from .workloads import WORKLOADS

_DESCRIPTION = """Times SQL workloads under the interpreter and JIT providers in interleaved runs,
checks that their answers agree, and writes results.json, results.md and results.svg."""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=_DESCRIPTION)
    add = parser.add_argument_group("what to run").add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help=f"{', '.join(WORKLOADS)} (default: all)")
    add("--only", type=_pattern, default="", metavar="REGEX", help="queries, as section/name")
    add("--list", action="store_true", help="print the chosen queries and stop")
    add("--quick", action="store_true", help="less data, fewer queries, runs and engines")
    add("--rows", type=count, help="rows per table (default: 1000000; quick: 200000)")
    add("--scale", type=_scale, help="TPC-H and TPC-DS scale factor (default: rows / 1000000)")
    add("--runs", type=count, help="timed runs of each query (default: 5; quick: 3)")
    add("--seconds", type=count, help="length of a pgbench run (default: 3; quick: 1)")

    add = parser.add_argument_group("what to compare with the interpreter").add_argument
    add(
        "--engines",
        type=_engines,
        metavar="A,B",
        help=f"of {', '.join(ENGINES)} (default: the first four; quick: not llvmjit-opt)",
    )
    repeatable: dict[str, Any] = {"action": "append", "default": []}
    add("--provider", metavar="NAME", help="also this installed JIT provider", **repeatable)
    add(
        "--variant",
        type=_variant,
        metavar="NAME:SETTING=VALUE,...",
        help="also warm deformjit with these settings",
        **repeatable,
    )
    add("--set", type=parse_setting, metavar="SETTING=VALUE", help="for every engine", **repeatable)
    add("--workers", type=int, metavar="N", help="parallel workers per query (default: 0)")

    add = parser.add_argument_group("your own queries").add_argument
    add("--queries", type=Path, metavar="FILE", help="statements, each ended by a semicolon")
    add("--setup", type=Path, metavar="FILE", help="psql script or dump for a throwaway server")
    add("--database", metavar="CONNINFO", help="or an existing database, which is only read")

    add = parser.add_argument_group("server and output").add_argument
    add("--build", type=Path, default=BENCH.parent / "build", metavar="DIR", help="default: build")
    add("--pg-config", metavar="PATH", help="default: the one that the build was configured with")
    add("--data", type=Path, metavar="DIR", help="keep the data here, and reuse it next time")
    add("--load-only", action="store_true", help="fill --data and stop")
    add("--serve", action="store_true", help="time nothing; keep the server up until Ctrl-C")
    add("--output", type=Path, metavar="DIR", help="default: results in the build directory")
    add("--report", type=Path, nargs="+", metavar="JSON", help="only merge and redraw results")

    options = parser.parse_intermixed_args()
    if problem := _problem(options):
        parser.error(problem)
    _fill_defaults(options)
    return options


def _problem(options: argparse.Namespace) -> str | None:
    if unknown := set(options.workloads) - set(WORKLOADS):
        return f"no workload {', '.join(sorted(unknown))}; choose from {', '.join(WORKLOADS)}"
    if bool(options.setup) + (options.database is not None) != bool(options.queries):
        return "--queries goes with either --setup or --database"
    if options.database is not None and (options.workloads or options.data or options.serve):
        return "workloads, --data and --serve need a throwaway server, not --database"
    if options.load_only and not options.data:
        return "--load-only needs --data"
    return None


def _fill_defaults(options: argparse.Namespace) -> None:
    quick = options.quick
    options.rows = options.rows or (200_000 if quick else 1_000_000)
    options.scale = options.scale or max(options.rows / 1_000_000, 0.01)
    options.runs = options.runs or (3 if quick else 5)
    options.seconds = options.seconds or (1 if quick else 3)
    options.pg_config = options.pg_config or configured_pg_config(options.build)
    options.output = options.output or options.build / "results"
    if not options.queries:
        options.workloads = options.workloads or list(WORKLOADS)
    options.set = {"jit_above_cost": 0, **dict(options.set)}
    if options.workers is not None:
        options.set["max_parallel_workers_per_gather"] = options.workers
    # Engines that were asked for must be available; default ones may be left out.
    options.default_engines = []
    if options.engines is None:
        names = "llvmjit,cold,warm" if quick else "llvmjit,llvmjit-opt,cold,warm"
        options.engines, options.default_engines = [], _engines(names)
    options.engines += [of_provider(name, name) for name in options.provider] + options.variant


def count(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _scale(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or float(text) < 0.01:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of at least 0.01")
    return float(text)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _variant(text: str) -> Engine:
    name, colon, settings = text.partition(":")
    if not colon or name in ENGINES:
        raise argparse.ArgumentTypeError(f"{text!r} does not start with a new name and a colon")
    return of_provider(name, DEFORMJIT).with_settings(dict(map(parse_setting, settings.split(","))))


def _engines(text: str) -> list[Engine]:
    # The interpreter always runs.
    names = [name for name in dict.fromkeys(text.split(",")) if name != "interpreter"]
    if unknown := set(names) - set(ENGINES):
        raise argparse.ArgumentTypeError(f"no engine {unknown.pop()!r}")
    return [ENGINES[name] for name in names]
