"""A check for length that goes with difficulty, for when too few models share the prompts to measure it.

Always adjusting for a stand-in would widen every interval, needed or not. So the adjusted fit's interval is
added only where the stand-in predicts the scores.
"""

from dataclasses import dataclass, replace

import numpy as np

from judgekit.stats.intervals import Floats
from judgekit.stats.length.difficulty import Difficulty
from judgekit.stats.length.games import Games
from judgekit.stats.length.model import EFFECT, EffectPrior, Regression
from judgekit.stats.length.variance import coefficient

MOST_CORRELATION = 0.95
"""Beyond this with the length term, the stand-in is only the gap by another name."""


@dataclass(frozen=True)
class Model:
    """Every fit behind one model's figures."""

    regression: Regression
    shrunk: Floats
    """The coefficients of `regression` that give the figure."""
    plain: Regression
    """Its open fit gives the interval."""
    adjusted: Regression
    """`plain` with the stand-in, where there is one."""
    confounded: bool
    """The stand-in predicts the scores, at the 5% level."""


def fit_model(regression: Regression, prior: EffectPrior) -> Model:
    games, difficulty = regression.games, regression.difficulty
    shrunk = np.zeros(len(regression.design)) if games.unanimous else regression.shrunk_fit(prior).coefficients
    if regression.has_trend:
        return Model(regression, shrunk, regression, regression, confounded=False)
    # Difficulty from a single model carries that model's errors, which would hide the stand-in and upset a difference.
    plain = replace(regression, difficulty=Difficulty.unknown(len(difficulty.ease)))
    stand_in = longer_length(games)
    if not _worth_trying(plain, stand_in):
        return Model(regression, shrunk, plain, plain, confounded=False)
    adjusted = replace(plain, stand_ins=(stand_in / stand_in.std(),))
    slope = coefficient(adjusted, -1)
    return Model(regression, shrunk, plain, adjusted, confounded=not slope.low <= 0 <= slope.high)


def longer_length(games: Games) -> Floats:
    """How much the prompt calls for. The baseline's length serves as well, but swapping the roles would change it."""
    return np.log1p(np.maximum(games.length, games.baseline_length))


def _worth_trying(regression: Regression, stand_in: Floats) -> bool:
    if regression.games.unanimous or not regression.gap_varies or np.ptp(stand_in) < 1e-9:
        return False
    return bool(abs(np.corrcoef(stand_in, regression.design[EFFECT])[0, 1]) < MOST_CORRELATION)
