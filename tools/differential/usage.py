"""What a query has used: which kinds of kernel, and how much processor time."""

import os
import time
from collections import Counter
from pathlib import Path

from pgsandbox import Server

from . import servers
from .wire import Reply, Wire

_SECONDS_PER_TICK = 1 / os.sysconf("SC_CLK_TCK")


class Meter:
    """Reads the counters of one session, and those that parallel workers log as they exit."""

    QUERY = (
        "SELECT array_agg(rows), public.deformjit_sorted_rows(), public.deformjit_window_rows()"
        " FROM public.deformjit_counters()"
    )

    def __init__(self, server: Server, wire: Wire) -> None:
        self._server = server
        *_, reply = wire.exchange(
            "CREATE EXTENSION IF NOT EXISTS deformjit SCHEMA public",
            "SELECT kind, pg_backend_pid() FROM public.deformjit_counters()",
        )
        rows = reply.checked("reading the counters").results()[0].rows
        self._kinds = [*(str(kind) for kind, _ in rows), *servers.WITHOUT_KERNEL]
        self._schedule = f"/proc/{rows[0][1]}/schedstat"
        self._rows = [0] * len(self._kinds)
        self._log_size = server.log_file.stat().st_size

    def kinds_since(self, reply: Reply, with_workers: bool) -> set[str]:
        """The kinds that have seen rows since the last call. `reply` ends with QUERY's."""
        ((array, sorted_rows, window_rows),) = reply.results()[-1].rows
        rows = [*map(int, str(array)[1:-1].split(",")), int(str(sorted_rows))]
        rows.append(int(str(window_rows)))
        rows[-2] -= rows[-1]
        grown = zip(self._kinds, self._rows, rows, strict=True)
        self._rows = rows
        kinds = {kind for kind, before, now in grown if now > before}
        if with_workers:
            kinds |= {kind for kind, counters in self._new_totals().items() if counters["rows"]}
        return kinds

    def seconds(self) -> float:
        """The processor time of this program, the backend and past workers; not of compilers."""
        backend = int(_read(self._schedule).split()[0]) / 1e9
        postmaster = _read(f"/proc/{self._server.pid}/stat").rpartition(b")")[2]
        children = sum(map(int, postmaster.split()[13:15])) * _SECONDS_PER_TICK
        return time.process_time() + backend + children

    def _new_totals(self) -> dict[str, Counter[str]]:
        with self._server.log_file.open("rb") as log:
            log.seek(self._log_size)
            text = log.read()
        self._log_size += len(text)
        return servers.kernel_totals(text.decode(errors="replace"))


def _read(path: str) -> bytes:
    with Path(path).open("rb", buffering=0) as file:
        return file.read(4096)
