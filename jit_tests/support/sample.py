"""A small table and its queries, for tests of when and how kernels are made."""

from harness import EAGER, Checked, check
from pgsandbox import Session, Settings

ROWS = 5000
# Needs exactly one kernel, a page scan.
QUERY = "SELECT * FROM sample WHERE a < 20"
# Is nested too deep for a kernel, and so leaves any expression around it to the interpreter.
TOO_DEEP = "(SELECT 1)" + " | 1" * 200
# Asks for a compiler at once, but does not wait for it.
BACKGROUND: Settings = {
    "jit": "on",
    "deformjit.lookup_rows": 1,
    "deformjit.compile_rows": 1,
    "deformjit.sample_rows": 0,
}


def create_sample(db: Session) -> None:
    db.run(f"""
        CREATE TABLE sample AS
        SELECT a, a % 7 AS b, 'row ' || a AS c, (a / 8.0)::numeric(10, 2) AS d
        FROM generate_series(1, {ROWS}) AS a;
        ANALYZE sample""")


def shape(number: int) -> str:
    """Like QUERY, but each number up to 6,000 needs a kernel of its own."""
    # Not "=": the planner moves equalities to the end, which would make some shapes the same.
    operators = ("<", "<=", ">", ">=", "IS DISTINCT FROM", "<>")
    clauses = ["a < 20"]
    while number > 0:
        number, digit = divmod(number - 1, len(operators))
        clauses.append(f"b + {len(clauses)} {operators[digit]} 5")
    return f"SELECT * FROM sample WHERE {' AND '.join(clauses)}"


def check_interpreted(db: Session, settings: Settings = EAGER, sql: str = QUERY) -> Checked:
    """Asserts the right answer, from a query that got no kernel."""
    return check(db, sql, absent=["scan", "qual", "deform"], settings=settings)
