"""What tools/demo shows once the project is built: a deformer's IR, and some timings."""

import sys
from pathlib import Path

from pgsandbox import Installation, SandboxError, Server, configured_pg_config

from . import BENCH, progress
from .engines import ENGINES, Engine
from .measure import measure
from .queries import built_in_queries
from .report import Report
from .targets import SERVER_SETTINGS, Throwaway
from .workloads import from_script

_RUNS = 5
_IR_LINES = 24


def show(build: Path, rows: int) -> int:
    queries = built_in_queries("demo", "query")
    installation = Installation(configured_pg_config(build))
    progress(f"==> Starting a throwaway {installation.version} with jit_provider = 'deformjit'")
    with Server(installation, build, {**SERVER_SETTINGS, "shared_buffers": "512MB"}) as server:
        target = Throwaway(server)
        target.load(from_script("demo", BENCH / "workloads" / "demo.sql", queries, rows=rows))
        print("\nSELECT deformjit_ir('sales');\n")
        lines = str(target.connect().value("SELECT deformjit_ir('sales')")).splitlines()
        print(*lines[:_IR_LINES], f"... and {len(lines) - _IR_LINES} more lines", sep="\n")

        engines = []
        for title, name in (("llvmjit", "passthrough"), ("deformjit", "warm")):
            engine = target.adapt(Engine(title, ENGINES[name].provider, ENGINES[name].settings))
            if isinstance(engine, Engine):
                engines.append(engine)
            else:
                progress(f"leaving out {title}: {engine}")
        progress(f"==> Timing queries on {rows} rows, with a warm kernel cache")
        report = Report({})
        for query in queries:
            print(f"-- {query.name}\n{query.sql};", flush=True)
            report.measurements += measure(target, query, engines, _RUNS)
    print(f"\n{report.table()}")
    if any(measurement.answer != "same" for measurement in report.measurements):
        return 1
    print("Every answer equals the interpreter's. bench/run has larger workloads.")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(show(Path(sys.argv[1]), int(sys.argv[2])))
    except SandboxError as error:
        sys.exit(f"tools/demo: {error}")
