"""Looking at a server's processes, and standing between it and its compiler."""

import contextlib
import re
from pathlib import Path

from harness import wait_until
from pgsandbox import Server

# The real compiler then blocks, with its work done, on opening its output.
HANG_AT_OUTPUT = 'mkfifo "${1#--job=}.image.partial"'


class Compiler:
    """A script for deformjit.compiler that runs shell commands, and then deformjit-gen."""

    def __init__(self, server: Server, commands: str = "", *, held: bool = False) -> None:
        """If `held`, each run waits for `release`."""
        self.path = server.directory / f"compiler-{len(list(server.directory.glob('compiler-*')))}"
        self._starts = self.path.with_suffix(".starts")
        self._hold = self.path.with_suffix(".hold")
        self._starts.touch()
        server.give(self._starts)
        if held:
            self.hold()
        self.path.write_text(f"""#!/bin/sh
echo $$ >> '{self._starts}'
while [ -e '{self._hold}' ]; do sleep 0.02; done
{commands}
exec '{server.installation.bindir}/deformjit-gen' "$@"
""")
        self.path.chmod(0o755)
        self.settings = {"deformjit.compiler": self.path}

    def hold(self) -> None:
        self._hold.touch()

    def release(self) -> None:
        self._hold.unlink()

    def started(self) -> list[int]:
        """The process ids of all runs so far."""
        return [int(pid) for pid in self._starts.read_text().split()]

    def await_start(self, count: int = 1) -> int:
        wait_until(lambda: len(self.started()) >= count, f"{count} compilers have started")
        return self.started()[count - 1]


def images(server: Server) -> list[Path]:
    return sorted(server.cache.glob("*.image"))


def complaints(server: Server) -> list[str]:
    """The causes that the log gives for interpreting."""
    return re.findall(r"LOG: +deformjit interprets instead of compiling: (.*)", server.log())


def status(pid: int) -> dict[str, str]:
    """The fields of /proc/PID/status; none if the process is gone."""
    with contextlib.suppress(OSError):
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        return {name: value.strip() for name, _, value in (n.partition(":") for n in lines)}
    return {}


def children(pid: int) -> list[int]:
    """Zombies too."""
    everyone = (int(process.name) for process in Path("/proc").glob("[0-9]*"))
    return [other for other in everyone if status(other).get("PPid") == str(pid)]


def await_child(pid: int) -> int:
    wait_until(lambda: children(pid), f"process {pid} has a child")
    return children(pid)[0]


def await_exit(pid: int, seconds: float = 60) -> None:
    wait_until(lambda: status(pid).get("State", "Z")[0] == "Z", f"{pid} has ended", seconds)


def private_kb(pid: int) -> int:
    """Resident memory that is backed by no file, and so not shared buffers or libraries."""
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(rollup.partition("Anonymous:")[2].split()[0])


def mappings(pid: int) -> list[list[str]]:
    """The fields of each line of /proc/PID/maps."""
    return [line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines()]


def code_kb(pid: int) -> int:
    """Executable memory that is backed by no file, which is loaded kernels."""
    spans = [line[0].split("-") for line in mappings(pid) if "x" in line[1] and len(line) == 5]
    return sum(int(end, 16) - int(start, 16) for start, end in spans) // 1024
