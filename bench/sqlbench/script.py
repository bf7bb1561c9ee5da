"""Cuts a user's psql script into statements, with PostgreSQL's own scanner."""

import codecs
import importlib
import re
import shlex
import site
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import BENCH, BenchError, packages
from .queries import Statement

# Meta-commands that only change what psql prints, or that pg_dump puts round its output.
_HARMLESS = re.compile(
    r"""(a|C|echo|f|H|pset|qecho|t|T|timing|warn|x|restrict|unrestrict)(\s.*)?
      | (un)?set\s+(ECHO|ECHO_HIDDEN|ON_ERROR_STOP|QUIET|SHOW_CONTEXT|VERBOSITY)(\s.*)?
      | encoding\s+'?(?i:utf-?8)'?""",
    re.VERBOSE,
)
_INCLUDE = re.compile(r"(?:i|ir|include|include_relative)\s+(.+)")
_NAME = re.compile(r"--\s*([^\W_][\w.-]*)\s*")


@dataclass(frozen=True)
class ScriptStatement(Statement):
    # The last one-word comment before it.
    name: str
    # Its tokens in lower case, with a space after each and none inside.
    words: str


@dataclass(frozen=True)
class _Token:
    # The scanner's name for it, or "META" for a meta-command.
    kind: str
    start: int
    end: int


def require_text(file: Path, start: bytes) -> None:
    """Refuses, by its first bytes, a file that psql would misread."""
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise BenchError(f"{file} is in UTF-16, which psql cannot read; save it as UTF-8")
    if start.startswith(b"PGDMP"):
        raise BenchError(f"{file} is an archive; `pg_restore --file` turns it into a script")
    if b"\0" in start:
        raise BenchError(f"{file} holds NUL bytes; unpack it, or save it as UTF-8 if it is UTF-16")


class ScriptReader:
    def __init__(self, tools: Path) -> None:
        """`tools` is the directory in which the scanner is installed."""
        packages.install(BENCH / "requirements-queries.txt", tools, "--queries")
        site.addsitedir(sysconfig.get_path("platlib", "venv", {"platbase": str(tools)}))
        self._pglast = importlib.import_module("pglast.parser")

    def statements(self, file: Path, outer: tuple[Path, ...] = ()) -> Iterator[ScriptStatement]:
        """`outer` are the files that include this one."""
        text = _read(file)
        name = sql = comments = words = ""
        start = previous = depth = 0
        for token in self._tokens(file, text):
            gap, source = text[previous : token.start], text[token.start : token.end]
            previous = token.end
            if source.strip() in (";", "\\g", "\\gx", "") and (depth == 0 or source != ";"):
                if words:
                    yield ScriptStatement(sql, _origin(file, text, start), name, words)
                    name, words, depth = "", "", 0
                sql, comments = "", ""
            elif token.kind == "META":
                origin = _origin(file, text, token.start)
                comments += gap if words else ""
                if not words and (included := _included(source, file, origin)):
                    if included.resolve() in (including := (*outer, file.resolve())):
                        raise BenchError(f"{origin}: {included} includes itself")
                    yield from self.statements(included, including)
                elif re.search(r"[\\`]", source[1:]) or not _HARMLESS.fullmatch(source[1:].strip()):
                    raise BenchError(f"{origin}: a file of queries cannot use {source.strip()}")
            elif token.kind in ("SQL_COMMENT", "C_COMMENT"):
                starts_line = token.start == len(gap) or "\n" in gap or "\r" in gap
                if words:
                    comments += gap + source
                elif starts_line and (word := _NAME.fullmatch(source)):
                    name = word[1]
            else:
                if not words:
                    start, gap = token.start, ""
                sql, comments = sql + comments + gap + source, ""
                words += "_".join(source.lower().split()) + " "
                depth = max(0, depth + _nesting(token.kind, words, depth))

    def _tokens(self, file: Path, text: str) -> Iterator[_Token]:
        """Ends with an empty token."""
        # To the scanner all other characters are letters, and this keeps its offsets ours.
        plain = re.sub(r"[^\0-\x7f]", "_", text)
        position = 0
        while True:
            # What follows a backslash is not SQL, so an error after one does not count.
            tokens, error = self._scan(plain, position)
            for token in tokens:
                if token.kind == "ASCII_92":
                    position = token.start + len(
                        re.split(r"[\r\n]", plain[token.start :], maxsplit=1)[0]
                    )
                    yield _Token("META", token.start, position)
                    break
                yield token
            else:
                if error:
                    raise BenchError(f"{_origin(file, text, error.start)}: {error.kind}")
                yield _Token("END", len(text), len(text))
                return

    def _scan(self, text: str, start: int) -> tuple[list[_Token], _Token | None]:
        """The tokens up to the first error, and that error with its message as the kind."""
        end, error = len(text), None
        while True:
            try:
                found = self._pglast.scan(text[start:end])
            except self._pglast.ParseError as failure:
                message, offset = failure.args
                end = end - 1 if offset is None else min(start + offset, end - 1)
                error = error or _Token(message.partition(" at or near ")[0], end, end)
            else:
                return [_Token(t.name, start + t.start, start + t.end + 1) for t in found], error


def _read(file: Path) -> str:
    # As bytes, since a carriage return inside a literal is part of its value.
    content = file.read_bytes().removeprefix(codecs.BOM_UTF8)
    require_text(file, content)
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BenchError(f"{file}:{line}: this is not UTF-8; save the file as UTF-8") from None


def _origin(file: Path, text: str, offset: int) -> str:
    line = text.count("\n", 0, offset) + 1
    return f"{file}:{line}"


def _included(command: str, file: Path, origin: str) -> Path | None:
    include = _INCLUDE.fullmatch(command[1:].strip())
    if not include:
        return None
    try:
        (name,) = shlex.split(include[1].rstrip(";"))
    except ValueError:
        raise BenchError(f"{origin}: {command.strip()} does not name one file") from None
    if not (file.parent / name).is_file():
        raise BenchError(f"{origin}: there is no file {file.parent / name}")
    return file.parent / name


def _nesting(kind: str, words: str, depth: int) -> int:
    """A semicolon ends nothing inside parentheses or a function's BEGIN ATOMIC ... END."""
    if kind == "ASCII_40" or (kind == "CASE" and depth and " begin atomic " in words):
        return 1
    if kind == "ATOMIC" and words.startswith("create ") and words.endswith(" begin atomic "):
        return 1
    return -1 if kind == "ASCII_41" or (kind == "END_P" and " begin atomic " in words) else 0
