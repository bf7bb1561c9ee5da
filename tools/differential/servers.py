"""What the comparisons share: their server options, and reading that server's log."""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pgsandbox import (
    Installation,
    Server,
    Settings,
    configured_pg_config,
    find_trouble,
    parse_setting,
)

# A transition kernel only stands in for an aggregate one, and btree kernels are off by default.
MAIN_KINDS = ("deform", "qual", "project", "scan", "aggregate", "join", "sort")
# Our sorter and our windows are not generated code, but their rows are counted too.
WITHOUT_KERNEL = ("sorter", "window")

_PROJECT = Path(__file__).resolve().parents[2]
_COUNTERS = re.compile(r"LOG:  deformjit (\w+)(?: kernels)?: (rows=.*)")
_SETTINGS: Settings = {
    "deformjit.compile": "eager",
    "deformjit.log_stats": "on",
    "deformjit.cache_size": "4GB",
    # A loaded machine must not turn a compilation into a silent fallback.
    "deformjit.compile_timeout": "10min",
}


def add_server_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--build", type=Path, default=_PROJECT / "build", help="build directory (default: build)"
    )
    parser.add_argument("--pg-config", help="the server to test (default: the build's)")
    parser.add_argument(
        "--set",
        type=parse_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a further server setting; may be repeated",
    )
    parser.add_argument(
        "--expect",
        nargs="+",
        choices=(*MAIN_KINDS, *WITHOUT_KERNEL, "transition", "btree"),
        metavar="KIND",
        help="the kinds of kernel that must each run (default: the main kinds)",
    )


def start_server(arguments: argparse.Namespace, settings: Settings, **options: Any) -> Server:
    """A server with the provider eager, whose backends log their counters as they exit."""
    installation = Installation(pg_config(arguments))
    settings = {**_SETTINGS, **dict(arguments.set), **settings}
    return Server(installation, arguments.build, settings, **options)


def pg_config(arguments: argparse.Namespace) -> str:
    return str(arguments.pg_config or configured_pg_config(arguments.build))


def trouble_in(log: str, totals: dict[str, Counter[str]], kinds: Sequence[str]) -> list[str]:
    """Crashes, failed assertions and leaks; and fallbacks, which would hide a wrong answer."""
    problems = find_trouble(log)
    if idle := [kind for kind in kinds if not totals.get(kind, Counter())["rows"]]:
        problems.append(f"no kernel ran of kind {', '.join(idle)}; --expect names those that must")
    if any(counters["failed"] for counters in totals.values()):
        problems.append("some kernels did not compile; see the server log")
    return problems


def kernel_totals(log: str) -> dict[str, Counter[str]]:
    """Each kind's counters, summed over the backends and parallel workers that have exited."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for kind, counters in _COUNTERS.findall(log):
        totals[kind].update({name: int(n) for name, n in re.findall(r"(\w+)=(\d+)", counters)})
    return dict(totals)


def print_totals(totals: dict[str, Counter[str]], shares: dict[str, float] | None = None) -> None:
    """`shares` has the part of all queries in which each kind ran, and in which "all" any did."""
    columns = ("rows", "handed_back", "compiled", "failed")
    kernels = {kind: totals[kind] for kind in sorted(totals) if kind not in WITHOUT_KERNEL}
    lines = {**kernels, "all": sum(kernels.values(), Counter[str]())}
    lines |= {kind: totals[kind] for kind in WITHOUT_KERNEL if kind in totals}
    headings = (*columns, "of queries") if shares else columns
    print(f"{'kernel':<12}", *(f"{name:>14}" for name in headings))
    for kind, counters in lines.items():
        share = [f"{shares.get(kind, 0):>14.1%}"] if shares else []
        print(f"{kind:<12}", *(f"{counters[name]:>14,}" for name in columns), *share)
