"""TPC-DS data and query texts, both taken from DuckDB's package on PyPI."""

import json
import subprocess
import tempfile
from pathlib import Path

from pgsandbox import Server

from . import BENCH

# With jit = off, each of these takes more than 10 s at scale factor 1.
_TOO_SLOW = (1, 4, 6, 11, 14, 74, 81, 95)
_PRINT_QUERIES = (
    "import duckdb, json; print(json.dumps(duckdb.sql('FROM tpcds_queries()').fetchall()))"
)
_EXPORT = """
import duckdb, sys
duckdb.sql("SET enable_progress_bar = false")
duckdb.sql(f"CALL dsdgen(sf = {sys.argv[1]})")
duckdb.sql(f"EXPORT DATABASE '{sys.argv[2]}' (FORMAT csv, HEADER)")"""


def query_texts(programs: Path) -> list[tuple[int, str]]:
    output = subprocess.check_output([programs / "python", "-c", _PRINT_QUERIES])
    return [
        (number, text.strip().removesuffix(";"))
        for number, text in json.loads(output)
        if number not in _TOO_SLOW
    ]


def load(server: Server, database: str, programs: Path, scale: float) -> None:
    with tempfile.TemporaryDirectory(prefix="tpcds-") as name:
        folder = Path(name)
        subprocess.run([programs / "python", "-c", _EXPORT, str(scale), folder], check=True)
        server.psql(database, input=(folder / "schema.sql").read_text())
        for file in sorted(folder.glob("*.csv")):
            copy = f"COPY {file.stem} FROM STDIN (FORMAT csv, HEADER, FREEZE)"
            with file.open("rb") as rows:
                server.psql(database, "-c", f"TRUNCATE {file.stem}; {copy}", stdin=rows)
    server.psql(database, input=(BENCH / "workloads" / "tpcds-keys.sql").read_text())
