"""Runs PostgreSQL's regression and isolation suites with deformjit eager, and with jit = off.

Both runs use the same server, and their outputs must be equal. A test that gives its expected
output with deformjit passes anyway, since some tests have several right outputs.
"""

import argparse
import difflib
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pgsandbox import Installation, SandboxError, Server

from . import servers

_VERDICT = re.compile(
    r"^(?:(?:test)? +(?P<old>\S+) +\.\.\. (?P<status>ok|FAILED|failed)"  # up to 15
    r"|(?P<tap>ok|not ok) +\d+ +[-+] (?P<new>\S+))",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Suite:
    directory: str
    driver: str
    schedule: str
    inputs: tuple[str, ...]


_SUITES = {
    "regress": Suite("regress", "pg_regress", "parallel_schedule", ("sql", "data", "resultmap")),
    "isolation": Suite("isolation", "pg_isolation_regress", "isolation_schedule", ("specs",)),
}


@dataclass
class Run:
    as_expected: dict[str, bool]
    outputs: dict[str, str]
    log: str


def main() -> int:
    arguments = _parse_arguments()
    try:
        _check_tree(arguments.source, Installation(servers.pg_config(arguments)))
        verdicts = [_compare(arguments, name) for name in arguments.suite or _SUITES]
    except SandboxError as error:
        sys.exit(f"error: {error}")
    return 0 if all(verdicts) else 1


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a PostgreSQL source tree; it is only read")
    servers.add_server_options(parser)
    parser.add_argument("--suite", choices=_SUITES, action="append", help="default: both")
    parser.add_argument(
        "--tests", nargs="+", metavar="TEST", help="these tests of one suite, not its schedule"
    )
    parser.add_argument(
        "--connections", type=int, default=os.cpu_count(), help="tests at once (default: cores)"
    )
    parser.add_argument(
        "--output", type=Path, help="for differences and server logs (default: BUILD/pg-suites)"
    )
    parser.add_argument("--cache", type=Path, help="keeps compiled kernels for the next run")
    arguments = parser.parse_args()
    if arguments.tests and len(arguments.suite or ()) != 1:
        parser.error("--tests needs exactly one --suite")
    arguments.output = arguments.output or arguments.build / "pg-suites"
    return arguments


def _check_tree(source: Path, installation: Installation) -> None:
    configure = source / "configure.ac"
    version = configure.exists() and re.search(
        r"AC_INIT\(\[PostgreSQL\], \[(\d+)", configure.read_text()
    )
    if not version:
        raise SandboxError(f"{source} is not a PostgreSQL source tree")
    if int(version[1]) != installation.major:
        raise SandboxError(f"{source} is version {version[1]}, the server {installation.version}")


def _compare(arguments: argparse.Namespace, name: str) -> bool:
    interpreted = _run(arguments, name, jit="off")
    jitted = _run(arguments, name, jit="on")

    tests = interpreted.as_expected
    different = [
        test
        for test in tests
        if not jitted.as_expected.get(test)
        and jitted.outputs.get(test) != interpreted.outputs.get(test)
    ]
    differences = arguments.output / f"{name}.diff"
    with differences.open("w") as file:
        for test in different:
            texts = (run.outputs.get(test, "").splitlines(True) for run in (interpreted, jitted))
            wanted, got = texts
            file.writelines(difflib.unified_diff(wanted, got, f"{test} off", f"{test} jitted"))

    totals = servers.kernel_totals(jitted.log)
    servers.print_totals(totals)
    # Nearly every test reads rows with a condition, but a few need not reach the other kinds.
    kinds = ("scan",) if arguments.tests else servers.MAIN_KINDS
    problems = servers.trouble_in(jitted.log, totals, arguments.expect or kinds)
    if different:
        problems.append(f"see {differences} for: {' '.join(different)}")
    if unexpected := [test for test, passed in tests.items() if not passed]:
        print("not as the tree expects, even with jit = off:", *unexpected)
    print(*problems, f"{name}: {len(tests)} tests, {len(different)} differ", sep="\n", flush=True)
    return not problems


def _run(arguments: argparse.Namespace, name: str, jit: str) -> Run:
    print(f"{name}: running with jit = {jit}", flush=True)
    suite = _SUITES[name]
    source = arguments.source / "src" / "test" / suite.directory
    cache = arguments.cache if jit == "on" else None
    with servers.start_server(arguments, {"jit": jit, "max_prepared_transactions": 10}) as server:
        work = server.directory / name
        _copy_suite(suite, source, work)
        if (source / "regress.c").exists():
            _build_library(arguments, source, work, server)
        _give_tree(server, work)
        if cache and cache.exists():
            shutil.copytree(cache, server.cache, dirs_exist_ok=True)
            _give_tree(server, server.cache)

        report = server.run(
            str(_find_driver(servers.pg_config(arguments), suite)),
            f"--bindir={server.installation.bindir}",
            f"--max-connections={arguments.connections}",
            f"--dlpath={work}",
            *(arguments.tests or [f"--schedule={suite.schedule}"]),
            cwd=work,
            check=False,
            errors="replace",
        )
        server.stop()
        if cache and server.cache.exists():
            shutil.copytree(server.cache, cache, dirs_exist_ok=True)
        arguments.output.mkdir(parents=True, exist_ok=True)
        shutil.copy(server.log_file, arguments.output / f"{name}-jit-{jit}.log")
        for file in work.glob("**/regression.diffs") if jit == "off" else ():
            shutil.copy(file, arguments.output / f"{name}-jit-off.diff")

        as_expected = {
            verdict["old"] or verdict["new"]: (verdict["status"] or verdict["tap"]) == "ok"
            for verdict in _VERDICT.finditer(report.stdout)
        }
        if report.returncode not in (0, 1) or not as_expected:
            raise SandboxError(f"{suite.driver} failed:\n{report.stdout[-2000:]}")
        outputs = {
            file.stem: file.read_text(errors="replace").replace(str(server.directory), "SANDBOX")
            for file in work.glob("**/results/*.out")
        }
        return Run(as_expected, outputs, server.log())


def _copy_suite(suite: Suite, source: Path, work: Path) -> None:
    """The server's user may be unable to read the tree."""
    work.mkdir()
    for entry in (suite.schedule, "expected", *suite.inputs):
        if (source / entry).is_dir():
            shutil.copytree(source / entry, work / entry)
        elif (source / entry).exists():
            shutil.copy(source / entry, work)


def _give_tree(server: Server, root: Path) -> None:
    for path in (root, *root.rglob("*")):
        server.give(path)


def _ask(pg_config: str, option: str) -> str:
    return subprocess.check_output([pg_config, option], text=True).strip()


def _find_driver(pg_config: str, suite: Suite) -> Path:
    driver = Path(_ask(pg_config, "--pgxs")).parents[1] / "test" / suite.directory / suite.driver
    if not driver.exists():
        raise SandboxError(f"{driver} is missing; it comes with the server's development files")
    return driver


def _build_library(arguments: argparse.Namespace, source: Path, work: Path, server: Server) -> None:
    """Supplies the C functions that the regression suite loads."""
    pg_config = servers.pg_config(arguments)
    command: list[str | Path] = ["cc", "-shared", "-fPIC", "-O1", "-fwrapv", "-fno-strict-aliasing"]
    command += ["-I", _ask(pg_config, "--includedir-server")]
    command += ["-I", arguments.build / "pg_integration" / "shims"]
    command += shlex.split(_ask(pg_config, "--cppflags"))
    command += [source / "regress.c", "-o", work / "regress.so"]
    try:
        subprocess.run(command, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SandboxError(f"could not compile {source}/regress.c: {error}") from None
    for name in ("autoinc", "refint"):
        if server.installation.has_library(name):
            shutil.copy(server.installation.pkglibdir / f"{name}.so", work)
