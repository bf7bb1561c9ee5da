"""Times SQL workloads under the interpreter and JIT providers, and compares their answers."""

import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent


class BenchError(Exception):
    """The benchmark cannot go on; the message says why."""


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
