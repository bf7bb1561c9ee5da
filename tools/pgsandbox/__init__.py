"""Throwaway PostgreSQL servers with deformjit staged in, for tests, benchmarks and the demo.

    with Server(Installation("pg_config"), build=Path("build")) as server:
        print(server.connect().value("SELECT pg_jit_available()"))

A server has its own copy of the installation, its own data directory and its own Unix socket,
so no existing cluster or installed file is touched.
"""

from .installation import Installation, SandboxError, configured_pg_config
from .server import Server, find_trouble, parse_setting
from .session import Message, QueryError, Result, Row, Session, Settings

__all__ = [
    "Installation",
    "Message",
    "QueryError",
    "Result",
    "Row",
    "SandboxError",
    "Server",
    "Session",
    "Settings",
    "configured_pg_config",
    "find_trouble",
    "parse_setting",
]
