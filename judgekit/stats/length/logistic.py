"""Logistic regression on fractional scores, with a normal prior for each coefficient and Firth's correction.

statsmodels has no Firth correction, and its ridge fit gives no covariance and stops at a tolerance that
would show in 1 - p. The tests check this fit against statsmodels where the two overlap.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from judgekit.stats.intervals import Floats

TOLERANCE = 1e-7
MOST_STEPS = 200
LONGEST_MOVE = 2.0
"""In log-odds, for any row. Newton's method overshoots where the curve is flat."""


@dataclass(frozen=True)
class Logistic:
    coefficients: Floats
    fitted: Floats
    covariance: Floats
    """The inverse of the information, priors included."""
    leverage: Floats


def fit_logistic(
    design: Floats,
    score: Floats,
    weight: Floats,
    *,
    ridge: Floats,
    centre: Floats | float = 0.0,
    firth: float = 0.0,
    offset: Floats | float = 0.0,
) -> Logistic:
    """Minimise log loss + ridge / 2 * (coefficients - centre)^2 - firth / 2 * log det(information).

    `design` has one row for each coefficient, the intercept's first, and one column for each score.
    """
    coefficients = np.zeros(len(design))
    wins, losses = weight @ score + 0.5, weight @ (1 - score) + 0.5
    coefficients[0] = np.log(wins / losses) - np.mean(offset)
    prior = np.diag(ridge + 1e-12)
    for _ in range(MOST_STEPS):
        fitted = expit(coefficients @ design + offset)
        variance = fitted * (1 - fitted)
        weighted = design * (weight * variance)
        information = weighted @ design.T + prior
        covariance = np.linalg.inv(information)
        gradient = design @ (weight * (score - fitted)) - ridge * (coefficients - centre)
        if firth:
            # The correction acts as extra votes. Steps that ignore their weight oscillate in small samples.
            extra = design * (firth * _leverage(design, weighted, covariance))
            step = np.linalg.solve(information + (extra * variance) @ design.T, gradient + extra @ (0.5 - fitted))
        else:
            step = covariance @ gradient
        move = float(np.abs(step @ design).max())
        coefficients = coefficients + step * (1.0 if move < LONGEST_MOVE else LONGEST_MOVE / move)
        if move < TOLERANCE:
            break
    return Logistic(coefficients, fitted, covariance, _leverage(design, weighted, covariance))


def _leverage(design: Floats, weighted: Floats, covariance: Floats) -> Floats:
    leverage: Floats = np.einsum("ij,ij->j", covariance @ design, weighted)
    return leverage
