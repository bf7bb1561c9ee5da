# After an upgrade under a running server, old sessions interpret and new ones compile.
# Only there is a 64-bit constant in one piece in the code.
# REQUIRES: x86_64
# RUN: %python %s

import re
import struct
import subprocess

from harness import check, start_server
from processes import complaints
from sample import QUERY, check_interpreted, create_sample, shape

with start_server() as server:
    old = server.connect()
    create_sample(old)
    check(old, QUERY, "scan")

    # The same programs with another build's number, renamed into place as dpkg does.
    version = subprocess.check_output(["deformjit-gen", "--version"], text=True)
    build = int(re.search(r"build (\d+)", version)[1])
    installation = server.installation
    for path in (installation.bindir / "deformjit-gen", installation.pkglibdir / "deformjit.so"):
        contents = path.read_bytes()
        assert struct.pack("Q", build) in contents
        new = path.with_suffix(".new")
        new.write_bytes(contents.replace(struct.pack("Q", build), struct.pack("Q", build ^ 1)))
        new.chmod(0o755)
        new.rename(path)

    check(old, QUERY, "scan")
    check_interpreted(old, sql=shape(1))
    (logged,) = complaints(server)
    assert "another build" in logged

    new = server.connect()
    for query in (QUERY, shape(1)):
        assert check(new, query, "scan").stats["scan"]["compiled"] == 1
