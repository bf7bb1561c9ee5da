"""bench/memory: how much more memory a backend needs with deformjit than with jit = off."""

import argparse
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from pgsandbox import Installation, Row, SandboxError, Server, Settings, configured_pg_config

from . import BENCH, BenchError, options, progress
from .engines import INTERPRETER, WARM
from .measure import kernel_rows
from .queries import Query, built_in_queries
from .report import align, format_kernels
from .targets import SERVER_SETTINGS, Throwaway
from .workloads import from_script

# Memory that grows with every execution shows from the second on.
_EXECUTIONS = 3


@dataclass(frozen=True)
class _Run:
    megabytes: float
    # The part that is pages of programs and libraries, which backends share.
    file_megabytes: float
    answer: Counter[Row]
    kernels: Counter[str]


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/memory", description=__doc__)
    add = parser.add_argument
    add("--partitions", type=options.count, default=1000, metavar="N", help="default: 1000")
    add("--build", type=Path, default=BENCH.parent / "build", metavar="DIR", help="default: build")
    add("--pg-config", metavar="PATH", help="default: the one that the build was configured with")
    arguments = parser.parse_args()
    try:
        installation = Installation(arguments.pg_config or configured_pg_config(arguments.build))
        with Server(installation, arguments.build, SERVER_SETTINGS) as server:
            print("\n".join(align(_table(Throwaway(server), arguments.partitions))))
    except (BenchError, SandboxError, OSError) as error:
        progress(f"bench/memory: {error}")
        return 1
    return 0


def _table(target: Throwaway, partitions: int) -> list[list[str]]:
    queries = built_in_queries("partitions")
    script = BENCH / "workloads" / "partitions.sql"
    target.load(from_script("partitions", script, queries, partitions=partitions))
    rows = [
        [
            f"{partitions} partitions",
            "jit = off MB",
            "deformjit MB",
            "more MB",
            "more",
            "of it files",
            "kernels",
        ]
    ]
    for query in queries:
        theirs = _run(target, query, INTERPRETER.settings)
        target.settle(empty_cache=True)
        runs = {"cold": _run(target, query, WARM.settings)}
        target.settle(empty_cache=False)
        _run(target, query, {**WARM.settings, "deformjit.compile": "eager"})
        runs["warm"] = _run(target, query, WARM.settings)
        for cache, ours in runs.items():
            if ours.answer != theirs.answer:
                raise BenchError(f"{query.name}: the {cache} answer is not the interpreter's")
            more = ours.megabytes - theirs.megabytes
            figures = [f"{theirs.megabytes:.1f}", f"{ours.megabytes:.1f}", f"{more:+.1f}"]
            share = f"{more / theirs.megabytes:+.1%}"
            files = f"{ours.file_megabytes - theirs.file_megabytes:+.1f}"
            rows.append(
                [f"{query.name}, {cache}", *figures, share, files, format_kernels(ours.kernels)]
            )
    return rows


def _run(target: Throwaway, query: Query, settings: Settings) -> _Run:
    with target.connect() as db:
        db.configure(settings)
        for _ in range(_EXECUTIONS):
            rows = db.run(query.sql).rows
        return _Run(*_peak_megabytes(db.pid), Counter(rows), +kernel_rows(db))


def _peak_megabytes(pid: int) -> tuple[float, float]:
    """The largest resident size so far without shared buffers, and the size of mapped files."""
    status = Path(f"/proc/{pid}/status").read_text()
    kilobytes = dict(re.findall(r"^(\w+):\s+(\d+) kB", status, re.MULTILINE))
    return (int(kilobytes["VmHWM"]) - int(kilobytes["RssShmem"])) / 1024, int(
        kilobytes["RssFile"]
    ) / 1024
