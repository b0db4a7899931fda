"""Standard errors from the open fit.

statsmodels' robust covariances cover the coefficients only. A rate also varies with the prompts drawn, and the
two errors are correlated, so they are added prompt by prompt.
"""

from dataclasses import dataclass

import numpy as np

from judgekit.records.estimate import Estimate
from judgekit.stats import intervals
from judgekit.stats.intervals import Floats
from judgekit.stats.length.games import LengthGames
from judgekit.stats.length.model import DOUBT, LengthRegression


@dataclass(frozen=True)
class Error:
    se: float
    shares: Floats
    """Each prompt's share of the error."""
    from_trend: float = 0.0
    """How far the figure would move if the difficulties' trend were off by one standard error."""


def coefficient(regression: LengthRegression, place: int) -> Estimate:
    games = regression.games
    se = standard_error(regression, np.eye(len(regression.design))[place], np.zeros(len(games.score))).se
    value = float(regression.open_fit.coefficients[place])
    return intervals.interval(value, se, games.prompts, None, effective_n=games.effective_prompts)


def with_interval_of(estimate: Estimate | None, clustered: Estimate | None) -> Estimate | None:
    """The first's value with the second's interval, stretched if need be to hold that value."""
    if estimate is None or clustered is None:
        return None
    value = estimate.value
    low, high = min(clustered.low, value), max(clustered.high, value)
    return Estimate(value=value, low=low, high=high, se=clustered.se, n=clustered.n)


def dispersion(regression: LengthRegression, games: LengthGames, fitted: Floats) -> float:
    """Observed over binomial variance. One vote's worth of prior keeps it up when wins or losses are rare."""
    residuals = games.by_prompt(games.weight * (games.score - fitted))
    expected = float(games.weight @ (fitted * (1 - fitted))) * max(1 - len(regression.design) / games.prompts, 0.0)
    return (float(residuals @ residuals) + games.mean(1 / games.votes)) / (expected + 1)


def standard_error(
    regression: LengthRegression,
    gradient: Floats,
    sampling: Floats,
    direct: Floats | float = 0.0,
    direct_variance: float = 0.0,
) -> Error:
    """The larger of the clustered HC2 and quasi-binomial standard errors.

    `gradient` is the figure's in the coefficients, and `sampling` each row's share of the error of drawing these
    prompts. Any further error from the scores is `direct` as shares, and `direct_variance` as a quasi-binomial one.
    """
    games, fit = regression.games, regression.open_fit
    direction = fit.covariance @ gradient
    pulls = games.by_prompt(direction @ regression.design * games.weight * (games.score - fit.fitted))
    shares = pulls / np.sqrt(np.maximum(1 - games.by_prompt(fit.leverage), 0.05)) + games.by_prompt(sampling + direct)
    # Where the data don't settle a coefficient its prior does, and the prior's doubt is part of the error.
    from_prior = float(direction**2 @ regression.open_ridge)
    from_scores = float(gradient @ direction) - from_prior
    drawn = games.by_prompt(sampling)
    quasi = dispersion(regression, games, fit.fitted) * from_scores + direct_variance + float(drawn @ drawn)
    se = float(np.sqrt(max(float(shares @ shares), quasi) + from_prior * regression.noise))
    return Error(se, shares, float(direction[DOUBT] * regression.noise) if regression.has_trend else 0.0)
