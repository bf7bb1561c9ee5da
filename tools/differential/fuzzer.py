"""Runs random queries on random tables with deformjit and with jit = off, and compares them.

Rows, their order, errors and notices must be equal. A difference is written as a psql script.
"""

import argparse
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import count, islice, product
from pathlib import Path
from random import Random

from pgsandbox import QueryError, SandboxError, Server, Settings

from . import queries, servers, sqlsmith, trials
from .schemas import Schema
from .trials import Runner, Trial
from .values import Values

_SHAPES_PER_SCHEMA = 20
_RUNS_PER_DATA_SET = 25
_TIERS = ("optimized", "optimized", "quick")
_REPEATS_AT_ANY_COST = 4
_EDGE_RATES = (0.0, 0.0, 0.005, 0.03, 0.3)
# A subquery's second row, bad values and broken constraints. Any other error means that the
# fuzzer wrote nonsense.
_MEANT_ERRORS = re.compile("21000|22|23|0A000cannot convert")
_SETTINGS: Settings = {
    "jit": "off",
    "autovacuum": "off",
    "max_parallel_workers_per_gather": 0,
    "search_path": "fuzz",
    "timezone": "America/New_York",
    "log_min_error_statement": "panic",
    # Each compiler reads the cache's directory, and a kernel is of no use once its tables are gone.
    "deformjit.cache_size": "8MB",
    "wal_level": "minimal",
    "max_wal_senders": 0,
    "full_page_writes": "off",
}


@dataclass
class _Tally:
    """Counts queries by how they end, and by each kind of kernel that ran in them."""

    ends: Counter[str] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    shapes: int = 0
    failures: int = 0
    log: str = ""

    def __add__(self, other: "_Tally") -> "_Tally":
        return _Tally(**{name: value + vars(other)[name] for name, value in vars(self).items()})


def main() -> int:
    arguments = _parse_arguments()
    try:
        if arguments.jobs == 1:
            return _conclude(arguments, _run_job(arguments, 0))
        with ProcessPoolExecutor(arguments.jobs) as pool:
            tallies = pool.map(partial(_run_job, arguments), range(arguments.jobs))
            return _conclude(arguments, sum(tallies, _Tally()))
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
        "--budget",
        type=_milliseconds,
        metavar="MS",
        help="a shape skips repeats while it has taken more processor time than this for each,"
        " but not its first four (default: no limit)",
    )
    parser.add_argument(
        "--jobs", type=_positive, default=1, help="servers that share the queries (default: 1)"
    )
    parser.add_argument(
        "--encoding", choices=("UTF8", "LATIN1"), default="UTF8", help="default: UTF8"
    )
    parser.add_argument(
        "--icu", metavar="LOCALE", help="the database's collation (default: libc's C.UTF-8 or C)"
    )
    parser.add_argument(
        "--max-failures", type=_positive, default=5, help="for each job (default: 5)"
    )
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


def _milliseconds(text: str) -> float:
    if not float(text) > 0:
        raise argparse.ArgumentTypeError("must be more than 0")
    return float(text)


def _locale(arguments: argparse.Namespace) -> list[str]:
    libc = "C.UTF-8" if arguments.encoding == "UTF8" else "C"
    icu = ["--locale-provider=icu", f"--icu-locale={arguments.icu}"] if arguments.icu else []
    return [f"--encoding={arguments.encoding}", f"--locale={libc}", *icu]


def _values(seed: str, encoding: str) -> Values:
    random = Random(seed)
    return Values(random, random.choice(_EDGE_RATES), encoding)


def _run_job(arguments: argparse.Namespace, job: int) -> _Tally:
    try:
        with servers.start_server(arguments, _SETTINGS, locale=_locale(arguments)) as server:
            tally = (_run_sqlsmith if arguments.sqlsmith else _fuzz)(server, arguments, job)
            server.stop()
            tally.log = server.log()
            return tally
    except QueryError as error:
        # Only a plain error can be passed from one process to another.
        raise SandboxError(str(error)) from None


