"""Looking at how a query was planned and run."""

import json
from collections.abc import Iterator
from typing import Any

from harness import EAGER, INTERPRETED, attempt_with, stats, stats_since, total
from pgsandbox import Session, Settings

Node = dict[str, Any]

# Makes the planner use workers for even the smallest table.
PARALLEL: Settings = {
    "parallel_setup_cost": 0,
    "parallel_tuple_cost": 0,
    "min_parallel_table_scan_size": 0,
    "max_parallel_workers_per_gather": 2,
}
_SCANS = ("seqscan", "indexscan", "indexonlyscan", "bitmapscan")
_JOINS = ("nestloop", "hashjoin", "mergejoin")
_GROUPINGS = ("hashagg", "sort")
_COUNTS = ("Node Type", "Actual", "Rows Removed", "HashAgg Batches", "Disk Usage")


def only(*methods: str) -> Settings:
    """Settings that leave the planner one way to scan, to join or to group, such as "hashjoin"."""
    rivals = [rivals for rivals in (_SCANS, _JOINS, _GROUPINGS) if set(rivals) & set(methods)]
    return {f"enable_{name}": name in methods for names in rivals for name in names}


def explain(db: Session, sql: str, settings: Settings = EAGER, options: str = "ANALYZE") -> Node:
    result = attempt_with(db, settings, f"EXPLAIN ({options}, FORMAT JSON) {sql}")
    assert not result.error, result.error
    document: Node = json.loads(str(result.rows[0][0]))[0]
    return document


def nodes(document: Node) -> Iterator[Node]:
    node = document.get("Plan", document)
    yield node
    for child in node.get("Plans", []):
        yield from nodes(child)


def expect_plan(db: Session, sql: str, *parts: str) -> None:
    """Asserts that EXPLAIN's text has each of the parts, so that a test tests what it says."""
    text = "\n".join(str(line) for (line,) in db.run(f"EXPLAIN (COSTS OFF) {sql}").rows)
    assert all(part in text for part in parts), f"{sql}\nlacks one of {parts}:\n{text}"


def check_counts(db: Session, sql: str, kind: str, settings: Settings = EAGER) -> None:
    """Asserts that EXPLAIN ANALYZE counts what it does under jit = off, while a kernel runs."""

    def counts(settings: Settings) -> list[Node]:
        return [
            {name: value for name, value in node.items() if name.startswith(_COUNTS)}
            for node in nodes(explain(db, sql, settings, "ANALYZE, TIMING OFF"))
        ]

    before = stats(db)
    actual = counts(settings)
    counted = stats_since(db, before)
    assert counted[kind]["rows"], f"{sql}\nno {kind} kernel among {total(counted, 'rows')} rows"
    expected = counts(INTERPRETED)
    assert actual == expected, f"{sql}\ninterpreted: {expected}\njitted:      {actual}"


def kernels(db: Session, sql: str, kind: str | None = None) -> list[dict[str, str | None]]:
    """The rows of deformjit_explain, of one kind or of all."""
    records = db.run(f"SELECT * FROM deformjit_explain($query${sql}$query$)").records()
    return [record for record in records if kind in (None, record["kind"])]


def expect_reason(db: Session, sql: str, kind: str, reason: str) -> None:
    reasons = [str(record["reason"]) for record in kernels(db, sql, kind)]
    assert any(reason in given for given in reasons), f"{sql}\nthe reasons are {reasons}"
