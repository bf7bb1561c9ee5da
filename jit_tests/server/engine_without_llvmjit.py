# Where llvmjit is missing or cannot be loaded, the engines that need it say so.
# RUN: %python %s

from harness import EAGER, check, start_server
from sample import QUERY, TOO_DEEP, create_sample

with start_server() as server:
    db = server.connect()
    create_sample(db)
    library = server.installation.pkglibdir / "llvmjit.so"
    library.unlink(missing_ok=True)

    # The setting is only checked once the provider is loaded, and is then dropped.
    db.run("SET deformjit.engine = llvmjit; SET jit = on")
    assert "llvmjit library, which is not installed" in str(db.run(QUERY).notices)
    for engine in ("hybrid", "llvmjit"):
        assert "which is not installed" in str(db.attempt(f"SET deformjit.engine = {engine}").error)
    check(db, QUERY, "scan")

    library.write_text("not a library")
    db.configure({**EAGER, "deformjit.engine": "llvmjit"})
    (warning,) = db.run(QUERY).notices
    assert "needs llvmjit, which could not be loaded" in warning.text
    check(db, QUERY, "scan")
    check(
        db,
        f"SELECT ROW({TOO_DEEP}, a, d) FROM sample",
        "deform",
        settings={"deformjit.engine": "hybrid"},
    )
