"""Which charts a result gets. Intervals and matrices are HTML, so that long names wrap on a phone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import polars as pl

from judgekit.records.estimate import Estimate
from judgekit.reporting.blocks import number, rate
from judgekit.reporting.page import plots
from judgekit.results.base import Result
from judgekit.results.calibration import CalibrationResult, JudgeCalibration
from judgekit.results.rank import RankResult
from judgekit.results.scores import ScoresResult
from judgekit.results.trend import TrendResult
from judgekit.results.winrate import WinRateResult
from judgekit.stats.comparisons import SCORED
from judgekit.stats.intervals import prompt_mean

_MOST_CURVES = 4
_MOST_IN_MATRIX = 14
_MOST_BY_PART = 3
"""With more models than this, categories and items stay tables."""


@dataclass(frozen=True)
class Intervals:
    """A row of dots and whiskers for each name, with one for each series."""

    series: list[str]
    rows: list[tuple[str, list[Estimate | None]]]
    write: Callable[[Estimate], str] = rate
    span: tuple[float, float] = (0, 1)
    mark: float | None = None

    def at(self, value: float) -> float:
        return round(100 * min(max((value - self.span[0]) / (self.span[1] - self.span[0] or 1), 0), 1), 2)

    @property
    def ticks(self) -> list[str]:
        low, high = self.span
        return [f"{tick:.0%}" if self.span == (0, 1) else f"{tick:.4g}" for tick in (low, (low + high) / 2, high)]


@dataclass(frozen=True)
class Plots:
    drawn: list[tuple[str, plots.Plot]]
    caption: str
    series: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Matrix:
    names: list[str]
    cells: dict[tuple[str, str], tuple[float, bool]]
    """The row's predicted win rate against the column, and whether they met."""


Chart = Intervals | Plots | Matrix
Placed = Iterator[tuple[str, Chart]]
"""Each chart with the first words of the section that it opens."""


def charts_of(result: Result, rows: pl.DataFrame | None = None) -> Placed:
    """`rows` are the comparisons behind a win rate, from `against`."""
    if isinstance(result, WinRateResult):
        yield from _win_rates(result, rows)
    if isinstance(result, WinRateResult | CalibrationResult) and result.judges:
        yield from _agreement(result.judges)
    if isinstance(result, RankResult):
        yield from _ranking(result)
    if isinstance(result, ScoresResult):
        yield from _scores(result)
    if isinstance(result, TrendResult):
        names = list(dict.fromkeys(point.series for point in result.points))[: plots.MOST_SERIES]
        series = [[point for point in result.points if point.series == name] for name in names]
        drawn = plots.trend_plot(series, result.figure, percent=result.are_rates, by_date=result.by_date)
        caption = "The line breaks where the judge, rubric, baseline or prompts changed."
        yield "Run by run", Plots([(result.figure, drawn)], caption, names * (len(names) > 1))


def _intervals(
    series: list[str], rows: list[tuple[str, list[Estimate | None]]], mark: float | None = None
) -> Intervals:
    """Without the series that hold nothing."""
    used = [n for n in range(len(series)) if any(found[n] for _, found in rows)]
    return Intervals([series[n] for n in used], [(name, [row[n] for n in used]) for name, row in rows], mark=mark)


def _win_rates(result: WinRateResult, rows: pl.DataFrame | None) -> Placed:
    series, models = ["Raw", "Length-controlled", "Human-corrected"], result.models
    overall = [(model.model, [model.win_rate, model.lc_win_rate, model.corrected_win_rate]) for model in models]
    yield "Against", _intervals(series, overall, 0.5)
    if len(models) <= _MOST_BY_PART:
        parts = [
            (part.category + f": {model.model}" * (len(models) > 1), [part.win_rate, part.lc_win_rate])
            for model in models
            for part in model.categories
        ]
        yield "By category", _intervals(series[:2], parts, 0.5)
    moved = sorted(
        ((abs(m.lc_win_rate.value - m.win_rate.value), m) for m in models if m.lc_win_rate and m.win_rate),
        key=lambda entry: -entry[0],
    )
    curved = [model for _, model in moved if len(model.length_curve) > 1]
    if curved and rows is not None:
        drawn = [
            (model.model, plots.length_plot(model.length_curve, _binned(rows.filter(SCORED, model_a=model.model))))
            for model in curved[:_MOST_CURVES]
        ]
        caption = "Dots are observed win rates by length gap. The curve is the fit; at zero it is the controlled rate."
        which = f" These are the {_MOST_CURVES} models that the control moves most." * (len(curved) > _MOST_CURVES)
        yield "Length", Plots(drawn, caption + which)


def _binned(rows: pl.DataFrame) -> list[tuple[float, Estimate]]:
    table = rows.select("prompt_id", "score", gap=pl.col("length_a") - pl.col("length_b")).drop_nulls()
    bins = min(max(table.height // 15, 2), 8)
    parts = table.with_columns(bin=(pl.col("gap").rank("min") - 1) * bins // pl.len()).partition_by("bin")
    found = ((part.select(pl.col("gap").median()).item(), prompt_mean(part, pl.col("score"))) for part in parts)
    return [(gap, estimate) for gap, estimate in found if estimate]


def _agreement(judges: list[JudgeCalibration]) -> Placed:
    who = "people" if judges[0].label_kind == "human" else "model labels"
    rows = [(judge.rater, [judge.judge_human, judge.human_human]) for judge in judges]
    yield "Agreement with", _intervals([f"Judge with {who}", f"{who.capitalize()} with each other"], rows)
    if bins := [(part.confidence, part.observed) for part in judges[0].reliability if part.observed]:
        caption = "A judge whose probabilities mean what they say lies on the dotted line."
        yield "Reliability", Plots([(judges[0].rater, plots.reliability_plot(bins))], caption)


def _around(found: list[Estimate], step: float) -> tuple[float, float]:
    return min(each.low for each in found) // step * step, -(-max(each.high for each in found) // step) * step


def _ranking(result: RankResult) -> Placed:
    if rated := [model.rating for model in result.models if model.rating]:
        rows = [(f"{model.rank}. {model.model}", [model.rating]) for model in result.models]
        yield "Ratings", Intervals(["Rating"], rows, lambda found: number(found, 0), _around(rated, 100))
    cells = {}
    for pair in result.head_to_head:
        cells[pair.model, pair.opponent] = pair.predicted.value, bool(pair.games)
        cells[pair.opponent, pair.model] = 1 - pair.predicted.value, bool(pair.games)
    yield "Head to head", Matrix([model.model for model in result.models[:_MOST_IN_MATRIX]], cells)


def _scores(result: ScoresResult) -> Placed:
    models = result.models
    if not (known := [model.score for model in models if model.score]):
        return
    write, span = (rate, (0.0, 1.0)) if result.are_rates else (number, result.bounds or _around(known, 1))
    yield "Scores", Intervals(["Score"], [(model.model, [model.score]) for model in models], write, span)
    for title, tables in {
        "By item": [{part.item: part.passed for part in model.items} for model in models],
        "By category": [{part.category: part.score for part in model.categories} for model in models],
    }.items():
        if len(models) <= _MOST_BY_PART:
            names = dict.fromkeys(name for table in tables for name in table)
            rows = [(name, [table.get(name) for table in tables]) for name in names]
            yield title, Intervals([model.model for model in models], rows, write, span)
