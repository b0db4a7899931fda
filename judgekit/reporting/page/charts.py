"""Which charts a result gets. Intervals and matrices are HTML, so that long names wrap on a phone."""

import math
from collections.abc import Callable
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
from judgekit.results.winrate import ModelWinRate, WinRateResult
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
        """How far along the axis a value lies, in percent."""
        low, high = self.span
        share = (value - low) / (high - low or 1)
        return round(100 * min(max(share, 0), 1), 2)

    @property
    def ticks(self) -> list[str]:
        low, high = self.span
        spec = ".0%" if self.span == (0, 1) else ".4g"
        return [format(tick, spec) for tick in (low, (low + high) / 2, high)]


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
Charts = dict[str, Chart]
"""Each chart, by the code of the section that it opens."""


def charts_of(result: Result, rows: pl.DataFrame | None = None) -> Charts:
    """`rows` are the comparisons behind a win rate, from `against`."""
    charts: Charts = {}
    if isinstance(result, WinRateResult):
        charts |= _win_rate_charts(result, rows)
    if isinstance(result, WinRateResult | CalibrationResult) and result.judges:
        charts |= _agreement_charts(result.judges)
    if isinstance(result, RankResult):
        charts |= _ranking_charts(result)
    if isinstance(result, ScoresResult):
        charts |= _score_charts(result)
    if isinstance(result, TrendResult):
        charts["trend"] = _trend_chart(result)
    return {code: chart for code, chart in charts.items() if not _is_empty(chart)}


def _is_empty(chart: Chart) -> bool:
    return isinstance(chart, Intervals) and not (chart.series and chart.rows)


def _intervals(
    series: list[str], rows: list[tuple[str, list[Estimate | None]]], mark: float | None = None
) -> Intervals:
    """Without the series that hold nothing."""
    used = [n for n in range(len(series)) if any(estimates[n] for _, estimates in rows)]
    used_rows = [(name, [estimates[n] for n in used]) for name, estimates in rows]
    return Intervals([series[n] for n in used], used_rows, mark=mark)


def _win_rate_charts(result: WinRateResult, rows: pl.DataFrame | None) -> Charts:
    models = result.models
    overall = [(model.model, [model.win_rate, model.lc_win_rate, model.corrected_win_rate]) for model in models]
    charts: Charts = {"win_rates": _intervals(["Raw", "Length-controlled", "Human-corrected"], overall, 0.5)}
    if len(models) <= _MOST_BY_PART:
        by_category = []
        for model in models:
            for part in model.categories:
                name = f"{part.category}: {model.model}" if len(models) > 1 else part.category
                by_category.append((name, [part.win_rate, part.lc_win_rate]))
        charts["win_rates_by_category"] = _intervals(["Raw", "Length-controlled"], by_category, 0.5)
    with_curves = [model for model in models if model.win_rate and model.lc_win_rate and len(model.length_curve) > 1]
    if with_curves and rows is not None:
        charts["length"] = _length_chart(with_curves, rows)
    return charts


def _length_chart(models: list[ModelWinRate], rows: pl.DataFrame) -> Plots:
    drawn = []
    for model in sorted(models, key=_shift_from_length_control, reverse=True)[:_MOST_CURVES]:
        observed = _win_rates_by_length_gap(rows.filter(SCORED, model_a=model.model))
        drawn.append((model.model, plots.length_plot(model.length_curve, observed)))
    caption = "Dots are observed win rates by length gap. The curve is the fit; at zero it is the controlled rate."
    if len(models) > _MOST_CURVES:
        caption += f" These are the {_MOST_CURVES} models that the control moves most."
    return Plots(drawn, caption)


def _shift_from_length_control(model: ModelWinRate) -> float:
    assert model.win_rate is not None
    assert model.lc_win_rate is not None
    return abs(model.lc_win_rate.value - model.win_rate.value)


