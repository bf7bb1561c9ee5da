# jit_dump_bitcode writes each kernel's bitcode, and jit_profiling_support names it for perf.
# RUN: %python %s

import re
import subprocess
from pathlib import Path

from harness import EAGER, check, start_server
from processes import mappings
from sample import QUERY, create_sample

with start_server() as server:
    db = server.connect()
    create_sample(db)
    check(db, QUERY, "scan")
    assert not list(server.data.glob("*.bc"))
    check(db, QUERY, "scan", settings={**EAGER, "jit_dump_bitcode": "on"})
    (bitcode,) = server.data.glob(f"{db.pid}.deformjit_scan_*.bc")
    assert "icmp" in subprocess.check_output(["llvm-dis", bitcode, "-o", "-"], text=True)

    db.run("ALTER SYSTEM SET jit_profiling_support = on")
    server.restart()
    db = server.connect()
    perf_map = Path(f"/tmp/perf-{db.pid}.map")
    try:
        for _ in range(2):
            check(db, QUERY, "scan")
        start, size, name = perf_map.read_text().split()
    finally:
        perf_map.unlink(missing_ok=True)
    assert re.fullmatch("deformjit_scan_[0-9a-f]{16}", name)
    code = [[int(n, 16) for n in line[0].split("-")] for line in mappings(db.pid) if "x" in line[1]]
    assert any(low <= int(start, 16) <= high - int(size, 16) for low, high in code)
