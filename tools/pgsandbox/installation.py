"""A PostgreSQL installation, and private copies of it that can take extra files."""

import copy
import os
import re
import shutil
import subprocess
from pathlib import Path


class SandboxError(Exception):
    """A server could not be set up; the message says why."""


class Installation:
    """The directories and version that a pg_config reports."""

    def __init__(self, pg_config: str | Path = "pg_config") -> None:
        options = ["--bindir", "--libdir", "--pkglibdir", "--sharedir", "--version"]
        try:
            output = subprocess.check_output([pg_config, *options], text=True)
            *directories, self.version = output.splitlines()
            self.bindir, self.libdir, self.pkglibdir, self.sharedir = map(Path, directories)
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            raise SandboxError(f"{pg_config} is not a working pg_config: {error}") from None
        if not (self.bindir / "postgres").exists():
            raise SandboxError(f"{self.version} has no server: {self.bindir}/postgres is missing")
        self.major = int(self.version.split()[1][:2])

    def has_library(self, name: str) -> bool:
        return (self.pkglibdir / f"{name}.so").exists()

    def extensions(self) -> list[str]:
        return [control.stem for control in (self.sharedir / "extension").glob("*.control")]

    def relocate(self, root: Path) -> "Installation":
        """Mirrors this installation under `root`, as symbolic links, and returns the mirror.

        A server finds its other directories relative to its executable, so only that is copied.
        """
        prefix = Path(os.path.commonpath([self.bindir, self.pkglibdir, self.sharedir]))
        for directory in (self.bindir, self.pkglibdir, self.sharedir / "extension"):
            inner = directory.relative_to(prefix)
            for step in (*reversed(inner.parents), inner):
                _link_entries(prefix / step, root / step)
        mirror = copy.copy(self)
        mirror.bindir = root / self.bindir.relative_to(prefix)
        mirror.pkglibdir = root / self.pkglibdir.relative_to(prefix)
        mirror.sharedir = root / self.sharedir.relative_to(prefix)
        _copy_into(self.bindir / "postgres", mirror.bindir)
        if (prefix / "conda-meta").is_dir():
            moves = {self.pkglibdir: mirror.pkglibdir, self.sharedir: mirror.sharedir}
            _rewrite_paths(mirror.bindir / "postgres", moves)
        return mirror

    def stage(self, build: Path) -> None:
        """Puts deformjit's files from a CMake build tree into this mirror."""
        products = build / f"pg-{self.major}"
        if not products.is_dir():
            products = build / "pg"
        if not (products / "deformjit.so").exists():
            raise SandboxError(f"{products}/deformjit.so is missing; build the project first")
        _copy_into(products / "deformjit.so", self.pkglibdir)
        _copy_into(build / "bin" / "deformjit-gen", self.bindir)
        for file in (products / "deformjit.control", *products.glob("deformjit--*.sql")):
            _copy_into(file, self.sharedir / "extension")


def configured_pg_config(build: Path) -> str:
    """The pg_config that a build tree was configured with, or else the one on the PATH."""
    cache = build / "CMakeCache.txt"
    entry = cache.exists() and re.search(r"^PG_CONFIG:\w+=(.+)", cache.read_text(), re.MULTILINE)
    return entry[1] if entry else "pg_config"


def _link_entries(original: Path, mirror: Path) -> None:
    """Makes `mirror` a real directory that links to each entry of `original`."""
    if mirror.is_symlink():
        mirror.unlink()
    elif mirror.exists():
        return
    mirror.mkdir()
    mirror.chmod(0o755)
    for entry in original.iterdir():
        (mirror / entry.name).symlink_to(entry)


def _copy_into(file: Path, directory: Path) -> None:
    # Writing through a link would change the real installation.
    target = directory / file.name
    target.unlink(missing_ok=True)
    shutil.copy2(file, target)
    target.chmod(0o755)


def _rewrite_paths(executable: Path, moves: dict[Path, Path]) -> None:
    """Moves a conda executable the way conda does, by overwriting its NUL-padded paths.

    It cannot find relative directories: the length of its build prefix is compiled in.
    """
    image = executable.read_bytes()
    for old, new in moves.items():
        size = max(len(bytes(old)), len(bytes(new))) + 1
        padded = bytes(old).ljust(size, b"\0")
        if padded not in image:
            raise SandboxError(f"{executable} has no room to replace {old} by {new}")
        image = image.replace(padded, bytes(new).ljust(size, b"\0"))
    executable.write_bytes(image)
