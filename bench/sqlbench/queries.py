"""What is timed, and the reader of query files."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from pgsandbox import Settings

from . import BenchError


@dataclass(frozen=True)
class Query:
    # Queries of one section share a geometric mean.
    section: str
    name: str
    sql: str
    # Untimed, in the same transaction: what comes first, and a proof of what `sql` does not show.
    before: str = ""
    check: str = ""
    settings: Settings = field(default_factory=dict)
    deformjit_settings: Settings = field(default_factory=dict)
    # Every engine gets a new connection for every run.
    fresh: bool = False
    # Arguments of a pgbench run that is timed in place of `sql`.
    pgbench: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.section}/{self.name}"


_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?\*/) | [eE]'(?:\\.|''|[^'\\])*' | '[^']*' | "[^"]*"
        | (?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag) | \w[\w$]* | .""",
    re.VERBOSE | re.DOTALL,
)


def read_queries(file: Path, section: str) -> list[Query]:
    """Splits a file at semicolons. A one-word comment before a statement names it."""
    queries: list[Query] = []
    name, text = "", ""
    for token in _TOKEN.finditer(file.read_text(encoding="utf-8-sig") + "\n;"):
        if token[0] == ";":
            if text:
                number = str(len(queries) + 1)
                if any(query.name == name for query in queries):
                    name = f"{name}-{number}"
                queries.append(Query(section, name or number, text.rstrip()))
            name, text = "", ""
        elif text or not (token["comment"] or token[0].isspace()):
            text += token[0]
        elif word := re.fullmatch(r"--\s*([\w.-]+)\s*", token[0]):
            name = word[1]
    if not queries:
        raise BenchError(f"{file} holds no query")
    return queries
