"""Checks that kernels compute expressions themselves, and as the server does."""

from collections.abc import Sequence

from harness import EAGER, check, compare
from pgsandbox import Session


def check_computed(db: Session, table: str, expressions: Sequence[str], rare: float = 0) -> None:
    """On every row of the table, of which at most the share `rare` may be left to the server."""
    outputs = ", ".join(expressions)
    # Text tells -0 from 0, and 1.0 from 1.00.
    check(db, f"SELECT {outputs} FROM {table}", "project")

    # A page scan makes no calls: it refuses a function, and hands back a rare case.
    nulls = " + ".join(f"(({e}) IS NULL)::int" for e in expressions)
    counted = compare(db, f"SELECT FROM {table} WHERE {nulls} < 0").stats["scan"]
    assert counted["rows"] and counted["handed_back"] <= rare * counted["rows"], (nulls, counted)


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