def _win_rates_by_length_gap(rows: pl.DataFrame) -> list[tuple[float, Estimate]]:
    """The median gap and the win rate in each of two to eight bins of about equal size."""
    table = rows.select("prompt_id", "cluster", "score", gap=pl.col("length_a") - pl.col("length_b"))
    table = table.drop_nulls(["score", "gap"])
    bins = min(max(table.height // 15, 2), 8)
    table = table.with_columns(bin=(pl.col("gap").rank("min") - 1) * bins // pl.len())
    observed = []
    for part in table.partition_by("bin"):
        if win_rate := prompt_mean(part, pl.col("score")):
            observed.append((part.select(pl.col("gap").median()).item(), win_rate))
    return observed


def _agreement_charts(judges: list[JudgeCalibration]) -> Charts:
    best = judges[0]
    if best.label_kind == "human":
        series = ["Judge with people", "People with each other"]
    else:
        series = ["Judge with model labels", "Model labels with each other"]
    rows = [(judge.rater, [judge.judge_human, judge.human_human]) for judge in judges]
    charts: Charts = {"agreement": _intervals(series, rows)}
    bins = [(part.confidence, part.observed) for part in best.reliability if part.observed]
    if bins:
        caption = "A judge whose probabilities mean what they say lies on the dotted line."
        charts["reliability"] = Plots([(best.rater, plots.reliability_plot(bins))], caption)
    return charts


def _span_around(estimates: list[Estimate], step: float) -> tuple[float, float]:
    """From one multiple of `step` to another, taking in every interval."""
    low = min(estimate.low for estimate in estimates)
    high = max(estimate.high for estimate in estimates)
    return math.floor(low / step) * step, math.ceil(high / step) * step


def _ranking_charts(result: RankResult) -> Charts:
    charts: Charts = {}
    ratings = [model.rating for model in result.models if model.rating]
    if ratings:
        rows = [(f"{model.rank}. {model.model}", [model.rating]) for model in result.models]
        charts["ratings"] = Intervals(["Rating"], rows, lambda rating: number(rating, 0), _span_around(ratings, 100))
    cells = {}
    for pair in result.head_to_head:
        cells[pair.model, pair.opponent] = pair.predicted.value, bool(pair.games)
        cells[pair.opponent, pair.model] = 1 - pair.predicted.value, bool(pair.games)
    charts["head_to_head"] = Matrix([model.model for model in result.models[:_MOST_IN_MATRIX]], cells)
    return charts


def _score_charts(result: ScoresResult) -> Charts:
    models = result.models
    scores = [model.score for model in models if model.score]
    if not scores:
        return {}
    write: Callable[[Estimate], str]
    if result.are_rates:
        write, span = rate, (0.0, 1.0)
    else:
        write, span = number, result.bounds or _span_around(scores, 1)
    charts: Charts = {"scores": Intervals(["Score"], [(model.model, [model.score]) for model in models], write, span)}
    if len(models) <= _MOST_BY_PART:
        names = [model.model for model in models]
        by_item = [{part.item: part.passed for part in model.items if part.found_in is None} for model in models]
        by_fault = [{part.item: part.missed for part in model.items if part.found_in is not None} for model in models]
        by_category = [{part.category: part.score for part in model.categories} for model in models]
        charts["scores_by_item"] = Intervals(names, _side_by_side(by_item), write, span)
        charts["faults"] = Intervals(names, _side_by_side(by_fault), write, span)
        charts["scores_by_category"] = Intervals(names, _side_by_side(by_category), write, span)
    return charts


def _side_by_side(by_model: list[dict[str, Estimate | None]]) -> list[tuple[str, list[Estimate | None]]]:
    """A row for each item or category, with every model's estimate."""
    names = dict.fromkeys(name for estimates in by_model for name in estimates)
    return [(name, [estimates.get(name) for estimates in by_model]) for name in names]


def _trend_chart(result: TrendResult) -> Plots:
    names = list(dict.fromkeys(point.series for point in result.points))[: plots.MOST_SERIES]
    series = [[point for point in result.points if point.series == name] for name in names]
    plot = plots.trend_plot(series, result.figure, percent=result.are_rates, by_date=result.by_date)
    caption = "The line breaks where the judge, rubric, baseline or prompts changed."
    legend = names if len(names) > 1 else []
    return Plots([(result.figure, plot)], caption, legend)
