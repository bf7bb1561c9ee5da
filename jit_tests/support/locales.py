"""Databases in several encodings, and the collations that each can use."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import start_server
from pgsandbox import Server, Session

_CATEGORIES = """COLLATE TIME NUMERIC MONETARY MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT
    IDENTIFICATION"""


@contextmanager
def server_with_turkish() -> Iterator[Server]:
    """It has the libc locales turkish.UTF-8 and turkish.ISO-8859-9, where I and i are no pair."""
    # A real locale's order takes seconds to compile.
    source = 'LC_CTYPE\ncopy "tr_TR"\nEND LC_CTYPE\n' + "".join(
        f'LC_{name}\ncopy "C"\nEND LC_{name}\n' for name in _CATEGORIES.split()
    )
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        for charset in ("UTF-8", "ISO-8859-9"):
            command = ["localedef", "--quiet", "-f", charset, f"{folder}/turkish.{charset}"]
            subprocess.run(command, input=source, text=True, check=True)
        os.environ["LOCPATH"] = folder
        with start_server() as server:
            yield server


def new_database(server: Server, name: str, options: str) -> Session:
    server.connect().run(f"CREATE DATABASE {name} TEMPLATE template0 {options}")
    db = server.connect(name)
    db.run("CREATE EXTENSION deformjit")
    return db


def has_icu(db: Session) -> bool:
    return db.value("SELECT count(*) FROM pg_collation WHERE collname = 'und-x-icu'") == "1"
