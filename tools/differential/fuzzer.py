"""Runs random queries on random tables with deformjit and with jit = off, and compares them.

Rows, their order, errors and notices must be equal. A difference is written as a psql script.
"""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from random import Random

from pgsandbox import SandboxError, Server, Settings

from . import queries, servers, sqlsmith, trials
from .schemas import Schema
from .trials import Runner, Trial
from .values import Values

_SHAPES_PER_SCHEMA = 20
_RUNS_PER_DATA_SET = 25
_TIERS = ("optimized", "optimized", "quick")
_EDGE_RATES = (0.0, 0.0, 0.005, 0.03, 0.3)
# Bad values and broken constraints. Any other error means that the fuzzer wrote nonsense.
_MEANT_ERRORS = re.compile("22|23|0A000cannot convert")
_SETTINGS: Settings = {
    "jit": "off",
    "autovacuum": "off",
    "max_parallel_workers_per_gather": 0,
    "search_path": "fuzz",
    "timezone": "America/New_York",
    "log_min_error_statement": "panic",
}


def main() -> int:
    arguments = _parse_arguments()
    try:
        with servers.start_server(arguments, _SETTINGS, locale=_locale(arguments)) as server:
            failures = (_run_sqlsmith if arguments.sqlsmith else _fuzz)(server, arguments)
            return _conclude(server, arguments, failures)
    except SandboxError as error:
        sys.exit(f"error: {error}")


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    servers.add_server_options(parser)
    parser.add_argument("--seed", type=int, default=1, help="default: 1")
    parser.add_argument("--queries", type=_positive, default=2000, help="default: 2000")
    parser.add_argument(
        "--repeats",
        type=_positive,
        default=20,
        help="runs of each query shape, with other constants and data (default: 20)",
    )
    parser.add_argument(
        "--encoding", choices=("UTF8", "LATIN1"), default="UTF8", help="default: UTF8"
    )
    parser.add_argument(
        "--icu", metavar="LOCALE", help="the database's collation (default: libc's C.UTF-8 or C)"
    )
    parser.add_argument("--max-failures", type=_positive, default=5, help="default: 5")
    parser.add_argument(
        "--output", type=Path, help="for scripts and the server log (default: BUILD/fuzz-sql)"
    )
    parser.add_argument(
        "--sqlsmith",
        type=_positive,
        metavar="SECONDS",
        help="look for crashes with sqlsmith's queries instead",
    )
    arguments = parser.parse_args()
    arguments.output = arguments.output or arguments.build / "fuzz-sql"
    arguments.output.mkdir(parents=True, exist_ok=True)
    return arguments


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _locale(arguments: argparse.Namespace) -> list[str]:
    libc = "C.UTF-8" if arguments.encoding == "UTF8" else "C"
    icu = ["--locale-provider=icu", f"--icu-locale={arguments.icu}"] if arguments.icu else []
    return [f"--encoding={arguments.encoding}", f"--locale={libc}", *icu]


def _values(seed: str, encoding: str) -> Values:
    random = Random(seed)
    return Values(random, random.choice(_EDGE_RATES), encoding)


def _trials(seed: int, repeats: int, encoding: str) -> Iterator[tuple[str, int, Trial]]:
    """Yields the name of a query shape, which repetition of it this is, and the trial."""
    for number, repeat in ((n, r) for n in count() for r in range(repeats)):
        name = f"{seed}-{number}"
        if repeat % _RUNS_PER_DATA_SET == 0:
            schema = Schema(Random(name), _values(f"{name} data {repeat}", encoding))
        for shape in (f"{name}-{n}" for n in range(_SHAPES_PER_SCHEMA)):
            values = _values(f"{shape} constants {repeat}", encoding)
            query = queries.generate(schema.tables, Random(shape), values)
            query.settings["deformjit.tiers"] = Random(f"{shape} tier").choice(_TIERS)
            mode = trials.switching(values.random.randint(1, 90)) if repeat % 2 else trials.EAGER
            yield shape, repeat, Trial(schema.statements, query, mode)


def _fuzz(server: Server, arguments: argparse.Namespace) -> int:
    runner = Runner(server)
    loaded = None
    ends = Counter[str]()
    shapes, failed = set[str](), set[str]()
    for shape, repeat, trial in islice(
        _trials(arguments.seed, arguments.repeats, arguments.encoding), arguments.queries
    ):
        if shape in failed:
            continue
        if trial.setup is not loaded:
            runner.set_up(loaded := trial.setup)
        outcome = runner.compare(trial.query, trial.mode)
        shapes.add(shape)
        last = outcome.expected[-1]
        has_rows = any(result.rows for result in outcome.expected)
        ends["an error" if last.error else "rows" if has_rows else "no rows"] += 1

        problem = outcome.difference
        if (
            not problem
            and last.error
            and not _MEANT_ERRORS.match(last.error.sqlstate + last.error.text)
        ):
            problem = f"invalid query: {last.error}"
        elif problem:
            trial, loaded = runner.shrink(trial), None
        if problem:
            failed.add(shape)
            file = arguments.output / f"{shape}-{repeat}.sql"
            file.write_text(
                trials.script(trial, f"{problem}\ninitdb {' '.join(_locale(arguments))}")
            )
            print(f"{file}: {problem}", flush=True)
            if len(failed) == arguments.max_failures:
                break
        if ends.total() % 10_000 == 0:
            print(f"{ends.total():,} queries so far", flush=True)

    endings = ", ".join(f"{n:,} with {end}" for end, n in ends.most_common())
    print(f"{ends.total():,} queries of {len(shapes):,} shapes: {endings}")
    return len(failed)


def _run_sqlsmith(server: Server, arguments: argparse.Namespace) -> int:
    schema = Schema(
        Random(arguments.seed), Values(Random(arguments.seed), 0.03, arguments.encoding)
    )
    Runner(server).set_up(schema.statements)
    return sqlsmith.run(server, arguments.seed, arguments.sqlsmith)


def _conclude(server: Server, arguments: argparse.Namespace, failures: int) -> int:
    server.stop()
    log = server.log()
    (arguments.output / "server.log").write_text(log)
    totals = servers.kernel_totals(log)
    servers.print_totals(totals)
    problems = servers.trouble_in(log, totals, arguments.expect or servers.MAIN_KINDS)
    print(*problems, f"{failures + len(problems)} failures", sep="\n")
    return 1 if failures or problems else 0
