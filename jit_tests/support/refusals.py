"""Checks the driver's error messages."""

import subprocess


def expect_refusal(marked: str, cause: str, *arguments: str) -> None:
    """Standard input is `marked` without its ^, and the one line of output must point there."""
    before, after = marked.split("^")
    lines = before.removeprefix("\ufeff").split("\n")
    expected = f"<stdin>:{len(lines)}:{len(lines[-1]) + 1}: error: {cause}"
    done = subprocess.run(
        ["deformjit-gen", *arguments], input=(before + after).encode(), capture_output=True
    )
    message = done.stderr.decode()
    assert message.startswith(expected), f"{marked[:200]}\nexpected {expected}\nfound    {message}"
    assert (done.returncode, done.stdout, message.count("\n")) == (1, b"", 1), done
