"""What each model borrows from the others: prompt difficulty, and a prior for its length effect."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from judgekit.stats.intervals import Floats
from judgekit.stats.length.difficulty import Difficulty, fit_difficulty
from judgekit.stats.length.games import LengthGames
from judgekit.stats.length.logistic import Logistic
from judgekit.stats.length.model import EFFECT, EffectPrior, LengthRegression

EFFECT_SPREAD = 0.2
"""The prior standard deviation of one model's length effect around the judge's."""
JUDGE_SPREAD = 0.4
"""The prior standard deviation of the judge's length effect around zero."""


@dataclass(frozen=True)
class Setting:
    """All that a model's figure depends on besides its own rows."""

    scale: float
    difficulty: Difficulty
    prior: EffectPrior
    sources: int
    """How many models the difficulty came from."""


class Panel:
    """Models judged against one baseline."""

    def __init__(self, models: Sequence[LengthGames], items: int) -> None:
        self._models, self._items = models, items
        self._scales = [games.length_scale() for games in models]
        self._informative = [index for index, games in enumerate(models) if not games.unanimous]
        self._sources = [self._neighbours(index) for index in range(len(models))]
        self.regressions = [
            LengthRegression(games, scale, self._difficulty(sources))
            for games, scale, sources in zip(models, self._scales, self._sources, strict=True)
        ]

    def setting(self, index: int) -> Setting:
        regression = self.regressions[index]
        # A lone model has no others to learn from, which spares the fits behind the evidence.
        prior = _prior(self._evidence if len(self._models) > 1 else np.zeros((1, 2)), index)
        return Setting(regression.scale, regression.difficulty, prior, len(self._sources[index]))

    def newcomer_setting(self) -> Setting:
        """For a model that isn't in the panel."""
        everyone = self._informative
        scale = float(np.median([self._scales[index] for index in everyone] or self._scales))
        return Setting(scale, self._difficulty(everyone), _prior(self._evidence, None), len(everyone))

    def _neighbours(self, index: int) -> list[int]:
        """The other models that were scored on any of this model's items."""
        scored = np.zeros(self._items, dtype=bool)
        scored[self._models[index].item] = True
        return [other for other in self._informative if other != index and scored[self._models[other].item].any()]

    def _difficulty(self, sources: Sequence[int]) -> Difficulty:
        return fit_difficulty([self._models[i] for i in sources], [self._scales[i] for i in sources], self._items)

    @cached_property
    def _evidence(self) -> Floats:
        """Each model's likelihood for its effect as a normal curve: its precision, and precision times mean.

        The curves are drawn first at the open fits and then at the shrunk ones, where they are used.
        """
        evidence = np.zeros((len(self._models), 2))
        with_varying_gap = [index for index in self._informative if self.regressions[index].gap_varies]
        for index in with_varying_gap:
            regression = self.regressions[index]
            evidence[index] = _without(EffectPrior(0, regression.open_ridge[EFFECT]), regression.open_fit)
        priors = [_prior(evidence, index) for index in with_varying_gap]
        for index, prior in zip(with_varying_gap, priors, strict=True):
            evidence[index] = _without(prior, self.regressions[index].shrunk_fit(prior))
        return evidence


def _without(prior: EffectPrior, fit: Logistic) -> tuple[float, float]:
    precision = 1 / fit.covariance[EFFECT, EFFECT]
    return max(precision - prior.ridge, 0.0), precision * fit.coefficients[EFFECT] - prior.ridge * prior.centre


def _prior(evidence: Floats, left_out: int | None) -> EffectPrior:
    """The effect to expect of one more model. With no evidence it is ridge 5 at zero."""
    others = evidence if left_out is None else np.delete(evidence, left_out, axis=0)
    precision, total = (others / (1 + EFFECT_SPREAD**2 * others[:, :1])).sum(axis=0)
    precision += JUDGE_SPREAD**-2
    return EffectPrior(float(total / precision), float(1 / (EFFECT_SPREAD**2 + 1 / precision)))
