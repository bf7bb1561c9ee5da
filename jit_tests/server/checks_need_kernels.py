# Right answers are not enough for the suite's checks or the fuzzer: without a compiler they fail.
# RUN: %python %s %t

import os
import subprocess
import sys
from pathlib import Path

from harness import EAGER, check, start_server, total
from sample import QUERY, create_sample

MISSING = {"deformjit.compiler": "/missing/deformjit-gen"}
UNFILTERED = "SELECT * FROM sample"
PROJECT = Path(__file__).parents[2]
scratch = Path(sys.argv[1])
scratch.mkdir(parents=True, exist_ok=True)


def complaint(*arguments, **options):
    try:
        check(*arguments, **options)
    except AssertionError as error:
        return str(error)
    return "it passed"


def failing_output(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode, done.stdout
    return done.stdout + done.stderr


with start_server() as server:
    db = server.connect()
    create_sample(db)
    broken = {**EAGER, **MISSING}
    for query, kind in [
        (QUERY, "scan"),
        (UNFILTERED, "scan"),
        ("SELECT count(*) FROM sample", "aggregate"),
        ("SELECT a + 1 FROM sample", "project"),
    ]:
        assert f"no {kind} kernel ran" in complaint(db, query, kind, settings=broken), query
        assert total(check(db, query, absent=[kind], settings=broken).stats, "rows") == 0

    db = server.connect()
    check(db, QUERY, "scan")
    assert "name the kinds" in complaint(db, QUERY)
    assert "a scan kernel ran" in complaint(db, QUERY, absent=["scan"])

script = scratch / "script.sql"
script.write_text(f"""
    SET deformjit.compiler = '{MISSING["deformjit.compiler"]}';
    CREATE TABLE sample AS SELECT generate_series(1, 1000) AS a;
    {UNFILTERED}; {QUERY};""")
assert "no scan kernel ran" in failing_output("-m", "compare_script", script, "scan")
assert "required: kinds" in failing_output("-m", "compare_script", script)

output = failing_output(
    PROJECT / "tools" / "fuzz-sql",
    f"--build={os.environ['DEFORMJIT_BUILD']}",
    f"--pg-config={os.environ['DEFORMJIT_PG_CONFIG']}",
    f"--output={scratch}",
    "--queries=30",
    f"--set=deformjit.compiler={MISSING['deformjit.compiler']}",
)
assert "no kernel ran of kind deform, qual, project, scan, aggregate, join, sort;" in output, output
