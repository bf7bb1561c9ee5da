"""The queries of a user's file: which statements are timed, and under which names."""

import re
from pathlib import Path

from . import BenchError
from .queries import Query, Statement
from .script import ScriptReader

# These match a statement's words. What changes the session is run, but not timed.
_SESSION = re.compile(
    r"""(set|reset|prepare|deallocate|discard|load)\s
      | select\s(pg_catalog\s\.\s)?set_config\s
      | create\s(or\sreplace\s)?((global|local)\s)?temp(orary)?\s
      | create\s(or\sreplace\s)?\w+\spg_temp\s\.
      | (select|with)\s.*(?<!\sinsert)(?<!\smerge)\sinto\s((global|local)\s)?temp(orary)?\s""",
    re.VERBOSE | re.DOTALL,
)
_REFUSALS = {
    r"(begin|start|commit|end|rollback|abort|savepoint|release|prepare transaction) "
    r"|set (local|transaction|constraints) ": "each query runs in a transaction of its own, "
    "so the file cannot control transactions; a plain SET applies to the queries after it",
    r"copy .*(from|to) (stdin|stdout) ": "COPY to or from the client cannot be timed; "
    "load data with --setup",
}


def read_queries(file: Path, tools: Path) -> list[Query]:
    queries: dict[str, Query] = {}
    session: tuple[Statement, ...] = ()
    name = ""
    for statement in ScriptReader(tools).statements(file):
        for pattern, reason in _REFUSALS.items():
            if re.match(pattern, statement.words):
                raise BenchError(f"{statement.origin}: {reason}")
        name = statement.name or name
        if _SESSION.match(statement.words):
            session += (statement,)
            continue
        number = len(queries) + 1
        name = name or str(number)
        while name in queries:
            name += f"-{number}"
        queries[name] = Query(file.stem, name, statement.sql, statement.origin, session)
        name = ""
    if not queries:
        raise BenchError(f"{file} holds no query")
    return list(queries.values())
