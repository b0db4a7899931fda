"""The two regressions for one model: a shrunk one for the figure and an open one for the interval.

Shrinkage is a bias, which no standard error at the shrunk fit can see. Hence the second fit.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from judgekit.stats.intervals import Floats
from judgekit.stats.length.difficulty import Difficulty
from judgekit.stats.length.games import Games
from judgekit.stats.length.logistic import Logistic, fit_logistic

EFFECT = 1
"""The length effect's place among the coefficients: strength, effect, loading on difficulty, its correction."""

OPEN_RIDGE = 0.04
"""A prior standard deviation of 5 log-odds. It matters only when the gaps barely vary."""
LOADING_RIDGE = 0.25


@dataclass(frozen=True)
class EffectPrior:
    """Adds ridge / 2 * (effect - centre)^2 to the summed log loss."""

    centre: float
    ridge: float


@dataclass(frozen=True)
class Regression:
    games: Games
    scale: float
    difficulty: Difficulty

    @cached_property
    def design(self) -> Floats:
        games = self.games
        columns = [np.ones(len(games.score)), games.length_term(self.scale)]
        ease, doubt = self.difficulty.ease[games.item], self.difficulty.doubt[games.item]
        if ease.any() and not games.unanimous:
            columns += [ease - games.mean(ease), doubt - games.mean(doubt)]
        return np.stack(columns)

    @cached_property
    def level_design(self) -> Floats:
        """The design at equal lengths."""
        design = self.design.copy()
        design[EFFECT] = 0
        return design

    @cached_property
    def noise(self) -> float:
        """The variance of a prompt's score as a share of a single vote's, which sets the strength of Firth's correction."""
        games = self.games
        rate = games.mean(games.score)
        deviations = games.by_prompt(games.weight * (games.score - rate))
        return float(deviations @ deviations + games.mean(1 / games.votes)) / (games.prompts * rate * (1 - rate) + 1)

    @cached_property
    def open_ridge(self) -> Floats:
        return np.array([0, OPEN_RIDGE, LOADING_RIDGE, 1])[: len(self.design)] * self.noise

    @cached_property
    def open_fit(self) -> Logistic:
        return fit_logistic(self.design, self.games.score, self.games.weight, ridge=self.open_ridge, firth=self.noise)

    def shrunk_fit(self, prior: EffectPrior) -> Floats:
        """The coefficients. The intercept is free, so that with equal lengths the figure is the raw rate."""
        if self.games.unanimous:
            return np.zeros(len(self.design))
        ridge, centre = self.open_ridge.copy(), np.zeros(len(self.design))
        ridge[EFFECT], centre[EFFECT] = prior.ridge, prior.centre
        return fit_logistic(self.design, self.games.score, self.games.weight, ridge=ridge, centre=centre).coefficients

    def predict(self, coefficients: Floats, term: float = 0.0) -> float:
        """The mean score if every answer had this length term."""
        if self.games.unanimous:
            return float(self.games.score[0])
        return self.games.mean(expit(coefficients @ self.level_design + coefficients[EFFECT] * term))
