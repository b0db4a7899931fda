"""The two regressions for one model: a shrunk one for the figure and an open one for the interval.

Shrinkage is a bias, which no standard error at the shrunk fit can see. Hence the second fit.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from judgekit.stats.intervals import Floats
from judgekit.stats.length.difficulty import Difficulty
from judgekit.stats.length.games import LengthGames
from judgekit.stats.length.logistic import Logistic, fit_logistic

EFFECT, DOUBT = 1, 3
"""Places among the coefficients: strength, length effect, then where known the loading on ease and on its doubt."""

OPEN_RIDGE = 0.04
"""A prior standard deviation of 5 log-odds. It matters only when the gaps barely vary."""
LOADING_RIDGE = 0.25
PINNED = 1e12


@dataclass(frozen=True)
class EffectPrior:
    """Adds ridge / 2 * (effect - centre)^2 to the summed log loss."""

    centre: float
    ridge: float


@dataclass(frozen=True)
class LengthRegression:
    games: LengthGames
    scale: float
    difficulty: Difficulty
    difficulty_proxies: tuple[Floats, ...] = ()
    """Further columns that may carry difficulty, one value for each row. They come last."""

    @cached_property
    def _columns(self) -> list[tuple[Floats, float]]:
        """Each column of the open fit, with its prior's precision."""
        games = self.games
        strength_and_length = [(np.ones(len(games.score)), 0.0), (games.length_term(self.scale), OPEN_RIDGE)]
        if games.unanimous:
            return strength_and_length
        covariates = []
        ease = self.difficulty.ease[games.item]
        if self.has_trend or ease.any():
            covariates.append((ease, LOADING_RIDGE))
        if self.has_trend:
            # The doubt is in standard errors, so a prior of variance one carries the trend's error into this fit.
            covariates.append((self.difficulty.doubt[games.item], 1.0))
        covariates += [(column, OPEN_RIDGE) for column in self.difficulty_proxies]
        return strength_and_length + [(column - games.mean(column), ridge) for column, ridge in covariates]

    @cached_property
    def design(self) -> Floats:
        return np.stack([column for column, _ in self._columns])

    @cached_property
    def has_trend(self) -> bool:
        """Other models measured how difficulty goes with length on these prompts."""
        return bool(self.difficulty.doubt[self.games.item].any()) and not self.games.unanimous

    @cached_property
    def gap_varies(self) -> bool:
        return bool(np.ptp(self.design[EFFECT]) > 1e-9)

    @cached_property
    def level_design(self) -> Floats:
        """The design at equal lengths."""
        design = self.design.copy()
        design[EFFECT] = 0
        return design

    @cached_property
    def noise(self) -> float:
        """The variance of a prompt's score as a share of one vote's. It scales Firth's correction and the priors."""
        games = self.games
        rate = games.mean(games.score)
        deviations = games.by_prompt(games.weight * (games.score - rate))
        return float(deviations @ deviations + games.mean(1 / games.votes)) / (games.prompts * rate * (1 - rate) + 1)

    @cached_property
    def open_ridge(self) -> Floats:
        return np.array([ridge * self.noise for _, ridge in self._columns])

    @cached_property
    def open_fit(self) -> Logistic:
        return fit_logistic(self.design, self.games.score, self.games.weight, ridge=self.open_ridge, firth=self.noise)

    def shrunk_fit(self, prior: EffectPrior) -> Logistic:
        """The intercept is free, so that with equal lengths the figure is the raw rate."""
        ridge, centre = self.open_ridge.copy(), np.zeros(len(self.design))
        ridge[EFFECT], centre[EFFECT] = prior.ridge, prior.centre
        if self.has_trend:
            # Left free, the doubt would soak up whatever the shrinkage takes from the effect.
            ridge[DOUBT] = PINNED
        return fit_logistic(self.design, self.games.score, self.games.weight, ridge=ridge, centre=centre)

    def predict(self, coefficients: Floats, term: float = 0.0) -> float:
        """The mean score if every answer had this length term."""
        if self.games.unanimous:
            return float(self.games.score[0])
        return self.games.mean(expit(coefficients @ self.level_design + coefficients[EFFECT] * term))
