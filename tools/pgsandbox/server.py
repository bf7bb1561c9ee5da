"""A private cluster and its postmaster."""

import argparse
import atexit
import contextlib
import ctypes
import hashlib
import os
import pwd
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from .installation import Installation, SandboxError
from .session import Session, Settings

_PORT = 5432  # Only names the socket inside the private directory.
_START_SECONDS = 120
_STOP_SECONDS = 60
_PR_SET_PDEATHSIG = 1
_BASE_SETTINGS: Settings = {"listen_addresses": "", "port": _PORT, "fsync": "off"}
_PROVIDER_SETTINGS: Settings = {"jit_provider": "deformjit", "jit": "on", "jit_above_cost": 0}


class Server:
    """A running throwaway server; leaving its `with` block stops and removes it.

    build:    a CMake build tree, whose deformjit becomes the JIT provider. None: a stock server.
    settings: for postgresql.conf. Change `server.settings` and restart to alter them.
    data:     a data directory to keep afterwards, initialised if it is empty.
    primary:  another Server, of which this one becomes a hot standby.
    launcher: a command that runs the postmaster, such as ["valgrind"].
    locale:   initdb's options for the encoding and the locale.

    Start it from the main thread: the postmaster exits with the thread that started it.
    """

    def __init__(
        self,
        installation: Installation,
        build: Path | None = None,
        settings: Settings | None = None,
        *,
        data: Path | None = None,
        primary: "Server | None" = None,
        launcher: Sequence[str] = (),
        locale: Sequence[str] = ("--encoding=UTF8", "--locale=C.UTF-8"),
    ) -> None:
        self._postmaster: subprocess.Popen[bytes] | None = None
        self._sessions: list[Session] = []
        self._launcher = launcher
        # PostgreSQL refuses to run as root.
        self._owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        # Root's own TMPDIR may be closed to that user.
        parent = "/tmp" if self._owner else None
        self.directory = Path(tempfile.mkdtemp(prefix="pgsandbox-", dir=parent))
        atexit.register(self.close)
        self.data = data.absolute() if data else self.directory / "data"
        self.log_file = self.directory / "server.log"
        self.settings = {
            **_BASE_SETTINGS,
            "unix_socket_directories": self.directory,
            **(_PROVIDER_SETTINGS if build else {}),
            **(settings or {}),
        }
        try:
            self.give(self.directory)
            self.installation = installation.relocate(self.directory / "install")
            if build:
                self.installation.stage(build)
            self._create_cluster(primary, locale)
            self.start()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int:
        assert self._postmaster, "the server is stopped"
        return self._postmaster.pid

    @property
    def cache(self) -> Path:
        """deformjit's kernel cache."""
        return self.data / "pg_stat_tmp" / "deformjit"

    @property
    def socket(self) -> Path:
        return self.directory / f".s.PGSQL.{_PORT}"

    def log(self) -> str:
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    def compilers(self) -> list[int]:
        """The process ids of this server's running deformjit-gen children, orphans included."""
        program = self.installation.bindir / "deformjit-gen"
        pids = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "exe").readlink() == program:
                    pids.append(int(process.name))
        return pids

    def conninfo(self, database: str = "postgres", user: str = "postgres") -> str:
        # The empty values keep libpq from taking them from the environment.
        return (
            f"host='{self.directory}' port={_PORT} dbname='{database}' user='{user}' "
            "hostaddr='' options='' client_encoding=UTF8"
        )

    def connect(self, database: str = "postgres", user: str = "postgres") -> Session:
        """Opens a session, which stays open until it is closed or the server stops."""
        session = Session(self.conninfo(database, user), self.installation.libdir)
        self._sessions.append(session)
        return session

    def run(
        self, program: str, *arguments: str | Path, check: bool = True, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        """Runs psql, pgbench or another of the server's programs, as its user and aimed at it.

        Output and errors arrive together in `stdout`; `options` go to subprocess.run. That user
        may be unable to read the checkout, so pass scripts as `input`.
        """
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        try:
            done = subprocess.run(
                [self.installation.bindir / program, *arguments],
                **{**self._process_options(), **defaults, **options},
            )
        except PermissionError as error:
            raise SandboxError(
                f"{error}; under root the server runs as 'nobody', who must be able to read "
                "the PostgreSQL installation and the data directory"
            ) from None
        if check and done.returncode:
            raise SandboxError(f"{program} failed with status {done.returncode}:\n{done.stdout}")
        return done

    def psql(self, database: str, *arguments: str, **options: Any) -> None:
        """Runs a psql script, given as `input`, that must succeed."""
        self.run("psql", "-Xq", "--variable=ON_ERROR_STOP=1", *arguments, database, **options)

    def psql_file(self, database: str, script: Path, *arguments: str, **options: Any) -> None:
        """Runs a script that must succeed, as this process's user and in the script's directory.

        So \\i and \\copy find the files beside it, even if the server's user cannot read them.
        """
        caller = {"user": None, "group": None, "extra_groups": None, "errors": "backslashreplace"}
        file = f"--file={script.absolute()}"
        self.psql(database, file, *arguments, cwd=script.parent, **caller, **options)

    def give(self, path: Path) -> None:
        """Makes the server's user the owner of a file or directory."""
        if self._owner:
            os.chown(path, self._owner.pw_uid, self._owner.pw_gid)

    def start(self) -> None:
        configuration = self.data / "postgresql.conf"
        configuration.write_text("".join(map(_configuration_line, self.settings.items())))
        prctl = ctypes.CDLL(None).prctl
        with self.log_file.open("ab") as log:
            self._postmaster = subprocess.Popen(
                [*self._launcher, self.installation.bindir / "postgres", "-D", self.data],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                # Even if this process is killed, no server is left behind.
                preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGQUIT),
                **self._process_options(),
            )
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while self._postmaster and self._postmaster.poll() is None and time.monotonic() < deadline:
            try:
                self.connect().close()
            except SandboxError:
                time.sleep(0.02)
            else:
                return
        raise SandboxError(f"the server did not start:\n{self.log()[-2000:]}")

    def stop(self, *, immediate: bool = False) -> None:
        """Closes all sessions and shuts down; `immediate` makes the next start a recovery."""
        while self._sessions:
            self._sessions.pop().close()
        if not self._postmaster:
            return
        self._postmaster.send_signal(signal.SIGQUIT if immediate else signal.SIGINT)
        try:
            self._postmaster.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._postmaster.send_signal(signal.SIGQUIT)
            self._postmaster.wait()
            raise SandboxError(f"the server ignored a shutdown for {_STOP_SECONDS} s") from None
        finally:
            self._postmaster = None

    def restart(self) -> None:
        self.stop()
        self.start()

    def close(self) -> None:
        atexit.unregister(self.close)
        try:
            self.stop(immediate=self.data.is_relative_to(self.directory))
        finally:
            shutil.rmtree(self.directory, ignore_errors=True)

    def _create_cluster(self, primary: "Server | None", locale: Sequence[str]) -> None:
        marker = self.data / "pgsandbox"
        if marker.exists():
            if _is_running(self.data):
                raise SandboxError(f"{self.data} is in use by another server")
            return
        if self.data.exists() and any(self.data.iterdir()):
            raise SandboxError(f"{self.data} is not empty and was not made by this tool")
        self.data.mkdir(parents=True, exist_ok=True)
        self.data.chmod(0o700)
        self.give(self.data)
        if primary:
            options = ["--dbname", primary.conninfo(), "--write-recovery-conf", "--checkpoint=fast"]
            self.run("pg_basebackup", "--pgdata", self.data, "--no-sync", *options)
        else:
            self._initialise(["--username=postgres", "--auth=trust", "--data-checksums", *locale])
        marker.touch()
        self.give(marker)

    def _initialise(self, options: list[str]) -> None:
        """Runs initdb, or copies what it gave before if PGSANDBOX_TEMPLATES names a directory."""
        templates = os.environ.get("PGSANDBOX_TEMPLATES")
        initdb = (self.installation.bindir / "initdb").resolve()
        facts = (initdb, initdb.stat().st_ctime_ns, os.geteuid(), options)
        template = Path(templates or "", hashlib.sha256(repr(facts).encode()).hexdigest()[:16])
        if templates and template.exists():
            subprocess.run(["cp", "--archive", "-T", template, self.data], check=True)
            return
        self.run("initdb", "--pgdata", self.data, "--no-sync", *options)
        if templates:
            template.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=templates) as scratch:
                subprocess.run(["cp", "--archive", self.data, f"{scratch}/data"], check=True)
                # Another server may have been first.
                with contextlib.suppress(OSError):
                    Path(scratch, "data").rename(template)

    def _process_options(self) -> dict[str, Any]:
        environment = {name: value for name, value in os.environ.items() if name[:2] != "PG"}
        environment |= {"PGHOST": str(self.directory), "PGPORT": str(_PORT), "PGUSER": "postgres"}
        environment |= {"HOME": str(self.directory), "TMPDIR": str(self.directory)}
        environment |= {"LC_ALL": "C.UTF-8"}
        options: dict[str, Any] = {"env": environment, "cwd": self.directory}
        if self._owner:
            options |= {"user": self._owner.pw_uid, "group": self._owner.pw_gid, "extra_groups": []}
        return options


def _is_running(data: Path) -> bool:
    try:
        pid = (data / "postmaster.pid").read_text().partition("\n")[0]
    except FileNotFoundError:
        return False
    return Path("/proc", pid, "stat").exists() and bool(pid)


def _configuration_line(setting: tuple[str, object]) -> str:
    name, value = setting
    quoted = str(value).replace("\\", "\\\\").replace("'", "''")
    return f"{name} = '{quoted}'\n"


def find_trouble(log: str) -> list[str]:
    """The lines of a server's log that tell of a crash, a failed assertion or a leak."""
    return re.findall(
        r".*(?:terminated by signal|PANIC:|TRAP:|WARNING: .*(?:leak|not closed)).*", log
    )


def parse_setting(text: str) -> tuple[str, str]:
    """The argparse type of NAME=VALUE."""
    name, equals, value = text.partition("=")
    if not equals or not re.fullmatch(r"[\w.]+", name):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.lower(), value
