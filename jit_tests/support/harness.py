"""What server tests share: a server to run on, and comparison with the interpreter.

with start_server() as server:
    db = server.connect()
    db.run("CREATE TABLE t AS SELECT generate_series(1, 1000) AS a")
    check(db, "SELECT * FROM t WHERE a > 5", "scan")
"""

import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pgsandbox import Installation, Result, Server, Session, Settings, find_trouble

INTERPRETED: Settings = {"jit": "off"}
EAGER: Settings = {"jit": "on", "deformjit.compile": "eager"}
# With the kernels cached by an eager run, each takes over from the interpreter in mid-page.
SWITCHING: Settings = {
    "jit": "on",
    "deformjit.compile": "background",
    "deformjit.lookup_rows": 137,
    "deformjit.sample_rows": 0,
}
# The governor also makes them take turns. Whatever it finds, it tries again within 8,000 rows.
GOVERNED: Settings = {**SWITCHING, "deformjit.sample_rows": 1}

# For each kind of kernel, the columns of deformjit_stats: stats["scan"]["rows"].
Stats = dict[str, Counter[str]]

_TEST_SETTINGS: Settings = {"autovacuum": "off", "shared_buffers": "32MB", "timezone": "UTC"}


@contextmanager
def start_server(settings: Settings | None = None, **options: Any) -> Iterator[Server]:
    """The server under test, with deformjit as its provider and the extension created.

    Sessions interpret (jit = off) until they ask otherwise, so that setting up compiles nothing.
    A crash or a leak in the log fails the test. `options` are those of Server.
    """
    installation = Installation(os.environ["DEFORMJIT_PG_CONFIG"])
    build = Path(os.environ["DEFORMJIT_BUILD"])
    settings = {**_TEST_SETTINGS, **INTERPRETED, **(settings or {})}
    with Server(installation, build, settings, **options) as server:
        try:
            if not options.get("primary"):
                with server.connect() as db:
                    db.run("CREATE EXTENSION IF NOT EXISTS deformjit")
            yield server
            trouble = find_trouble(server.log())
            assert not trouble, f"the server log says: {trouble[0]}"
        except Exception:
            print("End of the server log:", *server.log().splitlines()[-30:], sep="\n")
            sys.stdout.flush()
            raise


def attempt_with(db: Session, settings: Settings, sql: str) -> Result:
    """Runs statements under settings, then undoes both. Works inside a transaction too."""
    with db.rolled_back(settings):
        return db.attempt(sql)


def stats(db: Session) -> Stats:
    """The session's counters so far. Reading them runs no kernel.

    "sorter" has the rows of deformjit_sorted_rows(), where the extension has that function.
    """
    result = attempt_with(db, INTERPRETED, "TABLE deformjit_stats")
    assert not result.error, result.error
    counted = {
        str(record.pop("kind")): Counter({name: int(n or 0) for name, n in record.items()})
        for record in result.records()
    }
    sorted_rows = attempt_with(db, INTERPRETED, "SELECT deformjit_sorted_rows()")
    if not sorted_rows.error:
        counted["sorter"] = Counter(rows=int(str(sorted_rows.rows[0][0])))
    return counted


def stats_since(db: Session, before: Stats) -> Stats:
    return {kind: counters - before[kind] for kind, counters in stats(db).items()}


def total(counted: Stats, column: str) -> int:
    return sum(counters[column] for counters in counted.values())


@dataclass
class Checked:
    result: Result
    stats: Stats


def compare(db: Session, sql: str, settings: Settings = EAGER) -> Checked:
    """Asserts that `sql` gives the interpreter's rows, in its order, and its error and notices.

    It runs twice and is rolled back each time. Falling back passes too: tests want `check`.
    """
    before = stats(db)
    # Jitted first: a plan that was cached under jit = off is never offered to the provider.
    actual = attempt_with(db, settings, sql)
    counted = stats_since(db, before)
    expected = attempt_with(db, INTERPRETED, sql)
    assert actual == expected, f"{sql}\n{_first_difference(expected, actual)}"
    return Checked(actual, counted)


def check(
    db: Session,
    sql: str,
    *kinds: str,
    absent: Sequence[str] = (),
    hands_back: bool = False,
    error: str | None = None,
    settings: Settings = EAGER,
) -> Checked:
    """Asserts that `sql` gives what the interpreter gives, and that kernels did the work.

    kinds:      kinds of kernel that must each have seen rows.
    absent:     kinds that must have seen none. Only a test of falling back names these alone.
    hands_back: whether kernels hand rows back to the interpreter; free if there is an error.
    error:      part of the message or the SQLSTATE, if the query is meant to fail.
    """
    assert kinds or absent, f"{sql}\nname the kinds of kernel that must run, or must not"
    checked = compare(db, sql, settings)
    failure = checked.result.error
    if error is None:
        assert not failure, f"{sql}\nfailed: {failure}"
        handed_back = total(checked.stats, "handed_back")
        assert bool(handed_back) == hands_back, f"{sql}\n{handed_back} rows were handed back"
    else:
        assert failure and error in f"{failure.sqlstate} {failure}", f"{sql}\ngave: {failure}"
    ran = {kind for kind, counters in checked.stats.items() if counters["rows"]}
    unknown = {*kinds, *absent} - set(checked.stats)
    assert not unknown, f"no such kind of kernel: {unknown}"
    for kind in kinds:
        assert kind in ran, f"{sql}\nno {kind} kernel ran, only {sorted(ran)}"
    for kind in absent:
        assert kind not in ran, f"{sql}\na {kind} kernel ran"
    return checked


def wait_until(condition: Callable[[], object], what: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up after {seconds} s waiting until {what}"
        time.sleep(0.02)


def _first_difference(expected: Result, actual: Result) -> str:
    for name in ("error", "notices", "columns", "tag"):
        if getattr(expected, name) != getattr(actual, name):
            return f"interpreted: {getattr(expected, name)!r}\njitted: {getattr(actual, name)!r}"
    for number, (wanted, got) in enumerate(zip(expected.rows, actual.rows, strict=False), 1):
        if wanted != got:
            return f"row {number}\ninterpreted: {wanted}\njitted:      {got}"
    return f"interpreted: {len(expected.rows)} rows\njitted: {len(actual.rows)} rows"
