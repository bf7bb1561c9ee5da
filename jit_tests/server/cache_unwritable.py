# A full or read-only cache directory means interpreting; a noexec one works.
# REQUIRES: namespaces
# RUN: %python %s

from harness import EAGER, check, start_server
from processes import Compiler, complaints
from sample import QUERY, check_interpreted, create_sample

# The mounts are the server's own. It then leaves the namespace in which it is root.
MOUNT = """
mkdir full nearly-full read-only noexec
mount -t tmpfs -o size=4k none full && head -c 4096 /dev/zero > full/ballast
mount -t tmpfs -o size=4k none nearly-full
mount -t tmpfs -o ro none read-only
mount -t tmpfs -o noexec none noexec
exec unshare --map-user=1 --map-group=1 "$@"
"""
LAUNCHER = ["unshare", "--map-root-user", "--mount", "sh", "-ec", MOUNT, "sh"]

with start_server(launcher=LAUNCHER) as server:
    create_sample(server.connect())
    for name, cause in [
        ("full", "No space left on device"),
        ("read-only", "Read-only file system"),
        # There is room for the request, but not for the kernel.
        ("nearly-full", "No space left on device"),
    ]:
        server.cache.symlink_to(server.directory / name)
        compiler = Compiler(server)
        start = len(server.log())
        for _ in range(3):
            before = len(complaints(server))
            with server.connect() as db:
                for _ in range(3):
                    check_interpreted(db, {**EAGER, **compiler.settings})
            logged = complaints(server)[before:]
            assert len(logged) == len(set(logged)) > 0, logged
        assert cause in server.log()[start:]
        assert len(compiler.started()) <= 2
        server.cache.unlink()

    server.cache.symlink_to(server.directory / "noexec")
    check(server.connect(), QUERY, "scan")
    assert check(server.connect(), QUERY, "scan").stats["scan"]["cache_hits"] == 1
