"""Connections through libpq, with values as text and errors and notices as data."""

import ctypes
import functools
import select
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from .installation import SandboxError

Row = tuple[str | None, ...]
Settings = Mapping[str, object]

_Pointer, _Text, _Int = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int
_NoticeReceiver = ctypes.CFUNCTYPE(None, _Pointer, _Pointer)
_SIGNATURES = {
    "PQconnectdb": (_Pointer, _Text),
    "PQstatus": (_Int, _Pointer),
    "PQtransactionStatus": (_Int, _Pointer),
    "PQerrorMessage": (_Text, _Pointer),
    "PQbackendPID": (_Int, _Pointer),
    "PQsocket": (_Int, _Pointer),
    "PQsetNoticeReceiver": (_Pointer, _Pointer, _NoticeReceiver, _Pointer),
    "PQsendQuery": (_Int, _Pointer, _Text),
    "PQconsumeInput": (_Int, _Pointer),
    "PQisBusy": (_Int, _Pointer),
    "PQgetResult": (_Pointer, _Pointer),
    "PQfinish": (None, _Pointer),
    "PQresultStatus": (_Int, _Pointer),
    "PQresultErrorField": (_Text, _Pointer, _Int),
    "PQresultErrorMessage": (_Text, _Pointer),
    "PQcmdStatus": (_Text, _Pointer),
    "PQntuples": (_Int, _Pointer),
    "PQnfields": (_Int, _Pointer),
    "PQfname": (_Text, _Pointer, _Int),
    "PQgetisnull": (_Int, _Pointer, _Int, _Int),
    "PQgetvalue": (_Text, _Pointer, _Int, _Int),
    "PQclear": (None, _Pointer),
}
_CONNECTION_OK, _TRANSACTION_IDLE = 0, 0
_COPY_STATUSES, _FATAL_ERROR = (3, 4, 8), 7


@functools.cache
def _load_libpq(libdir: Path) -> ctypes.CDLL:
    # The system's copy comes first: it agrees with the OpenSSL that Python may have loaded.
    for name in ("libpq.so.5", str(libdir / "libpq.so.5")):
        try:
            library = ctypes.CDLL(name)
        except OSError:
            continue
        for function, (result, *arguments) in _SIGNATURES.items():
            getattr(library, function).restype = result
            getattr(library, function).argtypes = arguments
        return library
    raise SandboxError(f"libpq.so.5 is neither on the library path nor in {libdir}")


def _decode(text: bytes | None) -> str:
    return (text or b"").decode(errors="backslashreplace")


@dataclass(frozen=True)
class Message:
    """An error or a notice. A lost connection is an error without a SQLSTATE."""

    severity: str
    sqlstate: str
    text: str
    detail: str = ""
    hint: str = ""
    context: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, [f"{self.severity}:", self.text, self.detail, self.hint]))


