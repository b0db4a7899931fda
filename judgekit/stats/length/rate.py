"""A controlled rate with its interval, on all of a model's prompts or some, and the difference between two."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from judgekit.records.estimate import Estimate
from judgekit.stats import intervals
from judgekit.stats.intervals import Floats
from judgekit.stats.length.games import Games, Indices, Mask
from judgekit.stats.length.logistic import fit_logistic
from judgekit.stats.length.model import EFFECT, Regression

TINY = 1e-12


@dataclass(frozen=True)
class Rate:
    estimate: Estimate
    open_estimate: Estimate
    """From the open fit alone, before the interval is stretched to reach the figure."""
    prompts: Indices
    shares: Floats
    """Each of those prompts' share of the error."""

    @property
    def stretched(self) -> bool:
        return not self.open_estimate.low <= self.estimate.value <= self.open_estimate.high


def controlled_rate(regression: Regression, shrunk: Floats, rows: Mask | None = None) -> Rate | None:
    """The rate on the chosen rows, which get their own strength and share the model's other coefficients."""
    games = regression.games
    if rows is not None and rows.all():
        rows = None
    if rows is not None and not rows.any():
        return None
    part = games if rows is None else games.select(rows)
    if part.prompts < 2:
        return None
    if not part.gap.any():
        return _raw_rate(part)
    value = regression.predict(shrunk) if rows is None else _part_value(regression, shrunk, part, rows)
    centre, se, shares = _open_rate(regression, part, rows)
    reach = intervals.critical_value(part.prompts) * se / max(centre * (1 - centre), TINY)
    # The same floor as the raw rate's, so that scores that never vary keep a width.
    least = intervals.interval(centre, 0.0, part.prompts, intervals.RATE)
    low, high = min(expit(logit(centre) - reach), least.low), max(expit(logit(centre) + reach), least.high)
    opened = Estimate(value=centre, low=low, high=high, se=se, n=part.prompts)
    return Rate(_stretch(opened, value), opened, games.prompt[games.starts], shares)


def length_effect(regression: Regression) -> Estimate | None:
    """The open fit's length effect. None where the gaps don't vary."""
    games = regression.games
    if games.prompts < 2 or np.ptp(regression.design[EFFECT]) < 1e-9:
        return None
    gradient = np.eye(len(regression.design))[EFFECT]
    se, _ = _error(regression, gradient, np.zeros(len(games.score)))
    return intervals.interval(float(regression.open_fit.coefficients[EFFECT]), se, games.prompts, None)


def difference(first: Rate, second: Rate) -> Estimate:
    """Joins the two intervals at the correlation of their errors (Zou and Donner, 2008), which keeps their skew."""
    _, left, right = np.intersect1d(first.prompts, second.prompts, assume_unique=True, return_indices=True)
    norms = float(np.linalg.norm(first.shares) * np.linalg.norm(second.shares))
    correlation = float(first.shares[left] @ second.shares[right]) / norms if norms > TINY**2 else 0.0

    def join(one: float, other: float) -> float:
        return float(np.sqrt(max(one**2 + other**2 - 2 * correlation * one * other, 0.0)))

    a, b = first.open_estimate, second.open_estimate
    centre = a.value - b.value
    least = intervals.interval(centre, 0.0, a.n, intervals.DIFFERENCE)
    low = max(min(centre - join(a.value - a.low, b.high - b.value), least.low), -1.0)
    high = min(max(centre + join(a.high - a.value, b.value - b.low), least.high), 1.0)
    opened = Estimate(value=centre, low=low, high=high, se=join(a.se, b.se), n=a.n)
    return _stretch(opened, first.estimate.value - second.estimate.value)


def _stretch(opened: Estimate, value: float) -> Estimate:
    return Estimate(value=value, low=min(opened.low, value), high=max(opened.high, value), se=opened.se, n=opened.n)


def _raw_rate(games: Games) -> Rate:
    totals, ones = games.by_prompt(games.weight * games.score), np.ones(games.prompts)
    shares = intervals.influence(totals, ones)
    raw = intervals.interval(float(totals.mean()), intervals.standard_error(shares), games.prompts, intervals.RATE)
    return Rate(raw, raw, games.prompt[games.starts], shares)


def _part_value(regression: Regression, shrunk: Floats, part: Games, rows: Mask) -> float:
    if part.unanimous:
        return float(part.score[0])
    shift = _shift(part, shrunk @ regression.design[:, rows], firth=0.0)
    return part.mean(expit(shrunk @ regression.level_design[:, rows] + shift))


def _shift(part: Games, log_odds: Floats, firth: float) -> float:
    """What to add to the log-odds for them to fit these rows."""
    ones = np.ones((1, len(log_odds)))
    fit = fit_logistic(ones, part.score, part.weight, ridge=np.zeros(1), firth=firth, offset=log_odds)
    return float(fit.coefficients[0])


def _open_rate(regression: Regression, part: Games, rows: Mask | None) -> tuple[float, float, Floats]:
    """The open fit's rate on the rows, its standard error, and each prompt's share of the error."""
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
        return centre, *_error(regression, gradient, sampling)

    # The shift follows the rows' own scores, and undoes part of any change in the shared coefficients.
    fitted = expit(coefficients @ design + shift)
    variance = part.weight * fitted * (1 - fitted)
    information = max(float(variance.sum()), TINY)
    gain = slope.sum() / information
    direct[rows] = gain * part.weight * (part.score - fitted) * part.prompts / (part.prompts - 1)
    own = _dispersion(regression, part, fitted) * gain**2 * information
    return centre, *_error(regression, gradient - gain * (design @ variance), sampling, direct, own)


def _dispersion(regression: Regression, games: Games, fitted: Floats) -> float:
    """Observed over binomial variance. One vote's worth of prior keeps it up when wins or losses are too rare to show."""
    residuals = games.by_prompt(games.weight * (games.score - fitted))
    expected = float(games.weight @ (fitted * (1 - fitted))) * max(1 - len(regression.design) / games.prompts, 0.0)
    return (float(residuals @ residuals) + games.mean(1 / games.votes)) / (expected + 1)


def _error(
    regression: Regression, gradient: Floats, sampling: Floats, direct: Floats | float = 0.0, own: float = 0.0
) -> tuple[float, Floats]:
    """The larger of the clustered HC3 and quasi-binomial standard errors, and each prompt's share of the former.

    `gradient` is the figure's in the coefficients, and `sampling` each row's share of the error of drawing these
    prompts. `direct` and `own` are any further error from the scores, as shares and as a quasi-binomial variance.
    """
    games, fit = regression.games, regression.open_fit
    direction = fit.covariance @ gradient
    pulls = games.by_prompt(direction @ regression.design * games.weight * (games.score - fit.fitted))
    shares = pulls / np.maximum(1 - games.by_prompt(fit.leverage), 0.25) + games.by_prompt(sampling + direct)
    # Where the data don't settle a coefficient its prior does, and the prior's doubt is part of the error.
    from_prior = float(direction**2 @ regression.open_ridge)
    from_scores = float(gradient @ direction) - from_prior
    drawn = games.by_prompt(sampling)
    quasi = _dispersion(regression, games, fit.fitted) * from_scores + own + float(drawn @ drawn)
    return float(np.sqrt(max(float(shares @ shares), quasi) + from_prior * regression.noise)), shares
