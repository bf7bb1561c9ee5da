"""Python packages that only some runs need, installed on first use."""

import fcntl
import subprocess
import venv
from pathlib import Path

from . import BenchError, progress


def install(requirements: Path, directory: Path, purpose: str) -> Path:
    """Makes a virtual environment with these packages, once; returns its bin directory."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    installed = directory / requirements.name
    with directory.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not installed.exists() or installed.read_text() != requirements.read_text():
            progress(f"installing what {purpose} needs in {directory}")
            venv.create(directory, with_pip=True, clear=True)
            options = ["--quiet", "--disable-pip-version-check", "--only-binary=:all:"]
            pip = [str(directory / "bin" / "pip"), "install", *options, "-r", str(requirements)]
            if subprocess.run(pip).returncode:
                raise BenchError(f"pip could not install {requirements}, which {purpose} needs")
            installed.write_text(requirements.read_text())
    return directory / "bin"
