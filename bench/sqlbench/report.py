"""Results as JSON and as a Markdown table."""

import json
import statistics
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from . import BenchError
from .engines import WARM
from .measure import Measurement


@dataclass
class Report:
    # Command, hardware, versions and settings.
    context: dict[str, str]
    measurements: list[Measurement] = field(default_factory=list)

    @property
    def sections(self) -> list[str]:
        return _distinct(m.section for m in self.measurements)

    @property
    def engines(self) -> list[str]:
        return _distinct(m.engine for m in self.measurements)

    def speedups(self, section: str, engine: str) -> list[float]:
        return [m.speedup for m in self.measurements if (m.section, m.engine) == (section, engine)]

    def write_json(self, file: Path) -> None:
        measurements = [asdict(m) | {"speedup": m.speedup} for m in self.measurements]
        file.write_text(json.dumps({"context": self.context, "measurements": measurements}) + "\n")

    def table(self) -> str:
        lines = ["Speed-up over the interpreter (median of the rounds; higher is better)."]
        lines += [f"- {name}: {value}" for name, value in self.context.items()]
        for section in self.sections:
            lines += ["", *align(self._section_rows(section))]
        return "\n".join(lines) + "\n"

    def _section_rows(self, section: str) -> list[list[str]]:
        found = {(m.query, m.engine): m for m in self.measurements if m.section == section}
        engines = [engine for engine in self.engines if self.speedups(section, engine)]
        waits = {q: w for (q, _), m in found.items() if (w := m.first_kernel_seconds)}
        extra = ["first kernel ms"] if "cold" in engines else []
        rows = [[section, "interpreter ms", *engines, *extra, "kernels"]]
        for query in _distinct(query for query, _ in found):
            cells = [found.get((query, engine)) for engine in engines]
            last = next(cell for cell in reversed(cells) if cell)
            kernels = found.get((query, WARM.name), last).kernels
            interpreted = format_milliseconds(last.interpreter_seconds)
            row = [query, interpreted, *map(format_speedup, cells)]
            if extra:
                row.append(format_milliseconds(waits[query]) if query in waits else "-")
            rows.append([*row, format_kernels(kernels)])
        if len(rows) > 2:
            for name, summary in (("geomean", statistics.geometric_mean), ("lowest", min)):
                figures = (f"{summary(self.speedups(section, e)):.2f}x" for e in engines)
                rows.append([f"**{name}**", "", *figures, *[""] * len(extra), ""])
        return rows


def read_reports(files: list[Path]) -> Report:
    """Merges earlier results. A later file's measurement replaces an earlier one's."""
    contexts: dict[str, list[str]] = {}
    merged = {}
    for file in files:
        try:
            content = json.loads(file.read_text())
            for name, value in content["context"].items():
                contexts.setdefault(name, []).append(value)
            for fields in content["measurements"]:
                del fields["speedup"]
                m = Measurement(**fields)
                merged[m.section, m.query, m.engine] = m
        except (ValueError, KeyError, TypeError) as error:
            raise BenchError(f"{file} is not a result of this benchmark: {error!r}") from None
    context = {name: "; ".join(_distinct(values)) for name, values in contexts.items()}
    return Report(context, list(merged.values()))


def format_milliseconds(seconds: list[float]) -> str:
    milliseconds = statistics.median(seconds) * 1000
    return f"{milliseconds:.{3 if milliseconds < 1 else 1}f}"


def format_speedup(measurement: Measurement | None) -> str:
    if not measurement:
        return "-"
    marks = {"same": "", "varies": " (answer varies)", "different": " WRONG ANSWER"}
    return f"{measurement.speedup:.2f}x{marks[measurement.answer]}"


def format_kernels(kernels: dict[str, int]) -> str:
    return ", ".join(f"{kind} {rows}" for kind, rows in kernels.items())


def _distinct(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))


def align(rows: list[list[str]]) -> list[str]:
    """The first and last columns hold text, the others figures."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    figures = range(1, len(widths) - 1)
    rule = ["-" * (width - 1) + (":" if n in figures else "-") for n, width in enumerate(widths)]
    return [
        "| "
        + " | ".join(
            cell.rjust(widths[n]) if n in figures else cell.ljust(widths[n])
            for n, cell in enumerate(row)
        )
        + " |"
        for row in (rows[0], rule, *rows[1:])
    ]
