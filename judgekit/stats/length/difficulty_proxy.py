"""Stand-ins for difficulty: answer length, where too few models share the prompts to measure it, and category.

Always adjusting for length would widen every interval, needed or not. So the adjusted fit's interval is
added only where length predicts the scores.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from judgekit.stats.intervals import Floats
from judgekit.stats.length.difficulty import Difficulty
from judgekit.stats.length.games import Games, Indices
from judgekit.stats.length.model import EFFECT, EffectPrior, Regression
from judgekit.stats.length.variance import coefficient

MOST_CORRELATION = 0.95
"""Beyond this with the length term, the stand-in is only the gap by another name."""
MOST_CATEGORIES = 20
LEAST_CATEGORY = 9.9
"""Ten prompts, allowing for rounding in the weights."""


@dataclass(frozen=True)
class Model:
    """Every fit behind one model's figures."""

    regression: Regression
    prior: EffectPrior
    plain: Regression
    """Its open fit gives the interval."""
    adjusted: Regression
    """`plain` with the stand-in, where there is one."""
    confounded: bool
    """The stand-in predicts the scores, at the 5% level."""

    @cached_property
    def shrunk(self) -> Floats:
        """The coefficients of `regression` that give the figure."""
        if self.regression.games.unanimous:
            return np.zeros(len(self.regression.design))
        return self.regression.shrunk_fit(self.prior).coefficients

    def within(self, category: Indices) -> "Model":
        """Refit with a strength for each large category. Otherwise their differences distort the length effect."""
        sizes = np.bincount(category, self.regression.games.weight)
        largest = np.argsort(-sizes, kind="stable")[:MOST_CATEGORIES]
        columns = [1.0 * (category == kind) for kind in largest if sizes[kind] >= LEAST_CATEGORY]
        if np.count_nonzero(sizes) < 2 or not columns:
            return self
        regression, plain, adjusted = (
            replace(fit, stand_ins=(*fit.stand_ins, *columns)) for fit in (self.regression, self.plain, self.adjusted)
        )
        return replace(self, regression=regression, plain=plain, adjusted=adjusted)


def fit_model(regression: Regression, prior: EffectPrior) -> Model:
    games, difficulty = regression.games, regression.difficulty
    if regression.has_trend:
        return Model(regression, prior, regression, regression, confounded=False)
    # Difficulty from a single model carries that model's errors, which would hide the stand-in and upset a difference.
    plain = replace(regression, difficulty=Difficulty.unknown(len(difficulty.ease)))
    stand_in = longer_length(games)
    if not _worth_trying(plain, stand_in):
        return Model(regression, prior, plain, plain, confounded=False)
    adjusted = replace(plain, stand_ins=(stand_in / stand_in.std(),))
    slope = coefficient(adjusted, -1)
    return Model(regression, prior, plain, adjusted, confounded=not slope.low <= 0 <= slope.high)


def longer_length(games: Games) -> Floats:
    """How much the prompt calls for. The baseline's length serves as well, but swapping the roles would change it."""
    return np.log1p(np.maximum(games.length, games.baseline_length))


def _worth_trying(regression: Regression, stand_in: Floats) -> bool:
    games = regression.games
    if games.prompts < 2 or games.unanimous or not regression.gap_varies or np.ptp(stand_in) < 1e-9:
        return False
    return bool(abs(np.corrcoef(stand_in, regression.design[EFFECT])[0, 1]) < MOST_CORRELATION)
