"""Charts with two axes, as points for the page's own SVG. A plotting library adds a second to every run."""

import math
from dataclasses import dataclass, field
from itertools import pairwise

from judgekit.records.estimate import Estimate
from judgekit.results.trend import TrendPoint

MOST_SERIES = 6
Point = tuple[float, float]
Ticks = dict[float, str]
_PERCENTS: Ticks = {n / 5: f"{n / 5:.0%}" for n in range(6)}


@dataclass(frozen=True)
class Plot:
    """Each axis runs a little past its first and last ticks. Lines and dots begin with their series' number."""

    x_title: str
    y_title: str
    x_ticks: Ticks
    y_ticks: Ticks
    dots: list[tuple[int, float, Estimate]]
    lines: list[tuple[int, list[Point]]] = field(default_factory=list)
    guides: list[list[Point]] = field(default_factory=list)

    def x(self, value: float) -> float:
        return _placed(value, self.x_ticks, 85, 455)

    def y(self, value: float) -> float:
        return _placed(value, self.y_ticks, 250, 15)

    def path(self, points: list[Point]) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in points)


def _placed(value: float, ticks: Ticks, start: int, end: int) -> float:
    return round(start + (end - start) * (value - min(ticks)) / (max(ticks) - min(ticks)), 1)


def _round_ticks(values: list[float], form: str) -> Ticks:
    """About five, at multiples of 1, 2 or 5, that take in all the values."""
    low, high = min(values, default=0), max(values, default=1)
    rough = (high - low or 1) / 5
    step = next(size for n in (1, 2, 5, 10) if (size := n * 10 ** math.floor(math.log10(rough))) >= rough)
    first = math.floor(low / step + 1e-9)
    return {n * step: format(n * step, form) for n in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)}


def length_plot(curve: list[Point], observed: list[tuple[float, Estimate]]) -> Plot:
    ticks = _round_ticks([0, *(gap for gap, _ in (*curve, *observed))], ",.6g")
    dots = [(0, gap, found) for gap, found in observed]
    titles = "Answer's length minus the baseline's", "Win probability"
    return Plot(*titles, ticks, _PERCENTS, dots, [(1, curve)], [[(0, 0), (0, 1)]])


def reliability_plot(bins: list[tuple[float, Estimate]]) -> Plot:
    ticks, dots = _round_ticks([0.5, 1], ".0%"), [(0, confidence, found) for confidence, found in bins]
    return Plot("The judge's confidence", "Labels agree", ticks, _PERCENTS, dots, guides=[[(0.5, 0.5), (1, 1)]])


def trend_plot(series: list[list[TrendPoint]], figure: str, *, percent: bool, by_date: bool) -> Plot:
    dates = {point.place: point.date[5:10] for points in series for point in points}
    x_ticks: Ticks = {min(dates) - 0.3: "", max(dates) + 0.3: ""}
    x_ticks |= {
        place: f"{place}: {dates[place]}" if by_date else str(place) for place in sorted(dates)[:: len(dates) // 6 + 1]
    }
    ends = [end for points in series for p in points if p.value for end in (p.value.low, p.value.high)]
    is_narrow = max(ends, default=1) - min(ends, default=0) < 0.05
    plot = Plot("Run", figure, x_ticks, _round_ticks(ends, (".1%" if is_narrow else ".0%") if percent else ".6g"), [])
    for n, points in enumerate(series):
        nudge, breaks = 0.06 * (n - (len(series) - 1) / 2), [point.place for point in points if point.breaks]
        for start, end in pairwise([0, *breaks, math.inf]):
            known = [(p.place + nudge, p.value) for p in points if p.value and start <= p.place < end]
            plot.dots.extend((n, place, found) for place, found in known)
            plot.lines.append((n, [(place, found.value) for place, found in known]))
        plot.guides.extend([(place - 0.5, pick(plot.y_ticks)) for pick in (min, max)] for place in breaks)
    return plot
