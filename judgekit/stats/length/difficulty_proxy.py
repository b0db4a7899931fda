"""Proxies for difficulty: answer length, where too few models share the prompts to measure it, and category.

Always adjusting for length would widen every interval, needed or not. So the adjusted fit's interval is
added only where length predicts the scores.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgekit.stats.intervals import Floats
from judgekit.stats.length.difficulty import Difficulty
from judgekit.stats.length.games import Indices, LengthGames
from judgekit.stats.length.model import EFFECT, EffectPrior, LengthRegression
from judgekit.stats.length.variance import coefficient

MOST_CORRELATION = 0.95
"""Beyond this with the length term, the difficulty proxy is only the gap by another name."""
MOST_CATEGORIES = 20
LEAST_CATEGORY = 9.9
"""Ten prompts, allowing for rounding in the weights."""


@dataclass(frozen=True)
class ModelFits:
    """Every fit behind one model's figures."""

    regression: LengthRegression
    prior: EffectPrior
    plain: LengthRegression
    """Its open fit gives the interval."""
    adjusted: LengthRegression
    """`plain` with the difficulty proxy, where there is one."""
    confounded: bool
    """The difficulty proxy predicts the scores, at the 5% level."""

    @cached_property
    def shrunk(self) -> Floats:
        """The coefficients of `regression` that give the figure."""
        if self.regression.games.unanimous:
            return np.zeros(len(self.regression.design))
        return self.regression.shrunk_fit(self.prior).coefficients

    def within(self, category: Indices) -> "ModelFits":
        """Refit with a strength for each large category. Otherwise their differences distort the length effect."""
        sizes = np.bincount(category, self.regression.games.weight)
        largest = np.argsort(-sizes, kind="stable")[:MOST_CATEGORIES]
        columns = [1.0 * (category == kind) for kind in largest if sizes[kind] >= LEAST_CATEGORY]
        if np.count_nonzero(sizes) < 2 or not columns:
            return self
        regression, plain, adjusted = (
            replace(fit, difficulty_proxies=(*fit.difficulty_proxies, *columns))
            for fit in (self.regression, self.plain, self.adjusted)
        )
        return replace(self, regression=regression, plain=plain, adjusted=adjusted)


def fit_model(regression: LengthRegression, prior: EffectPrior) -> ModelFits:
    games, difficulty = regression.games, regression.difficulty
    if regression.has_trend:
        return ModelFits(regression, prior, regression, regression, confounded=False)
    # Difficulty from a single model carries that model's errors, which would hide the proxy and upset a difference.
    plain = replace(regression, difficulty=Difficulty.unknown(len(difficulty.ease)))
    proxy = longer_length(games)
    if not _proxy_is_usable(plain, proxy):
        return ModelFits(regression, prior, plain, plain, confounded=False)
    adjusted = replace(plain, difficulty_proxies=(proxy / proxy.std(),))
    slope = coefficient(adjusted, -1)
    return ModelFits(regression, prior, plain, adjusted, confounded=not slope.low <= 0 <= slope.high)


def longer_length(games: LengthGames) -> Floats:
    """How much the prompt calls for. The baseline's length serves as well, but swapping the roles would change it."""
    return np.log1p(np.maximum(games.length, games.baseline_length))


def _proxy_is_usable(regression: LengthRegression, proxy: Floats) -> bool:
    games = regression.games
    if games.prompts < 2 or games.unanimous or not regression.gap_varies or np.ptp(proxy) < 1e-9:
        return False
    return bool(abs(np.corrcoef(proxy, regression.design[EFFECT])[0, 1]) < MOST_CORRELATION)
