"""Runs a query under several engines in turn, and checks that they agree."""

import statistics
import time
from collections import Counter
from dataclasses import dataclass, field

from pgsandbox import Result, Row, Session, Settings

from . import BenchError
from .engines import DEFORMJIT, INTERPRETER, Engine
from .queries import Query
from .targets import Target

Answer = tuple[str, Counter[Row]]

# A user's statements must leave these alone: they say how the rest is read, and that it only reads.
_FIXED_SETTINGS = (
    "client_encoding",
    "standard_conforming_strings",
    "default_transaction_read_only",
)
_EXTENSION_SCHEMA = (
    "SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'deformjit'"
)
_FIRST_KERNEL = """
SELECT extract(epoch FROM min(created)) - {started} FROM public.deformjit_kernels
WHERE failure IS NULL"""


@dataclass
class Measurement:
    """One engine on one query, beside the interpreter's runs that were interleaved with it."""

    section: str
    query: str
    engine: str
    seconds: list[float]
    interpreter_seconds: list[float]
    # "same", "different", or "varies" if the interpreter disagrees with itself.
    answer: str
    # Rows by kind of kernel in the last run, and under "handed back"; deformjit only.
    kernels: dict[str, int]
    # From the start of each cold run until a kernel was in the cache, if one ever was.
    first_kernel_seconds: list[float] = field(default_factory=list)

    @property
    def speedup(self) -> float:
        """Runs of one round are neighbours in time, so a machine's drift cancels within it."""
        rounds = zip(self.interpreter_seconds, self.seconds, strict=True)
        return statistics.median(theirs / ours for theirs, ours in rounds)


def measure(target: Target, query: Query, engines: list[Engine], repeats: int) -> list[Measurement]:
    """The engines all belong to the provider that the target has loaded."""
    measurements = []
    # Cold runs are apart: they empty the cache, and their baseline needs new connections too.
    for cold in (True, False):
        if group := [engine for engine in engines if engine.cold == cold]:
            fresh = cold or query.fresh
            baseline, *rest = _interleave(target, query, [INTERPRETER, *group], repeats, fresh)
            measurements += [
                Measurement(
                    query.section,
                    query.name,
                    runner.engine.name,
                    runner.seconds,
                    baseline.seconds,
                    _verdict(baseline, runner),
                    dict(runner.kernels),
                    runner.first_kernel_seconds,
                )
                for runner in rest
            ]
    return measurements


class _Runner:
    """The runs of one query under one engine, on a connection of their own."""

    def __init__(self, target: Target, query: Query, engine: Engine) -> None:
        self._target, self._query, self.engine = target, query, engine
        self._ours = engine.provider == DEFORMJIT
        self._db: Session | None = None
        self._counted: Counter[str] = Counter()
        self.seconds: list[float] = []
        self.first_kernel_seconds: list[float] = []
        self._started = 0.0
        self.answers: list[Answer] = []
        self.checked: Answer | None = None
        self.kernels: Counter[str] = Counter()

    def disconnect(self) -> None:
        if self._db:
            self._db.close()
        self._db, self._counted = None, Counter()

    def run(self, *, timed: bool) -> None:
        query, engine = self._query, self.engine
        settings = {**query.settings, **(query.deformjit_settings if self._ours else {})}
        settings |= engine.settings
        if self._ours and not timed and not engine.cold:
            settings["deformjit.compile"] = "eager"
        self._target.settle(empty_cache=engine.cold)
        self._db = self._db or self._connect()
        if query.pgbench:
            seconds = self._target.pgbench(query.pgbench, settings)
            self.checked = _answer(self._db.run(query.check))
        else:
            seconds = self._run_sql(self._db, settings, check=not timed)
        if timed:
            self.seconds.append(seconds)
            if self._started:
                self._note_first_kernel(self._db)

    def _note_first_kernel(self, db: Session) -> None:
        self._target.settle(empty_cache=False)
        with db.rolled_back(INTERPRETER.settings):
            waited = db.run(_FIRST_KERNEL.format(started=self._started)).rows[0][0]
        if waited:
            self.first_kernel_seconds.append(float(waited))

    def _connect(self) -> Session:
        db = self._target.connect()
        for statement in self._query.session:
            before = {name: db.value(f"SHOW {name}") for name in _FIXED_SETTINGS}
            if error := db.attempt(statement.sql).error:
                raise BenchError(f"{statement.origin}: {error}")
            for name, value in before.items():
                if db.value(f"SHOW {name}") != value:
                    raise BenchError(f"{statement.origin}: the queries need {name} = {value}")
        if self._query.executions:
            db.run(f"PREPARE timed AS {self._query.sql}")
        return db

    def _run_sql(self, db: Session, settings: Settings, *, check: bool) -> float:
        with db.rolled_back(settings):
            if self._query.before:
                db.run(self._query.before)
            if self.engine.cold:
                self._started = time.time()
            statements = ["EXECUTE timed"] * self._query.executions or [self._query.sql]
            results = [db.run(sql) for sql in statements]
            self.answers += map(_answer, results)
            if check and self._query.check:
                self.checked = _answer(db.run(self._query.check))
        # Only afterwards: reading the counters loads the provider, which a first run must pay for.
        if self._ours:
            counted = kernel_rows(db)
            self.kernels, self._counted = counted - self._counted, counted
        return sum(result.seconds for result in results)


def _interleave(
    target: Target, query: Query, engines: list[Engine], repeats: int, fresh: bool
) -> list[_Runner]:
    runners = [_Runner(target, query, engine) for engine in engines]
    try:
        # Round 0 warms up. The order rotates, so that no engine always follows the same one.
        for number in range(repeats + 1):
            first = number % len(runners)
            for runner in runners[first:] + runners[:first]:
                runner.run(timed=number > 0)
                if fresh:
                    runner.disconnect()
    finally:
        for runner in runners:
            runner.disconnect()
    return runners


def _answer(result: Result) -> Answer:
    # Unordered, because parallel plans return rows in any order.
    return result.tag, Counter(result.rows)


def kernel_rows(db: Session) -> Counter[str]:
    """Empty where the extension is not created."""
    with db.rolled_back(INTERPRETER.settings):
        # The user's search_path may not reach the view.
        schema = db.run(_EXTENSION_SCHEMA).rows
        if not schema:
            return Counter()
        result = db.attempt(f"SELECT kind, rows, handed_back FROM {schema[0][0]}.deformjit_stats")
    counts: Counter[str] = Counter()
    for kind, rows, handed_back in result.rows:
        counts[str(kind)] += int(rows or 0)
        counts["handed back"] += int(handed_back or 0)
    return counts


def _verdict(baseline: _Runner, runs: _Runner) -> str:
    if any(answer != baseline.answers[0] for answer in baseline.answers):
        return "varies"
    same = runs.answers == baseline.answers and runs.checked == baseline.checked
    return "same" if same else "different"
