"""A controlled rate with its interval, on all of a model's prompts or some, and the difference between two."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from judgekit.records.estimate import Estimate
from judgekit.stats import intervals
from judgekit.stats.intervals import Floats
from judgekit.stats.length.difficulty_proxy import ModelFits
from judgekit.stats.length.games import ClusteredGames, Indices, LengthGames, Mask
from judgekit.stats.length.logistic import fit_logistic
from judgekit.stats.length.model import LengthRegression
from judgekit.stats.length.variance import Error, dispersion, standard_error

TINY = 1e-12
SLIGHT = 0.001
"""A stretch below this isn't worth a flag."""


@dataclass(frozen=True)
class Rate:
    estimate: Estimate
    stretched: bool
    """The figure lay outside every open fit's interval."""


@dataclass(frozen=True)
class _Open:
    """The result of one open fit."""

    estimate: Estimate
    prompts: Indices
    error: Error


def controlled_rate(model: ModelFits, rows: Mask | None = None) -> Rate | None:
    """The rate on the chosen rows, which get their own strength and share the model's other coefficients."""
    part = _Part.of(model.regression.games, rows)
    if part is None:
        return None
    fits = [model.plain, model.adjusted] if model.confounded else [model.plain]
    return _span(_value(model, part), [_open(fit, part).estimate for fit in fits])


def difference(first: ModelFits, second: ModelFits) -> Estimate | None:
    """The first's rate minus the second's, on the prompts that both have."""
    games, others = first.regression.games, second.regression.games
    left = _Part.of(games, np.isin(games.prompt, others.prompt))
    right = _Part.of(others, np.isin(others.prompt, games.prompt))
    if left is None or right is None:
        return None
    pairs = [(first.plain, second.plain)]
    if first.confounded or second.confounded:
        pairs.append((first.adjusted, second.adjusted))
    opened = [_open_difference(_open(one, left), _open(other, right)) for one, other in pairs]
    return _span(_value(first, left) - _value(second, right), opened).estimate


@dataclass(frozen=True)
class _Part:
    games: LengthGames
    rows: Mask | None
    """None for all of the model's rows."""

    @classmethod
    def of(cls, games: LengthGames, rows: Mask | None) -> "_Part | None":
        """None with fewer than two prompts."""
        if rows is not None and not rows.any():
            return None
        part = cls(games, None) if rows is None or rows.all() else cls(games.select(rows), rows)
        return part if part.games.prompts > 1 else None


def _span(value: float, opened: list[Estimate]) -> Rate:
    """The shortest interval that holds the figure and every open fit's interval."""
    low, high = min(estimate.low for estimate in opened), max(estimate.high for estimate in opened)
    se = max(estimate.se for estimate in opened)
    estimate = Estimate(value=value, low=min(low, value), high=max(high, value), se=se, n=opened[0].n)
    return Rate(estimate, stretched=not low - SLIGHT <= value <= high + SLIGHT)


def _value(model: ModelFits, part: _Part) -> float:
    regression, games = model.regression, part.games
    if games.unanimous:
        return float(games.score[0])
    if part.rows is None:
        return regression.predict(model.shrunk)
    shift = _shift(games, model.shrunk @ regression.design[:, part.rows], firth=0.0)
    return games.mean(expit(model.shrunk @ regression.level_design[:, part.rows] + shift))


def _open(regression: LengthRegression, part: _Part) -> _Open:
    games = part.games
    if not games.gap.any():
        # With nothing to control, the interval is the raw rate's.
        totals = games.by_prompt(games.weight * games.score)
        shares = intervals.influence(totals, games.prompt_weight)
        if isinstance(games, ClusteredGames):
            shares = intervals.corrected_for_leverage(shares, games.prompt_weight)
        mean, se = float(totals.mean()), intervals.standard_error(shares)
        raw = intervals.interval(mean, se, games.prompts, intervals.RATE, effective_n=games.effective_prompts)
        return _Open(raw, games.prompt[games.starts], Error(raw.se, shares))
    centre, error = _open_rate(regression, games, part.rows)
    reach = intervals.critical_value(games.effective_prompts) * error.se / max(centre * (1 - centre), TINY)
    # The same floor as the raw rate's, so that scores that never vary keep a width.
    least = intervals.interval(centre, 0.0, games.prompts, intervals.RATE)
    low, high = min(expit(logit(centre) - reach), least.low), max(expit(logit(centre) + reach), least.high)
    estimate = Estimate(value=centre, low=low, high=high, se=error.se, n=games.prompts)
    return _Open(estimate, regression.games.prompt[regression.games.starts], error)


def _open_difference(first: _Open, second: _Open) -> Estimate:
    """Joins the two intervals at the correlation of their errors (Zou and Donner's MOVER), which keeps their skew."""
    correlation = _correlation(first, second)

    def join(one: float, other: float) -> float:
        return float(np.sqrt(max(one**2 + other**2 - 2 * correlation * one * other, 0.0)))

    a, b = first.estimate, second.estimate
    centre = a.value - b.value
    least = intervals.interval(centre, 0.0, a.n, intervals.DIFFERENCE)
    low = max(min(centre - join(a.value - a.low, b.high - b.value), least.low), -1.0)
    high = min(max(centre + join(a.high - a.value, b.value - b.low), least.high), 1.0)
    return Estimate(value=centre, low=low, high=high, se=join(a.se, b.se), n=a.n)


def _correlation(first: _Open, second: _Open) -> float:
    _, left, right = np.intersect1d(first.prompts, second.prompts, assume_unique=True, return_indices=True)
    one, other = first.error, second.error
    norms = np.prod([np.hypot(np.linalg.norm(error.shares), error.from_trend) for error in (one, other)])
    shared = one.shares[left] @ other.shares[right] + one.from_trend * other.from_trend
    return float(shared / norms) if norms > TINY**2 else 0.0


def _shift(part: LengthGames, log_odds: Floats, firth: float) -> float:
    """What to add to the log-odds for them to fit these rows."""
    ones = np.ones((1, len(log_odds)))
    fit = fit_logistic(ones, part.score, part.weight, ridge=np.zeros(1), firth=firth, offset=log_odds)
    return float(fit.coefficients[0])


def _open_rate(regression: LengthRegression, part: LengthGames, rows: Mask | None) -> tuple[float, Error]:
    """The open fit's rate on the rows, and its error."""
    chosen = slice(None) if rows is None else rows
    design, level_design = regression.design[:, chosen], regression.level_design[:, chosen]
    coefficients = regression.open_fit.coefficients
    shift = 0.0 if rows is None else _shift(part, coefficients @ design, regression.noise)
    level = expit(coefficients @ level_design + shift)
    centre = part.mean(level)
    slope = part.weight * level * (1 - level) / part.prompts
    gradient = level_design @ slope
    sampling, direct = np.zeros((2, len(regression.games.score)))
    sampling[chosen] = part.weight * (level - centre) / part.prompts
    if rows is None:
        return centre, standard_error(regression, gradient, sampling)

    # The shift follows the rows' own scores, and undoes part of any change in the shared coefficients.
    fitted = expit(coefficients @ design + shift)
    variance = part.weight * fitted * (1 - fitted)
    information = max(float(variance.sum()), TINY)
    gain = slope.sum() / information
    direct[rows] = gain * part.weight * (part.score - fitted) * part.prompts / (part.prompts - 1)
    direct_variance = dispersion(regression, part, fitted) * gain**2 * information
    return centre, standard_error(regression, gradient - gain * (design @ variance), sampling, direct, direct_variance)
