# A throwaway server runs from a private copy of the installation and never outlives its owner.
# RUN: %python %s %pg_config

import os
import signal
import subprocess
import sys
from pathlib import Path
from shutil import rmtree

from harness import wait_until
from pgsandbox import Installation, SandboxError, Server

installation = Installation(sys.argv[1])

with Server(installation) as server:
    # Its data directory may be a copy of an earlier server's, but only as initdb left that.
    with Server(installation, locale=["--encoding=LATIN1", "--locale=C"]) as latin:
        assert latin.connect().value("SHOW server_encoding") == "LATIN1"
    assert server.connect().value("SELECT to_regclass('t')") is None
    db, other = server.connect(), server.connect()
    pkglibdir = db.value("SELECT setting FROM pg_config WHERE name = 'PKGLIBDIR'")
    assert Path(pkglibdir) == server.installation.pkglibdir != installation.pkglibdir

    assert db.run("SELECT 'é', NULL, ''").rows == [("é", None, "")]
    result = db.attempt("DO $$ BEGIN RAISE NOTICE 'first'; PERFORM 1 / 0; END $$")
    assert [notice.text for notice in result.notices] == ["first"]
    assert result.error.sqlstate == "22012"

    db.run("SELECT pg_advisory_lock(1)")
    other.send("SELECT pg_advisory_lock(1)")
    db.run(f"SELECT pg_terminate_backend({other.pid})")
    assert other.wait().error.sqlstate == "57P01"

    db.run("CREATE TABLE t AS SELECT 7 AS a")
    with Server(installation, primary=server) as standby:
        assert standby.connect().run("SELECT a, pg_is_in_recovery() FROM t").rows == [("7", "t")]

    server.settings["work_mem"] = "7MB"
    server.restart()
    assert server.connect().value("SHOW work_mem") == "7MB"

    for foreign, complaint in ((server.data, "in use"), (server.data / "base", "not empty")):
        try:
            Server(installation, data=foreign)
        except SandboxError as error:
            assert complaint in str(error), error
        else:
            raise AssertionError(f"started in {foreign}")
assert not server.directory.exists()

OWNER = """
import sys, pgsandbox
server = pgsandbox.Server(pgsandbox.Installation(sys.argv[1]))
print(server.data, flush=True)
input()
"""
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
with subprocess.Popen([sys.executable, "-c", OWNER, sys.argv[1]], **pipes) as owner:
    data = Path(owner.stdout.readline().strip())
    assert (data / "postmaster.pid").exists()
    os.kill(owner.pid, signal.SIGKILL)
wait_until(lambda: not (data / "postmaster.pid").exists(), "the orphaned server has stopped")
rmtree(data.parent)
