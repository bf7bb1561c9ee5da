"""Compiles and runs kernels for the target, and with the seed, that the command line names."""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_parser = argparse.ArgumentParser()
_parser.add_argument("--target", help="run under qemu-user: aarch64 or s390x")
_parser.add_argument("--cpu", help="as for deformjit-gen")
_parser.add_argument("--tier", default="optimized", help="as for deformjit-gen")
_parser.add_argument("--seed", type=int, default=1)
_parser.add_argument("--scale", type=float, default=1, help="multiplies the number of kernels")
options = _parser.parse_args()


def seeded(count: int) -> Iterator[random.Random]:
    """A generator of random numbers for each of about `count` kernels."""
    for number in range(max(1, round(count * options.scale))):
        yield random.Random(f"{options.seed} {number}")


def sampled(cases: list[T]) -> list[T]:
    """All of the cases, or at a scale below 1 that share of them."""
    count = min(len(cases), round(len(cases) * options.scale))
    return random.Random(options.seed).sample(cases, count)


def _output(*command: str | Path, text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, f"{command[0]} ended with {done.returncode}: {done.stderr}"
    return done.stdout


@contextmanager
def run(description: str, rows: list[str]) -> Iterator[list[str]]:
    """Gives the lines of results. If they fail a check, the two files are kept."""
    folder = Path(tempfile.mkdtemp(prefix="deformjit-kernel-"))
    kernel_file, rows_file, image = folder / "kernel", folder / "rows", folder / "image"
    kernel_file.write_text(description)
    rows_file.write_text("\n".join(rows) + "\n")
    generator = ["deformjit-gen", str(kernel_file), f"--tier={options.tier}"]
    generator += [f"--cpu={options.cpu}"] if options.cpu else []
    try:
        if options.target:
            _output(*generator, f"--target={options.target}", "--emit=image", "-o", image)
            program = shutil.which(f"run-image-{options.target}") or "run-image"
            outline = _output("write-outline", text=description)
            results = _output(f"qemu-{options.target}", program, image, rows_file, text=outline)
        else:
            results = _output(*generator, f"--run={rows_file}")
        yield results.splitlines()
    except AssertionError:
        print(f"{description}\nrepeat: {' '.join(generator)} --run={rows_file}", file=sys.stderr)
        raise
    shutil.rmtree(folder)