def _trials(
    arguments: argparse.Namespace, job: int, seconds: dict[str, float]
) -> Iterator[tuple[str, int, Trial]]:
    """Yields the name of a query shape, which repetition of it this is, and the trial.

    `seconds` is what each shape has cost so far. Skipping a repeat changes no other.
    """
    encoding = arguments.encoding
    budget = (arguments.budget or math.inf) / 1000
    for name in (f"{arguments.seed}-{number}" for number in count(job, arguments.jobs)):
        data_set = None
        for repeat, n in product(range(arguments.repeats), range(_SHAPES_PER_SCHEMA)):
            shape = f"{name}-{n}"
            if repeat >= _REPEATS_AT_ANY_COST and seconds.get(shape, 0) > budget * repeat:
                continue
            if data_set != repeat - repeat % _RUNS_PER_DATA_SET:
                data_set = repeat - repeat % _RUNS_PER_DATA_SET
                schema = Schema(Random(name), _values(f"{name} data {data_set}", encoding))
            values = _values(f"{shape} constants {repeat}", encoding)
            query = queries.generate(schema.tables, Random(shape), values)
            query.settings["deformjit.tiers"] = Random(f"{shape} tier").choice(_TIERS)
            mode = trials.switching(values.random.randint(1, 90)) if repeat % 2 else trials.EAGER
            yield shape, repeat, Trial(schema.statements, query, mode)


def _fuzz(server: Server, arguments: argparse.Namespace, job: int) -> _Tally:
    runner = Runner(server)
    tally = _Tally()
    loaded = None
    seconds, failed = defaultdict[str, float](float), set[str]()
    share = len(range(job, arguments.queries, arguments.jobs))
    for shape, repeat, trial in islice(_trials(arguments, job, seconds), share):
        if shape in failed:
            continue
        if trial.setup is not loaded:
            if repeat == 0 and loaded:
                # Dropped tables would swell the catalogs.
                runner.set_up(["VACUUM"])
            runner.set_up(loaded := trial.setup)
            clock = runner.meter.seconds()
        outcome = runner.compare(trial.query, trial.mode)
        before, clock = clock, runner.meter.seconds()
        seconds[shape] += clock - before
        error = outcome.error
        tally.ends["an error" if error else "rows" if outcome.has_rows else "no rows"] += 1
        tally.kinds.update(outcome.kinds)
        tally.kinds["all"] += bool(outcome.kinds.difference(servers.WITHOUT_KERNEL))

        problem = outcome.difference
        if problem:
            trial, loaded = runner.shrink(trial), None
        elif error and not _MEANT_ERRORS.match(error.sqlstate + error.text):
            problem = f"invalid query: {error}"
        if problem:
            failed.add(shape)
            file = arguments.output / f"{shape}-{repeat}.sql"
            file.write_text(
                trials.script(trial, f"{problem}\ninitdb {' '.join(_locale(arguments))}")
            )
            print(f"{file}: {problem}", flush=True)
            if len(failed) == arguments.max_failures:
                break
        if tally.ends.total() % 10_000 == 0:
            print(f"job {job + 1}: {tally.ends.total():,} queries so far", flush=True)
    tally.shapes, tally.failures = len(seconds), len(failed)
    return tally


def _run_sqlsmith(server: Server, arguments: argparse.Namespace, job: int) -> _Tally:
    seed = arguments.seed + job
    schema = Schema(Random(seed), Values(Random(seed), 0.03, arguments.encoding))
    Runner(server).set_up(schema.statements)
    return _Tally(failures=sqlsmith.run(server, seed, arguments.sqlsmith))


def _conclude(arguments: argparse.Namespace, tally: _Tally) -> int:
    (arguments.output / "server.log").write_text(tally.log)
    if total := tally.ends.total():
        endings = ", ".join(f"{n:,} with {end}" for end, n in tally.ends.most_common())
        print(f"{total:,} queries of {tally.shapes:,} shapes: {endings}")
    totals = servers.kernel_totals(tally.log)
    servers.print_totals(totals, {kind: n / total for kind, n in tally.kinds.items()})
    problems = servers.trouble_in(tally.log, totals, arguments.expect or servers.MAIN_KINDS)
    print(*problems, f"{tally.failures + len(problems)} failures", sep="\n")
    return 1 if tally.failures or problems else 0
