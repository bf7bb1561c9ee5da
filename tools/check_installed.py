"""Checks on a throwaway server that the installed deformjit, set up as documented, runs a query."""

import sys
import time

from pgsandbox import Installation, Server

_ROWS = 1_000_000
_PATIENCE_SECONDS = 60


def main(pg_config: str) -> None:
    with Server(Installation(pg_config)) as server:
        db = server.connect()
        for setting in ("jit_provider = 'deformjit'", "jit = on", "jit_above_cost = 0"):
            db.run(f"ALTER SYSTEM SET {setting}")
        server.restart()

        db = server.connect()
        db.run("CREATE EXTENSION deformjit")
        db.run(f"CREATE TABLE t AS SELECT generate_series(1, {_ROWS}) AS a")
        deadline = time.monotonic() + _PATIENCE_SECONDS
        # Compilation is in the background, so the first runs may be interpreted.
        while time.monotonic() < deadline:
            db = server.connect()
            if db.value("SELECT sum(a) FROM t WHERE a > 0") != str(_ROWS * (_ROWS + 1) // 2):
                sys.exit("the query gave a wrong answer")
            rows = db.value("SELECT sum(rows) FROM deformjit_stats")
            db.close()
            if rows != "0":
                print(f"The answer is right, and kernels saw {rows} rows.")
                return
        sys.exit(f"no kernel ran; the server log says:\n{server.log()}")


if __name__ == "__main__":
    main(sys.argv[1])
