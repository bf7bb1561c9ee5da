"""Configures lit for all suites; docs/testing.md lists the substitutions and features."""

import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

if "site" not in lit_config.params:
    lit_config.fatal("run the tests with bin/lit of a build directory")
lit_config.load_config(config, lit_config.params["site"])

tests = Path(__file__).resolve().parent
project = tests.parent
build = Path(config.build_dir)
sys.path.insert(0, str(project / "tools"))

from pgsandbox import Installation, SandboxError  # noqa: E402

config.name = "deformjit"
config.test_format = lit.formats.ShTest()
config.suffixes = [".test", ".py", ".sql"]
config.excludes = ["Inputs", "support", "lit.cfg.py", "__pycache__"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "jit_tests")

pg_config = lit_config.params.get("pg_config", config.pg_config)
config.environment |= {
    # deformjit-gen, FileCheck, not, count and split-file are called by their plain names.
    "PATH": os.pathsep.join([str(build / "bin"), config.llvm_tools_dir, os.environ["PATH"]]),
    "PYTHONPATH": os.pathsep.join([str(project / "tools"), str(tests / "support")]),
    "PYTHONUTF8": "1",
    "DEFORMJIT_BUILD": str(build),
    "DEFORMJIT_PG_CONFIG": pg_config,
    "DEFORMJIT_STRESS": lit_config.params.get("stress", "1"),
    "PGSANDBOX_TEMPLATES": str(build / "jit_tests" / "clusters"),
    # LLVM's allocator poisons memory in our code and cannot unpoison it in its own.
    "ASAN_OPTIONS": "allow_user_poisoning=0",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
}
config.substitutions += [
    ("%python", shlex.quote(sys.executable)),
    ("%pg_config", shlex.quote(pg_config)),
    ("%build", shlex.quote(str(build))),
    ("%project", shlex.quote(str(project))),
    ("%compare-script", shlex.join([sys.executable, "-m", "compare_script"])),
]

features = config.available_features
features.add(platform.machine())
features |= {name for name in ("qemu-aarch64", "qemu-s390x") if shutil.which(name)}
for target in ("aarch64", "s390x"):
    if f"qemu-{target}" in features and (build / "bin" / f"run-image-{target}").exists():
        features.add(f"cross-{target}")
if (build / "bin" / "deformjit-unit-tests").exists():
    features.add("unit-tests")
if pgbouncer := shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer"):
    features.add("pgbouncer")
    config.environment["PGBOUNCER"] = pgbouncer
if config.sanitize:
    features.add("sanitize")
if "long" in lit_config.params:
    features.add("long")
# As the user that servers run as.
probe = "unshare --map-root-user --pid --fork --mount-proc mount -t tmpfs none /tmp"
user = "nobody" if os.geteuid() == 0 else None
if subprocess.run(probe, shell=True, user=user, cwd="/", capture_output=True).returncode == 0:
    features.add("namespaces")
try:
    server = Installation(pg_config)
except SandboxError as error:
    lit_config.fatal(str(error))
features.add(f"pg{server.major}")
features |= {f"extension-{name}" for name in server.extensions()}
if server.has_library("llvmjit"):
    features.add("llvmjit")
if (build / "CPackConfig.cmake").exists():
    features.add("debian-server")