@dataclass
class Result:
    """What the last statement of a query string gave, with the notices of all its statements."""

    columns: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    tag: str = ""
    error: Message | None = None
    notices: list[Message] = field(default_factory=list)
    # From sending to the last row's arrival, without the time that Python takes to decode it.
    seconds: float = field(default=0, compare=False)

    def records(self) -> list[dict[str, str | None]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


class QueryError(SandboxError):
    def __init__(self, error: Message, sql: str) -> None:
        super().__init__(f"{error}\n  in: {sql[:500]}")
        self.error = error


class Session:
    """One connection. `send` and `wait` let several of them work at the same time."""

    def __init__(self, conninfo: str, libdir: Path) -> None:
        self._pq = _load_libpq(libdir)
        self._connection = self._pq.PQconnectdb(conninfo.encode())
        if self._pq.PQstatus(self._connection) != _CONNECTION_OK:
            reason = self._connection_error().text
            self.close()
            raise SandboxError(reason)
        self.pid: int = self._pq.PQbackendPID(self._connection)
        self._notices: list[Message] = []
        self._sent_at = 0.0
        self._receiver = _NoticeReceiver(lambda _, notice: self._notices.append(self._read(notice)))
        self._pq.PQsetNoticeReceiver(self._connection, self._receiver, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._pq.PQfinish(self._connection)
        self._connection = None

    @property
    def in_transaction(self) -> bool:
        return bool(self._pq.PQtransactionStatus(self._connection) != _TRANSACTION_IDLE)

    def run(self, sql: str) -> Result:
        """Runs statements that must succeed; raises QueryError otherwise."""
        result = self.attempt(sql)
        if result.error:
            raise QueryError(result.error, sql)
        return result

    def attempt(self, sql: str) -> Result:
        """Runs statements that may fail; the error is in the result."""
        self.send(sql)
        return self.wait()

    def value(self, sql: str) -> str | None:
        """The value of a query with one row and one column."""
        ((value,),) = self.run(sql).rows
        return value

    def set(self, name: str, value: object) -> None:
        quoted = str(value).replace("'", "''")
        self.run(f"SET \"{name}\" = '{quoted}'")

    def configure(self, settings: Settings) -> None:
        for name, value in settings.items():
            self.set(name, value)

    @contextmanager
    def rolled_back(self, settings: Settings) -> Iterator[None]:
        """Applies settings for a block, then undoes them and the block's work. Can be nested."""
        begin, undo = "BEGIN", "ROLLBACK"
        if self.in_transaction:
            begin, undo = "SAVEPOINT nested", "ROLLBACK TO nested; RELEASE nested"
        self.run(begin)
        try:
            self.configure(settings)
            yield
        except QueryError:
            self.attempt(undo)
            raise
        self.run(undo)

    def send(self, sql: str) -> None:
        """Starts statements without waiting for them."""
        self._sent_at = time.perf_counter()
        if not self._pq.PQsendQuery(self._connection, sql.encode()):
            raise QueryError(self._connection_error(), sql)

    def wait(self, timeout: float | None = None) -> Result:
        """Finishes what `send` started. After a TimeoutError it can be called again."""
        result = Result()
        while True:
            # Waiting here and not inside libpq lets Ctrl-C through.
            while self._pq.PQisBusy(self._connection):
                if not select.select([self._pq.PQsocket(self._connection)], [], [], timeout)[0]:
                    raise TimeoutError(f"backend {self.pid} gave no answer in {timeout} s")
                if not self._pq.PQconsumeInput(self._connection):
                    break
            handle = self._pq.PQgetResult(self._connection)
            if not handle:
                result.notices, self._notices = self._notices, []
                return result
            # A FATAL error is followed by libpq's own about the lost connection.
            if not result.error:
                seconds = time.perf_counter() - self._sent_at
                result = self._read_result(handle)
                result.seconds = seconds
            self._pq.PQclear(handle)

    def _read_result(self, handle: int) -> Result:
        pq = self._pq
        status = pq.PQresultStatus(handle)
        if status == _FATAL_ERROR:
            return Result(error=self._read(handle))
        if status in _COPY_STATUSES:
            raise SandboxError("a Session cannot COPY to or from the client; use psql")
        columns = range(pq.PQnfields(handle))
        rows = [
            tuple(
                None if pq.PQgetisnull(handle, row, n) else _decode(pq.PQgetvalue(handle, row, n))
                for n in columns
            )
            for row in range(pq.PQntuples(handle))
        ]
        names = [_decode(pq.PQfname(handle, n)) for n in columns]
        return Result(names, rows, _decode(pq.PQcmdStatus(handle)))

    def _read(self, handle: int) -> Message:
        severity, sqlstate, text, *rest = (
            _decode(self._pq.PQresultErrorField(handle, ord(code))) for code in "VCMDHW"
        )
        text = text or _decode(self._pq.PQresultErrorMessage(handle)).strip()
        return Message(severity or "FATAL", sqlstate, text, *rest)

    def _connection_error(self) -> Message:
        return Message("FATAL", "", _decode(self._pq.PQerrorMessage(self._connection)).strip())
