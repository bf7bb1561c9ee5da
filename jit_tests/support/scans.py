"""The ways to scan a table, and evidence that deformjit turned the pages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from harness import EAGER, INTERPRETED, Checked, attempt_with, check
from pgsandbox import Session, Settings
from plans import expect_plan, only

# A query on a table that has an index on `id`, with a condition on that, can take each of these.
SCANS: dict[str, Settings] = {
    "Seq Scan": only("seqscan"),
    "Bitmap Heap Scan": only("bitmapscan"),
    "Index Scan": only("indexscan"),
}
_REPORT = re.compile(r'deformjit read (\d+) pages of ".*", (\d+) of them where it guessed')
_COUNTERS = """SELECT pg_stat_get_xact_numscans(oid), pg_stat_get_xact_tuples_returned(oid),
                      pg_stat_get_xact_tuples_fetched(oid)
               FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY oid"""


def own_reads(db: Session, sql: str, settings: Settings = EAGER) -> tuple[int, int]:
    """How many pages deformjit's own loops read, and for how many it knew the buffer."""
    result = attempt_with(db, {**settings, "client_min_messages": "debug2"}, sql)
    assert not result.error, result.error
    reports = [match for notice in result.notices if (match := _REPORT.search(str(notice)))]
    return sum(int(match[1]) for match in reports), sum(int(match[2]) for match in reports)


@contextmanager
def counting_reads(db: Session, settings: Settings) -> Iterator[list[list[int]]]:
    """Fills the list with what its block adds to each relation's statistics, and rolls back."""
    added: list[list[int]] = []
    with db.rolled_back(settings):
        before = attempt_with(db, INTERPRETED, _COUNTERS).rows
        yield added
        for pair in zip(before, attempt_with(db, INTERPRETED, _COUNTERS).rows, strict=True):
            added.append([int(str(new)) - int(str(old)) for old, new in zip(*pair, strict=True)])


def check_scans(db: Session, sql: str, *kinds: str) -> list[Checked]:
    """Checks a query under each way to scan, and that deformjit read pages itself."""
    results = []
    for name, settings in SCANS.items():
        with db.rolled_back(settings):
            expect_plan(db, sql, name)
            results.append(check(db, sql, *kinds))
            assert own_reads(db, sql)[0] > 0, f"{sql}\nthe server read every page of a {name}"
    return results
