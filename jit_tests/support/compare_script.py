"""Runs a psql script interpreted, eagerly and switching in mid-query; the outputs must agree."""

import argparse
import difflib
import sys
from pathlib import Path

from harness import EAGER, GOVERNED, INTERPRETED, start_server
from pgsandbox import Server, Settings

_SEPARATOR = "== kernels =="
_REPORT = f"""
\\echo {_SEPARATOR}
RESET ROLE; SET jit = off;
SELECT kind, rows FROM deformjit_stats WHERE rows > 0;
"""


def run_script(server: Server, script: str, settings: Settings) -> tuple[str, dict[str, int]]:
    """Returns the script's output in a fresh database, and the rows seen by kind of kernel."""
    with server.connect("template1") as admin:
        admin.run("DROP DATABASE IF EXISTS script WITH (FORCE)")
        admin.run("CREATE DATABASE script TEMPLATE postgres STRATEGY file_copy")
        for name, value in settings.items():
            admin.run(f"ALTER DATABASE script SET {name} = '{value}'")
    options = ["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--echo-queries"]
    output = server.run("psql", *options, "script", input=script + _REPORT).stdout
    output, _, report = output.partition(_SEPARATOR)
    counts = [line.split("|") for line in report.splitlines() if "|" in line]
    return output, {kind: int(rows) for kind, rows in counts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", type=Path)
    parser.add_argument("kinds", nargs="+", help="kinds of kernel that must each run")
    arguments = parser.parse_args()
    script = arguments.script.read_text()

    with start_server() as server:
        expected, rows = run_script(server, script, INTERPRETED)
        assert not rows, f"kernels ran under jit = off: {rows}"
        # The eager run fills the cache from which the switching run loads.
        for mode, settings in (("eager", EAGER), ("switching", GOVERNED)):
            actual, rows = run_script(server, script, settings)
            print(f"{mode}: rows through kernels: {rows}")
            wanted, got = expected.splitlines(True), actual.splitlines(True)
            sys.stdout.writelines(difflib.unified_diff(wanted, got, "interpreted", mode))
            assert actual == expected, f"the {mode} run differs from the interpreter's"
            for kind in arguments.kinds:
                assert kind in rows, f"no {kind} kernel ran in the {mode} run"


if __name__ == "__main__":
    main()
