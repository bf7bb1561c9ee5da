# A job leaves an image or a one-line failure, removes its request, and always exits with 0.
# RUN: %python %s
# The sanitizers cannot start under a memory limit.
# UNSUPPORTED: sanitize

import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path

SMALL = "(kernel deform) (input t tuple int4)"
HUGE = "(kernel deform) (input t tuple (text repeat 1600))"
version = subprocess.check_output(["deformjit-gen", "--version"], text=True)
build = re.search(r"build (\d+)", version)[1]


def worker_of(supervisor):
    children = Path(f"/proc/{supervisor}/task/{supervisor}/children")
    while not children.read_text():
        time.sleep(0.005)
    return int(children.read_text())


def run_job(description, *options, meanwhile=None):
    """Returns the suffix and the contents of the one file that is left."""
    with tempfile.TemporaryDirectory() as folder:
        request = Path(folder, "k.request")
        request.write_text(description)
        with request.open() as stdin:
            job = subprocess.Popen(["deformjit-gen", f"--job={folder}/k", *options], stdin=stdin)
        if meanwhile:
            meanwhile(job.pid, worker_of(job.pid))
        assert job.wait() == 0
        (left,) = Path(folder).iterdir()
        return left.suffix, left.read_bytes()


def fails(reason, *arguments, **options):
    suffix, text = run_job(*arguments, **options)
    assert suffix == ".failure" and reason in text.decode() and b"\n" not in text, text[:200]


suffix, image = run_job(SMALL, f"--build-id={build}")
assert suffix == ".image" and image.startswith(b"dfjimage") and image.endswith(SMALL.encode())

fails("<stdin>:1:9: error: unknown kernel 'x'", "(kernel x)")
fails("from another build", SMALL, "--build-id=1")
fails("it took more than 20 ms", HUGE, "--time-limit=20")
fails("it ran out of memory", HUGE, "--memory-limit=8")
fails("killed by signal 9", HUGE, meanwhile=lambda _, worker: os.kill(worker, signal.SIGKILL))
fails("it was told to stop", HUGE, meanwhile=lambda job, _: os.kill(job, signal.SIGTERM))
fails("Unknown command line argument '--from-a-later-release'", SMALL, "--from-a-later-release")

# With nowhere to write, the reason goes to standard error.
done = subprocess.run(
    ["deformjit-gen", "--job=/dev/null/k"], input=SMALL, capture_output=True, text=True, check=True
)
assert "could not compile" in done.stderr and "Not a directory" in done.stderr, done.stderr
