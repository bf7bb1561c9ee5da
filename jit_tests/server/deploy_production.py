# The examples of docs/production.md work as they are written, also through PgBouncer.
# REQUIRES: pgbouncer, extension-pg_stat_statements
# RUN: %python %s %project/docs/production.md

import os
import re
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import EAGER, start_server, stats, wait_until
from pgsandbox import SandboxError, Session

(
    PRELOAD, POOLER, SET_UP, WORKING, FAILED, REASONS, STATEMENTS, PROFILE,
    OFF_FOR_QUERY, OFF_FOR_ROLE, OFF_FOR_ALL,
) = re.findall(r"```\w+\n(.*?)```", Path(sys.argv[1]).read_text(), re.DOTALL)  # fmt: skip
QUERY = "SELECT sum(total) FROM orders WHERE status = 'paid'"


def pooled(database="shop", user="reporting"):
    place = f"host='{server.directory}' hostaddr='' port=6432 options=''"
    return Session(f"{place} dbname={database} user={user} password=x", server.installation.libdir)


def is_listening():
    with suppress(SandboxError), pooled():
        return True


@contextmanager
def pgbouncer():
    """With the page's file, but for its paths, and one server connection so that it is reused."""
    users, configuration = server.directory / "userlist.txt", server.directory / "pgbouncer.ini"
    users.write_text('"reporting" "x"\n"monitor" "x"\n"postgres" "x"\n')
    text = re.sub("/var/run/postgresql|/etc/pgbouncer", str(server.directory), POOLER)
    configuration.write_text(text + "default_pool_size = 1\nadmin_users = postgres\n")
    user = ["--user=nobody"] if os.geteuid() == 0 else []
    with subprocess.Popen([os.environ["PGBOUNCER"], *user, configuration]) as process:
        try:
            wait_until(is_listening, "PgBouncer listens")
            yield
        finally:
            process.kill()


def uses_kernel(sql=QUERY, database="shop"):
    """As a new client each time."""
    with pooled(database) as db:
        before = stats(db)["aggregate"]["rows"]
        db.run(sql)
        return stats(db)["aggregate"]["rows"] > before


with start_server({"jit": "on"}) as server:
    server.connect().run(PRELOAD)
    server.restart()
    server.connect().run("CREATE DATABASE shop")
    admin = server.connect("shop")
    admin.run("SET jit = off")
    admin.run(SET_UP)
    admin.run("""
        CREATE TABLE orders AS SELECT n AS total, (ARRAY['paid', 'open'])[n % 2 + 1] AS status
        FROM generate_series(1, 20000) AS n;
        CREATE USER reporting; GRANT SELECT ON orders TO reporting""")
    expected = admin.value(QUERY)
    admin.run("SELECT pg_stat_statements_reset()")

    with pgbouncer():
        monitor = pooled(user="monitor")
        assert not uses_kernel()
        wait_until(uses_kernel, "clients get a kernel")
        assert pooled().value(QUERY) == expected

        def is_working():
            (record,) = monitor.run(WORKING).records()
            assert (record["provider"], record["failed"]) == ("deformjit", "0"), record
            return (
                uses_kernel() and int(record["in_kernels"]) > 0 and int(record["interpreted"]) > 0
            )

        wait_until(is_working, "the pooled connection has reported")
        assert any("compile_rows" in reason for _, reason, *_ in monitor.run(REASONS).rows)
        assert not monitor.run(FAILED).rows
        with admin.rolled_back({**EAGER, "deformjit.compiler": server.directory / "missing"}):
            admin.run("SELECT * FROM orders WHERE total < 0")
        assert "could not run deformjit-gen" in monitor.run(FAILED).rows[0][0]

        (statement,) = [
            record
            for record in monitor.run(STATEMENTS).records()
            if record["query"] == QUERY.replace("'paid'", "$1")
        ]
        assert float(statement["kernels_per_call"]) > 0 and statement["query"] in PROFILE
        assert [line["compiled"] for line in pooled().run(PROFILE).records()] == ["yes", "yes"]

        assert not uses_kernel(OFF_FOR_QUERY) and uses_kernel()
        assert not uses_kernel(database="shop_interpreted")
        # The page's warning: this reaches the next client.
        pooled().run("SET jit = off")
        assert not uses_kernel()
        pooled().run("RESET jit")

        admin.run(OFF_FOR_ROLE)
        assert uses_kernel()
        console = pooled("pgbouncer", "postgres")
        console.run("RECONNECT")
        wait_until(lambda: not uses_kernel(), "the role's setting applies")
        admin.run("ALTER ROLE reporting RESET jit")
        console.run("RECONNECT")
        wait_until(uses_kernel, "the role has kernels again")

        server.psql("shop", input=OFF_FOR_ALL)
        wait_until(lambda: not uses_kernel(), "the reload has reached the connection")
