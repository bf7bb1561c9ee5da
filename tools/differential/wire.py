"""A connection that leaves the server's replies as bytes, so that equal ones need no decoding.

Through libpq, Python would spend more on fetching each value than the server on the whole query.
"""

import contextlib
import re
import socket
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pgsandbox import Message, QueryError, Result, Row, SandboxError

_HEADER = struct.Struct("!cI")
_LENGTH = struct.Struct("!i")
_PROTOCOL_3 = 3 << 16
_LOST = Message("FATAL", "", "the connection was lost")


@dataclass(frozen=True)
class Reply:
    """The messages that answer one string of statements, of which an error skips the rest."""

    data: bytes
    has_rows: bool
    error: Message | None

    @property
    def is_lost(self) -> bool:
        return self.error == _LOST

    def checked(self, sql: str) -> Self:
        if self.error:
            raise QueryError(self.error, sql)
        return self

    def results(self) -> list[Result]:
        """One for each statement that began."""
        results, result = [], Result()
        for kind, body in _messages(self.data):
            if kind == b"T":
                result.columns = list(map(_text, re.findall(rb"(?s)(.*?)\0.{18}", body[2:])))
            elif kind == b"D":
                result.rows.append(_row(body))
            elif kind == b"N":
                result.notices.append(_message(body))
            elif kind == b"C":
                result.tag = _text(body[:-1])
                results.append(result)
                result = Result()
        if self.error:
            results.append(Result(error=self.error, notices=result.notices))
        return results


class Wire:
    """A session of the user "postgres", whom the server must trust."""

    def __init__(self, path: Path) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.connect(str(path))
        self._buffer = bytearray()
        options = b"user\0postgres\0client_encoding\0UTF8\0\0"
        self._socket.sendall(struct.pack("!II", 8 + len(options), _PROTOCOL_3) + options)
        if error := self._receive().error:
            raise SandboxError(str(error))

    def close(self) -> None:
        self._socket.close()

    def exchange(self, *strings: str) -> list[Reply]:
        """Sends strings of statements all at once. Only short ones may follow a long reply."""
        bodies = [sql.encode() + b"\0" for sql in strings]
        with contextlib.suppress(ConnectionError):
            self._socket.sendall(b"".join(_HEADER.pack(b"Q", 4 + len(b)) + b for b in bodies))
        return [self._receive() for _ in strings]

    def _receive(self) -> Reply:
        buffer, read_header = self._buffer, _HEADER.unpack_from
        start, has_rows, error = 0, False, None
        while True:
            size = len(buffer)
            while start + _HEADER.size <= size:
                kind, length = read_header(buffer, start)
                end = start + 1 + length
                if end > size:
                    break
                if kind == b"D":
                    has_rows = True
                elif kind == b"E":
                    error = _message(bytes(buffer[start + _HEADER.size : end]))
                elif kind == b"Z":
                    reply = Reply(bytes(buffer[:start]), has_rows, error)
                    del buffer[:end]
                    return reply
                start = end
            try:
                more = self._socket.recv(1 << 16)
            except ConnectionError:
                more = b""
            if not more:
                return Reply(b"", False, _LOST)
            buffer += more


def _messages(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 0
    while start < len(data):
        kind, length = _HEADER.unpack_from(data, start)
        yield kind, data[start + _HEADER.size : start + 1 + length]
        start += 1 + length


def _row(body: bytes) -> Row:
    values, start = [], 2
    while start < len(body):
        (length,) = _LENGTH.unpack_from(body, start)
        start += _LENGTH.size
        values.append(None if length < 0 else _text(body[start : start + length]))
        start += max(length, 0)
    return tuple(values)


def _message(body: bytes) -> Message:
    fields = {field[0]: _text(field[1:]) for field in body.split(b"\0") if field}
    return Message(*(fields.get(code, "") for code in b"VCMDHW"))


def _text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")
