"""Tables for the tests of joins, and checks of where a join ran."""

from typing import Any

from harness import SWITCHING, check, compare
from pgsandbox import Session, Settings
from plans import check_counts, kernels

# The governor then rests each kernel every few rows.
ALTERNATING: Settings = {**SWITCHING, "deformjit.sample_rows": 23, "deformjit.lookup_rows": 41}

# Keys repeat and are NULL on both sides, and each side has some that the other lacks. "trail"
# shows the order in which it has met its rows.
TABLES = """
CREATE TABLE big AS
SELECT i AS id, nullif(i % 700, 13) AS k, (i % 700)::int2 AS k2,
       i % 700 + (i % 2) * 4294967296 AS k8, 'key ' || i % 700 AS s,
       nullif(i % 5, 0) AS v, (i % 97 / 8.0)::numeric(8, 2) AS n
FROM generate_series(1, 6000) i;
CREATE TABLE small AS
SELECT i AS id, nullif(i % 400 * 2, 26) AS k, (i % 400 * 2)::int8 AS k8, 'key ' || i % 400 * 2 AS s,
       nullif(i % 3, 0) AS v, (i % 89 / 4.0)::numeric(8, 2) AS n
FROM generate_series(1, 900) i;
CREATE TABLE tiny AS SELECT i AS id, 'name ' || i AS name FROM generate_series(1, 3) i;
ALTER TABLE tiny ADD PRIMARY KEY (id);
CREATE FUNCTION trail(state int8, x anyelement) RETURNS int8 IMMUTABLE LANGUAGE sql
AS 'SELECT (state * 31 + coalesce(hashtext(x::text), 7)) % 1000000007';
CREATE AGGREGATE trail(anyelement) (sfunc = trail, stype = int8, initcond = 0);
CREATE FUNCTION noisy(x int) RETURNS int STABLE COST 1 LANGUAGE plpgsql
AS $$BEGIN RAISE NOTICE '%', x; RETURN x; END$$;
ANALYZE"""


def rows_in(db: Session, sql: str, node: str, reason: str | None = None) -> list[int]:
    """The rows that kernels of kind "join" took, for each such node."""
    return [
        int(str(kernel["rows"]))
        for kernel in kernels(db, sql, "join")
        if str(kernel["node"]).split(" with ")[0] == node and kernel["reason"] == reason
    ]


def staged_rows(db: Session, sql: str, node: str = "Hash Join") -> list[int]:
    return rows_in(db, sql, node, "a stage in the kernel of a later node")


def check_everywhere(db: Session, sql: str, **options: Any) -> None:
    """With kernels from the first row, with kernels that come and go, and under EXPLAIN."""
    checked = check(db, sql, "join", **options)
    compare(db, sql, ALTERNATING)
    if not checked.result.error:
        check_counts(db, sql, "join")
