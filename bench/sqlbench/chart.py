"""A bar chart of the speed-ups, as SVG."""

import itertools
import math
import statistics
from html import escape

from .report import Report

_WIDTH, _LEFT, _RIGHT, _TOP = 860, 170, 20, 96
_BAR, _GAP, _LABEL_ROOM = 13, 14, 48
_TITLES = {
    "llvmjit": "llvmjit",
    "llvmjit-opt": "llvmjit, optimised",
    "cold": "deformjit, empty cache",
    "warm": "deformjit",
}
_COLOURS = {"llvmjit": "#b8bcc2", "llvmjit-opt": "#6f757d", "cold": "#8fc1e9", "warm": "#1565a8"}
_OTHER_COLOURS = ("#e69f00", "#009e73", "#cc79a7", "#d55e00")


def draw(report: Report) -> str:
    groups = _groups(report)
    values = [value for bars in groups.values() for value in bars.values()]
    # The axis is logarithmic, so that twice as fast and half as fast look equally large.
    low, high = math.log2(min(*values, 0.9)), math.log2(max(*values, 2))
    scale = (_WIDTH - _LEFT - _RIGHT - 2 * _LABEL_ROOM) / (high - low)

    def x_of(speedup: float) -> float:
        return _LEFT + _LABEL_ROOM + (math.log2(speedup) - low) * scale

    others = itertools.cycle(_OTHER_COLOURS)
    colours = {engine: _COLOURS.get(engine) or next(others) for engine in report.engines}
    shapes, y = [], _TOP + _GAP // 2
    for label, bars in groups.items():
        shapes.append(_text(_LEFT - 8, y + len(bars) * _BAR / 2 + 4, label, "end", 13))
        for engine, speedup in bars.items():
            start, end = sorted((x_of(1), x_of(speedup)))
            shapes.append(_rectangle(start, y, max(end - start, 1), _BAR - 1, colours[engine]))
            x, anchor = (end + 4, "start") if speedup >= 1 else (start - 4, "end")
            shapes.append(_text(x, y + _BAR - 3, f"{speedup:.2f}×", anchor, 11))
            y += _BAR
        y += _GAP
        shapes.append(_rectangle(20, y - _GAP // 2, _WIDTH - 20 - _RIGHT, 1, "#e6e6e6"))

    grid = []
    for power in range(math.ceil(low), math.floor(high) + 1):
        x = x_of(2**power)
        grid.append(_rectangle(x - 0.5, _TOP, 1, y - _TOP, "#e6e6e6" if power else "#222"))
        tick = f"{2**power}×" if power >= 0 else f"1/{2**-power}×"
        grid.append(_text(x, y + 15, tick, "middle", 12))

    height = y + 30
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}"'
            f' width="{_WIDTH}" height="{height}" font-family="sans-serif" fill="#222">',
            _rectangle(0, 0, _WIDTH, height, "white"),
            *_heading(report, colours),
            *grid,
            *shapes,
            "</svg>\n",
        ]
    )


def _groups(report: Report) -> dict[str, dict[str, float]]:
    """A group of bars for each section, or for each query if there is only one section."""
    groups: dict[str, dict[str, float]] = {}
    if len(report.sections) == 1:
        for m in report.measurements:
            groups.setdefault(m.query, {})[m.engine] = m.speedup
    for section, engine in itertools.product(report.sections, report.engines):
        if speedups := report.speedups(section, engine):
            label = section if len(speedups) == 1 else f"{section} ({len(speedups)})"
            groups.setdefault(label, {})[engine] = statistics.geometric_mean(speedups)
    return groups


def _heading(report: Report, colours: dict[str, str]) -> list[str]:
    where = ", ".join(report.context[name] for name in ("server", "machine"))
    where += f", jit_above_cost = {report.context['jit_above_cost']}"
    shapes = [
        _text(20, 28, "Speed-up over PostgreSQL's interpreter", "start", 17),
        _text(20, 48, f"Geometric mean of (n) queries. {where}", "start", 11),
    ]
    x = 20.0
    for engine, colour in colours.items():
        title = _TITLES.get(engine, engine)
        shapes += [_rectangle(x, 65, 12, 12, colour), _text(x + 17, 75, title, "start", 12)]
        x += 40 + 6.5 * len(title)
    return shapes


def _rectangle(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def _text(x: float, y: float, text: str, anchor: str, size: int) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} font-size="{size}">{escape(text)}</text>'
