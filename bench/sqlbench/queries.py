"""What is timed."""

import re
from dataclasses import dataclass, field

from pgsandbox import Settings

from . import BENCH


@dataclass(frozen=True)
class Statement:
    sql: str
    # FILE:LINE
    origin: str


@dataclass(frozen=True)
class Query:
    # Queries of one section share a geometric mean.
    section: str
    name: str
    sql: str
    # FILE:LINE, if the query is the user's.
    origin: str = ""
    # Untimed, once on every connection.
    session: tuple[Statement, ...] = ()
    # Untimed, in the same transaction: what comes first, and a proof of what `sql` does not show.
    before: str = ""
    check: str = ""
    settings: Settings = field(default_factory=dict)
    deformjit_settings: Settings = field(default_factory=dict)
    # Every engine gets a new connection for every run.
    fresh: bool = False
    # If not 0, `sql` is prepared, and a run executes it this many times.
    executions: int = 0
    # Arguments of a pgbench run that is timed in place of `sql`.
    pgbench: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.section}/{self.name}"


def built_in_queries(stem: str, section: str = "") -> list[Query]:
    """Reads a file of bench/queries, in which a line `-- name` starts each query."""
    text = (BENCH / "queries" / f"{stem}.sql").read_text(encoding="utf-8")
    _, *parts = re.split(r"^-- (\S+)\n", text, flags=re.MULTILINE)
    return [
        Query(section or stem, name, sql.strip().removesuffix(";"))
        for name, sql in zip(parts[::2], parts[1::2], strict=True)
    ]
