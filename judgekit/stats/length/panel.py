"""What each model borrows from the others: prompt difficulty, and a prior for its length effect."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from judgekit.stats.length.difficulty import Difficulty, fit_difficulty
from judgekit.stats.length.games import Games
from judgekit.stats.length.model import EFFECT, EffectPrior, Regression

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

    def __init__(self, models: Sequence[Games], items: int) -> None:
        self._models, self._items = models, items
        self._scales = [games.length_scale() for games in models]
        self._informative = [index for index, games in enumerate(models) if not games.unanimous]
        self._sources = [self._neighbours(index) for index in range(len(models))]
        self.regressions = [
            Regression(games, scale, self._difficulty(sources))
            for games, scale, sources in zip(models, self._scales, self._sources, strict=True)
        ]

    def setting(self, index: int) -> Setting:
        regression = self.regressions[index]
        prior = self._prior([other for other in self._informative if other != index])
        return Setting(regression.scale, regression.difficulty, prior, len(self._sources[index]))

    def newcomer_setting(self) -> Setting:
        """For a model that isn't in the panel."""
        everyone = self._informative
        scale = float(np.median([self._scales[index] for index in everyone] or self._scales))
        return Setting(scale, self._difficulty(everyone), self._prior(everyone), len(everyone))

    def _neighbours(self, index: int) -> list[int]:
        """The other models that were scored on any of this model's items."""
        scored = np.zeros(self._items, dtype=bool)
        scored[self._models[index].item] = True
        return [other for other in self._informative if other != index and scored[self._models[other].item].any()]

    def _difficulty(self, sources: Sequence[int]) -> Difficulty:
        return fit_difficulty([self._models[i] for i in sources], [self._scales[i] for i in sources], self._items)

    def _prior(self, sources: Sequence[int]) -> EffectPrior:
        """The effect to expect of one more model, given the sources' open estimates. With none it is ridge 5 at zero."""
        precision, total = JUDGE_SPREAD**-2, 0.0
        for index in sources:
            if self.regressions[index].design[EFFECT].std() > 1e-9:
                fit = self.regressions[index].open_fit
                weight = 1 / (EFFECT_SPREAD**2 + fit.covariance[EFFECT, EFFECT])
                precision, total = precision + weight, total + weight * fit.coefficients[EFFECT]
        return EffectPrior(float(total / precision), float(1 / (EFFECT_SPREAD**2 + 1 / precision)))
