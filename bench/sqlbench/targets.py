"""Where queries run: a throwaway server, or a database of the user's."""

import re
import time
from pathlib import Path
from typing import Protocol

from pgsandbox import Server, Session, Settings

from . import BenchError, progress
from .engines import DEFORMJIT, Engine, through_deformjit
from .machine import memory_megabytes
from .workloads import Workload

SERVER_SETTINGS: Settings = {
    "shared_buffers": f"{memory_megabytes() // 3}MB",
    "work_mem": "256MB",
    "maintenance_work_mem": "512MB",
    "max_parallel_workers_per_gather": 0,
    "max_wal_size": "4GB",
    "checkpoint_timeout": "1d",
    "autovacuum": "off",
    "synchronize_seqscans": "off",
    # Only timed sessions turn it on.
    "jit": "off",
}

# Sequential scans leave a table of this size out of shared buffers.
_PREWARM_LARGE = """
SELECT pg_prewarm(oid) FROM pg_class
WHERE pg_relation_size(oid) > pg_size_bytes(current_setting('shared_buffers')) / 4"""


class Target(Protocol):
    def adapt(self, engine: Engine) -> Engine | str:
        """The engine as it can run here, or the reason why it cannot."""

    def load(self, workload: Workload) -> None:
        """Makes the workload's data the one that `connect` reaches."""

    def use_provider(self, provider: str) -> None: ...

    def connect(self) -> Session: ...

    def settle(self, *, empty_cache: bool) -> None:
        """Waits until no compiler competes with the next run."""

    def pgbench(self, arguments: tuple[str, ...], settings: Settings) -> float:
        """Seconds per transaction."""


class Throwaway:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._database = "postgres"

    def adapt(self, engine: Engine) -> Engine | str:
        libraries = [str(engine.provider)]
        if "deformjit.engine" in engine.settings:
            libraries.append("llvmjit")
        for library in libraries:
            if not self._server.installation.has_library(library):
                return f"this server has no {library}.so"
        return engine

    def load(self, workload: Workload) -> None:
        self._database = workload.database
        with self._server.connect() as admin:
            if not admin.run(f"SELECT FROM pg_database WHERE datname = '{self._database}'").rows:
                progress(f"loading {self._database}")
                # An interrupted load must not pass for a finished one.
                admin.run("DROP DATABASE IF EXISTS loading")
                admin.run("CREATE DATABASE loading")
                workload.load(self._server, "loading")
                admin.run(f"ALTER DATABASE loading RENAME TO {self._database}")
                admin.run("CHECKPOINT")
        if self._server.installation.has_library(DEFORMJIT):
            with self.connect() as db:
                # Kept data may come from a build with other definitions.
                db.run("DROP EXTENSION IF EXISTS deformjit; CREATE EXTENSION deformjit")

    def use_provider(self, provider: str) -> None:
        if self._server.settings.get("jit_provider") != provider:
            self._server.settings["jit_provider"] = provider
            self._server.restart()
        if self._server.installation.has_library("pg_prewarm"):
            with self.connect() as db:
                db.run(f"CREATE EXTENSION IF NOT EXISTS pg_prewarm; {_PREWARM_LARGE}")

    def connect(self) -> Session:
        return self._server.connect(self._database)

    def settle(self, *, empty_cache: bool) -> None:
        while self._server.compilers():
            time.sleep(0.005)
        if empty_cache:
            with self.connect() as db:
                db.run("SELECT deformjit_clear_cache()")

    def pgbench(self, arguments: tuple[str, ...], settings: Settings) -> float:
        options = " ".join(f"-c {name}={value}" for name, value in settings.items())
        conninfo = f"{self._server.conninfo(self._database)} options='{options}'"
        output = self._server.run("pgbench", "--no-vacuum", *arguments, conninfo).stdout
        rate = re.search(r"^tps = ([\d.]+)", output, re.MULTILINE)
        if not rate:
            raise BenchError(f"pgbench printed no rate:\n{output}")
        return 1 / float(rate[1])


class UserDatabase:
    """A server that is not ours: it is only read, and never restarted or reconfigured."""

    def __init__(self, conninfo: str, libdir: Path, settings: Settings) -> None:
        self._conninfo, self._libdir, self._settings = conninfo, libdir, settings
        with self.connect() as db:
            shown = db.attempt("SHOW jit_provider")
            if shown.error:
                raise BenchError(f"{shown.error}\nConnect as a member of pg_read_all_settings.")
            self._provider = shown.rows[0][0]
            db.set("jit", "on")
            if db.value("SELECT pg_jit_available()") != "t":
                raise BenchError(f"the server cannot load its JIT provider, {self._provider}")

    def adapt(self, engine: Engine) -> Engine | str:
        if engine.cold:
            return "it would empty the kernel cache of a server in use"
        if engine.provider == self._provider:
            return engine
        if (engine.provider, self._provider) == ("llvmjit", DEFORMJIT):
            return through_deformjit(engine)
        return f"the server's jit_provider is {self._provider}; --setup needs no installation"

    def load(self, workload: Workload) -> None:
        pass

    def use_provider(self, provider: str) -> None:
        pass

    def connect(self) -> Session:
        session = Session(self._conninfo, self._libdir)
        session.configure({"default_transaction_read_only": "on", "client_encoding": "UTF8"})
        session.configure(self._settings)
        return session

    def settle(self, *, empty_cache: bool) -> None:
        pass

    def pgbench(self, arguments: tuple[str, ...], settings: Settings) -> float:
        raise BenchError("pgbench only runs on a throwaway server")
