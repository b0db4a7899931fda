"""Charts with two axes, as inline SVG in the page's own colours."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

from markupsafe import Markup

from judgekit.records.estimate import Estimate
from judgekit.stats.trend import TrendPoint

# Drawn in stand-in colours, which become the style sheet's variables.
_INK, _LINE = "#0000f0", "#0000f1"
_SERIES = [f"#0000e{n}" for n in range(6)]
_VARIABLES = {_INK: "quiet", _LINE: "line"} | {colour: f"series-{n}" for n, colour in enumerate(_SERIES)}
_MARKERS = "oDs^vP"
MOST_SERIES = len(_SERIES)
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "judgekit",
    "text.parse_math": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
    **dict.fromkeys(("axes.edgecolor", "grid.color"), _LINE),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right"), False),
    "axes.grid": True,
    "axes.grid.axis": "y",
}


@contextmanager
def _axes(svg: io.StringIO, x: str, y: str, *, percent: bool = True) -> Iterator[Any]:
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    with matplotlib.rc_context(_STYLE):
        figure = Figure((4.8, 3.1))
        axes = figure.add_axes((0.15, 0.18, 0.8, 0.78), xlabel=x, ylabel=y)
        if percent:
            axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        yield axes
        figure.savefig(
            svg, format="svg", transparent=True, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )


def _inline(svg: io.StringIO) -> Markup:
    text = svg.getvalue()
    text = re.sub(r' xmlns(:\w+)?="[^"]*"', "", text[text.index("<svg") :])
    return Markup(re.sub("|".join(_VARIABLES), lambda colour: f"var(--{_VARIABLES[colour[0]]})", text))


def _dots(axes: Any, places: Sequence[float], found: Sequence[Estimate], series: int, line: str = "none") -> None:
    reach = [[each.value - each.low for each in found], [each.high - each.value for each in found]]
    style = {"color": _SERIES[series], "marker": _MARKERS[series], "markersize": 5, "linestyle": line}
    axes.errorbar(places, [each.value for each in found], reach, elinewidth=1.2, **style)


def length_plot(curve: list[tuple[float, float]], observed: list[tuple[float, Estimate]]) -> Markup:
    with _axes(svg := io.StringIO(), "Answer's length minus the baseline's", "Win probability") as axes:
        axes.axvline(0, color=_INK, linewidth=0.8, linestyle=":")
        axes.plot(*zip(*curve, strict=True), color=_SERIES[1], linewidth=2)
        _dots(axes, [gap for gap, _ in observed], [found for _, found in observed], 0)
        axes.set_ylim(-0.02, 1.02)
        axes.locator_params("x", nbins=5)
    return _inline(svg)


def reliability_plot(bins: list[tuple[float, Estimate]]) -> Markup:
    with _axes(svg := io.StringIO(), "The judge's confidence", "Labels agree") as axes:
        axes.plot([0.5, 1], [0.5, 1], color=_INK, linewidth=0.8, linestyle=":")
        _dots(axes, [confidence for confidence, _ in bins], [found for _, found in bins], 0)
        axes.xaxis.set_major_formatter("{x:.0%}")
    return _inline(svg)


def trend_plot(series: list[list[TrendPoint]], figure: str, *, percent: bool, by_date: bool) -> Markup:
    with _axes(svg := io.StringIO(), "Run", figure, percent=percent) as axes:
        for n, points in enumerate(series):
            nudge, breaks = 0.06 * (n - (len(series) - 1) / 2), [point.place for point in points if point.breaks]
            for start, end in pairwise([0, *breaks, math.inf]):
                known = [(p.place + nudge, p.value) for p in points if p.value and start <= p.place < end]
                _dots(axes, [place for place, _ in known], [value for _, value in known], n, "-")
            for place in breaks:
                axes.axvline(place - 0.5, color=_INK, linewidth=0.8, linestyle=":")
        dates = dict(sorted((point.place, point.date[5:10]) for points in series for point in points))
        ticks = list(dates)[:: len(dates) // 8 + 1]
        axes.set_xticks(ticks, [f"{place}\n{dates[place]}" if by_date else str(place) for place in ticks])
        axes.set_xlabel("" if by_date else "Run")
    return _inline(svg)
