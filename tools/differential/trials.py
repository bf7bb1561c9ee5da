"""Running a query both ways, and turning a difference into a small script."""

import re
import time
from dataclasses import dataclass, replace
from itertools import groupby

from pgsandbox import Message, Result, Server

from .queries import Query
from .usage import Meter
from .wire import Reply, Wire

_INTERPRETED = {"jit": "off"}
EAGER = {"jit": "on", "deformjit.compile": "eager"}
_END = "ROLLBACK; DEALLOCATE ALL"
_SHRINK_SECONDS = 20


def switching(after_rows: int) -> dict[str, str]:
    """Kernels that an eager run has cached take over in mid-query, and then take turns."""
    return {
        "jit": "on",
        "deformjit.compile": "background",
        "deformjit.lookup_rows": str(after_rows),
        "deformjit.sample_rows": str((0, 1, 5, 30)[after_rows % 4]),
        "deformjit.compile_rows": str(2**31 - 1),
    }


@dataclass
class Trial:
    setup: list[str]
    query: Query
    mode: dict[str, str]


@dataclass
class Outcome:
    """The first two are the interpreter's; `kinds` are those that saw rows in the other run."""

    has_rows: bool
    error: Message | None
    kinds: set[str]
    difference: str | None


class Runner:
    """One session, replaced if the server crashes."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._connect()

    def set_up(self, statements: list[str]) -> None:
        for is_row, group in groupby(statements, _is_row):
            for sql in [";".join(group)] if is_row else group:
                self._wire.exchange(sql)[0].checked(sql)

    def compare(self, query: Query, mode: dict[str, str]) -> Outcome:
        expected, _ = self._run(query, _INTERPRETED)
        actual, end = self._run(query, mode, f"{_END}; {Meter.QUERY}")
        kinds = set() if end.error else self.meter.kinds_since(end, query.is_parallel)
        difference = None if expected == actual else self._difference(query, expected, actual)
        return Outcome(expected.has_rows, expected.error, kinds, difference)

    def shrink(self, trial: Trial) -> Trial:
        """Leaves out the rows that the difference does not need. The tables are lost."""
        deadline = time.monotonic() + _SHRINK_SECONDS
        size = len(trial.setup) // 2
        while size:
            start = 0
            while start < len(trial.setup) and time.monotonic() < deadline:
                chunk = trial.setup[start : start + size]
                kept = [sql for sql in chunk if not _is_row(sql)]
                setup = trial.setup[:start] + kept + trial.setup[start + size :]
                if kept != chunk and self._differs(replace(trial, setup=setup)):
                    trial, chunk = replace(trial, setup=setup), kept
                start += len(chunk)
            size //= 2
        return trial

    def _connect(self) -> None:
        self._wire = Wire(self._server.socket)
        self.meter = Meter(self._server, self._wire)

    def _difference(self, query: Query, expected: Reply, actual: Reply) -> str | None:
        results = zip(query.statements, expected.results(), actual.results(), strict=False)
        for sql, wanted, got in results:
            difference = _describe_difference(wanted, got, query.is_parallel)
            if difference and self._spills_groups(query):
                # The order of the groups is then free, and with it which come first.
                is_cut = sql.startswith("FETCH") or " LIMIT " in query.statements[0]
                difference = None if is_cut else _describe_difference(wanted, got, True)
            if difference:
                return f"{sql.split()[0]}: {difference}"
        return None

    def _spills_groups(self, query: Query) -> bool:
        """Whether the interpreter does, before any error."""
        if "work_mem" not in query.settings:
            return False
        statements = [
            sql if sql.startswith("PREPARE") else f"EXPLAIN (ANALYZE, FORMAT YAML) {sql}"
            for sql in query.statements
            if not sql.startswith("FETCH")
        ]
        reply, _ = self._run(replace(query, statements=statements), _INTERPRETED)
        plan = reply.results()[-1].rows
        return any(int(count) > 1 for count in re.findall(r"HashAgg Batches: (\d+)", str(plan)))

    def _differs(self, trial: Trial) -> bool:
        self.set_up(trial.setup)
        return self.compare(trial.query, trial.mode).difference is not None

    def _run(self, query: Query, mode: dict[str, str], end: str = _END) -> tuple[Reply, Reply]:
        """Returns the replies to the query's statements, and to `end`."""
        begin = _begin(query, mode)
        began, reply, ended = self._wire.exchange(begin, "; ".join(query.statements), end)
        if ended.is_lost:
            self._wire.close()
            self._server.stop(immediate=True)
            self._server.start()
            self._connect()
        else:
            began.checked(begin)
            ended.checked(end)
        return reply, ended


def script(trial: Trial, comment: str) -> str:
    """A psql script that runs the query under jit = off, eagerly, and in the mode that failed."""
    modes = [_INTERPRETED, EAGER] + ([] if trial.mode == EAGER else [trial.mode])
    statements = list(trial.setup)
    for mode in modes:
        statements += ["\n" + _begin(trial.query, mode), *trial.query.statements, _END]
    heading = "".join(f"-- {line}\n" for line in comment.splitlines())
    return heading + "".join(f"{sql};\n" for sql in statements)


def _is_row(sql: str) -> bool:
    return sql.startswith("INSERT")


def _begin(query: Query, mode: dict[str, str]) -> str:
    settings = {**query.settings, **mode}
    return "; ".join(
        ["BEGIN", *(f"SET \"{name}\" = '{value}'" for name, value in settings.items())]
    )


def _describe_difference(wanted: Result, got: Result, in_any_order: bool) -> str | None:
    if in_any_order:
        if wanted.error and got.error and wanted.error.sqlstate[:2] == got.error.sqlstate[:2]:
            return None
        wanted, got = (replace(r, rows=sorted(r.rows, key=repr)) for r in (wanted, got))
    if wanted == got:
        return None
    for name in ("error", "notices", "rows", "columns", "tag"):
        ours, theirs = getattr(got, name), getattr(wanted, name)
        if ours == theirs:
            continue
        if isinstance(ours, list):
            pairs = enumerate(zip([*theirs, "the end"], [*ours, "the end"], strict=False))
            number, theirs, ours = next((n, a, b) for n, (a, b) in pairs if a != b)
            name = f"{name}[{number}]"
        return f"{name}\ninterpreted: {str(theirs)[:400]}\njitted:      {str(ours)[:400]}"
    return None
