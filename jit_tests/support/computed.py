"""Checks that kernels compute expressions themselves, and as the server does."""

from collections.abc import Sequence

from harness import EAGER, check
from pgsandbox import Session


def rare_cases(db: Session) -> int:
    return int(db.value("SELECT deformjit_rare_cases()") or 0)


def count_rare_cases(db: Session, query: str, kind: str) -> int:
    """Checks a query, and returns how often its kernels needed the server's functions."""
    before = rare_cases(db)
    check(db, query, kind)
    return rare_cases(db) - before


def check_computed(db: Session, table: str, expressions: Sequence[str], rare: float = 0) -> None:
    """On every row of the table, of which at most the share `rare` may be left to the server."""
    outputs = ", ".join(expressions)
    # Text tells -0 from 0, and 1.0 from 1.00.
    check(db, f"SELECT {outputs} FROM {table}", "project")

    # A page scan refuses a call, and the sum is one rare case however many its terms have.
    nulls = " + ".join(f"(({e}) IS NULL)::int" for e in expressions)
    cases = count_rare_cases(db, f"SELECT FROM {table} WHERE {nulls} < 0", "scan")
    assert cases <= rare * int(db.value(f"SELECT count(*) FROM {table}") or 0), (nulls, cases)


def check_each_row(db: Session, table: str, expressions: Sequence[str]) -> set[str]:
    """Each expression on each row alone, since many fail. Returns the errors that were seen."""
    arms = ", ".join(f"CASE n WHEN {n} THEN {e} END AS r{n}" for n, e in enumerate(expressions))
    db.run(f"""
        CREATE TEMP TABLE cases AS
        SELECT * FROM {table}, generate_series(0, {len(expressions) - 1}) AS n;
        CREATE FUNCTION pg_temp.outcomes() RETURNS SETOF text LANGUAGE plpgsql AS $$
        DECLARE place tid; result record; BEGIN
          FOR place IN SELECT ctid FROM cases LOOP BEGIN
            SELECT {arms} INTO result FROM cases WHERE ctid = place;
            RETURN NEXT result::text;
          EXCEPTION WHEN OTHERS THEN RETURN NEXT 'error: ' || SQLERRM;
          END; END LOOP;
        END $$""")
    settings = {**EAGER, "plan_cache_mode": "force_generic_plan", "enable_seqscan": "off"}
    rows = check(db, "SELECT * FROM pg_temp.outcomes()", "project", settings=settings).result.rows
    db.run("DROP TABLE cases; DROP FUNCTION pg_temp.outcomes()")
    return {text[len("error: ") :] for (text,) in rows if text and text.startswith("error: ")}
