# A client's option that is refused when the library loads leaves the administrator's value.
# RUN: %python %s

from harness import start_server
from pgsandbox import Session

REFUSED = {
    "compile_memory": "100MB",
    "compile_timeout": "1ms",
    "code_size": "1GB",
    "max_compilers": "64",
    "cache_size": "16kB",
    "log_stats": "off",
    "lookup_rows": "many",
}
IN_FILE = {"compile_memory": "700MB", "cache_size": "1GB", "code_size": "1MB", "lookup_rows": "77"}
LAUNCHER = ["sh", "-c", 'exec "$@" -c deformjit.max_compilers=3 --deformjit.log-stats=on', "sh"]


def values_under(server, user, options):
    flags = " ".join(f"-c deformjit.{name}={value}" for name, value in options.items())
    conninfo = f"{server.conninfo(user=user)} options='{flags}'"
    with Session(conninfo, server.installation.libdir) as db:
        db.run("SET jit = on; SELECT pg_jit_available()")
        loaded = {name: db.value(f"SHOW deformjit.{name}") for name in REFUSED}
        db.run("RESET ALL")
        assert loaded == {name: db.value(f"SHOW deformjit.{name}") for name in REFUSED}
        return loaded


settings = {f"deformjit.{name}": value for name, value in IN_FILE.items()}
with start_server(settings, launcher=LAUNCHER) as server:
    admin = server.connect()
    refused = admin.attempt("ALTER SYSTEM SET deformjit.scan = on").error
    assert bool(refused) == (server.installation.major < 17), refused
    admin.run("""
        LOAD 'deformjit';
        CREATE USER visitor;
        ALTER DATABASE postgres SET deformjit.compile_timeout = '40s';
        ALTER ROLE visitor SET deformjit.compile_timeout = '50s'""")
    admin.run("ALTER SYSTEM SET deformjit.code_size = '2MB'")
    server.restart()

    expected = {**IN_FILE, "code_size": "2MB", "compile_timeout": "50s"}
    expected |= {"max_compilers": "3", "log_stats": "on"}
    assert values_under(server, "visitor", {}) == expected
    got = values_under(server, "visitor", REFUSED)
    assert got == expected, got
    # What a superuser may set still wins.
    got = values_under(server, "postgres", {"compile_memory": "100MB", "cache_size": "16kB"})
    assert got == {**expected, "compile_memory": "100MB", "compile_timeout": "40s"}, got

    # A user's own defaults need the library, which is not theirs to LOAD.
    db = server.connect(user="visitor")
    own = "ALTER ROLE visitor SET deformjit.scan = off"
    assert db.attempt(own).error.sqlstate == "42501"
    db.run(f"SET jit = on; SELECT pg_jit_available(); {own}")
