"""Looks for crashes with sqlsmith, whose queries reach parts of SQL that ours do not."""

import re
import shutil
import subprocess
import time

from pgsandbox import Message, SandboxError, Server

_BATCH = 200
_INTERNAL_ERROR = "XX"


def _without_oids(error: Message) -> str:
    """A query that makes an object gets another OID each time."""
    return re.sub(r"\bOID \d+", "OID", repr(error))


def run(server: Server, seed: int, seconds: int) -> int:
    """Runs its queries on the schema "fuzz", and returns how many failed in ways they must not.

    sqlsmith only writes the queries. Its own time limit would end most while they compile.
    They run without privileges, as they call any function at random.
    """
    program = shutil.which("sqlsmith")
    if not program:
        raise SandboxError("sqlsmith is not on the PATH")
    with server.connect() as admin:
        admin.run("CREATE ROLE smith LOGIN; GRANT USAGE ON SCHEMA fuzz TO smith")
        admin.run("GRANT ALL ON ALL TABLES IN SCHEMA fuzz TO smith")

    db = server.connect(user="smith")
    deadline = time.monotonic() + seconds
    total = succeeded = failures = 0
    while time.monotonic() < deadline:
        options = ["--dry-run", "--exclude-catalog", f"--max-queries={_BATCH}"]
        options += [f"--seed={seed + total}", f"--target={server.conninfo(user='smith')}"]
        batch = server.run(program, *options, stderr=subprocess.DEVNULL).stdout
        for sql in batch.split(";\n")[:-1]:
            if time.monotonic() > deadline:
                break
            total += 1
            error = db.attempt(f"BEGIN; SET jit = on; SET statement_timeout = '3s'; {sql}").error
            succeeded += not error
            if error and not error.sqlstate:
                print(f"{sql};\n{error}")
                return failures + 1
            db.run("ROLLBACK")
            if error and error.sqlstate.startswith(_INTERNAL_ERROR):
                stock = db.attempt(f"BEGIN; SET statement_timeout = '3s'; {sql}").error
                db.run("ROLLBACK")
                if stock is None or _without_oids(stock) != _without_oids(error):
                    print(f"{sql};\n{error}")
                    failures += 1
    print(f"{total:,} queries, of which {succeeded:,} ran to their end")
    return failures
