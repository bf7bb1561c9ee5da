"""The ways to run a query that can be compared."""

from dataclasses import dataclass, replace

from pgsandbox import Settings

DEFORMJIT = "deformjit"


@dataclass(frozen=True)
class Engine:
    name: str
    provider: str | None
    settings: Settings
    # Every run starts from an empty kernel cache and a new connection.
    cold: bool = False

    def with_settings(self, settings: Settings) -> "Engine":
        return replace(self, settings={**self.settings, **settings})


def of_provider(name: str, provider: str) -> Engine:
    return Engine(name, provider, {"jit": "on"})


def _llvmjit(name: str, optimise_above: int) -> Engine:
    costs = {"jit_optimize_above_cost": optimise_above, "jit_inline_above_cost": optimise_above}
    return of_provider(name, "llvmjit").with_settings(costs)


def through_deformjit(engine: Engine) -> Engine:
    """An llvmjit engine for a server whose provider is deformjit."""
    return replace(engine, provider=DEFORMJIT).with_settings({"deformjit.engine": "llvmjit"})


INTERPRETER = Engine("interpreter", None, {"jit": "off"})
WARM = of_provider("warm", DEFORMJIT)
ENGINES = {
    engine.name: engine
    for engine in (
        _llvmjit("llvmjit", -1),
        _llvmjit("llvmjit-opt", 0),
        replace(WARM, name="cold", cold=True),
        WARM,
        of_provider("hybrid", DEFORMJIT).with_settings({"deformjit.engine": "hybrid"}),
        through_deformjit(_llvmjit("passthrough", -1)),
    )
}
