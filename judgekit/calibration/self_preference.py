"""Whether a judge favours its own family, net of how it treats other models of the same strength.

A judge that is merely sharper than people rates every strong model higher than they do. So a line is fitted from
the reference's strengths to the judge's among the other models, and the own models' height above it is measured.
"""

import numpy as np
import polars as pl
from scipy.optimize import approx_fprime
from scipy.special import expit

from judgekit.calibration.findings import Figure, no_figure
from judgekit.calibration.strengths import Strengths
from judgekit.records.estimate import Estimate
from judgekit.records.tables import PAIR
from judgekit.stats.comparisons import SCORED
from judgekit.stats.intervals import Floats, interval, standard_error

_SLOPE_PRIOR = 0.1
"""Pulls the slope to 1 when the other models' strengths, in squared log-odds, spread less than this."""
_SLOPE_DOUBT = 0.5
"""The standard deviation of a slope that the data say nothing about."""


def self_preference(comparisons: pl.DataFrame, reference: pl.DataFrame, own: list[str]) -> Figure:
    """The win rate that the own models gain from it. `reference` is people's or other judges' comparisons."""
    ours, theirs = (
        side.filter(SCORED).group_by(PAIR, maintain_order=True).agg(pl.col("score").mean().alias(name))
        for side, name in ((comparisons, "judge_score"), (reference, "reference_score"))
    )
    fit = Strengths.fit(ours.join(theirs, on=PAIR, maintain_order="left"))
    is_own = np.isin(fit.names if fit else [], own)
    if fit is None or is_own.all() or not is_own.any():
        return no_figure

    def height(strengths: Floats) -> float:
        y, x = (side - side[~is_own].mean() for side in strengths.reshape(2, -1))
        slope = (x[~is_own] @ y[~is_own] + _SLOPE_PRIOR) / (x[~is_own] @ x[~is_own] + _SLOPE_PRIOR)
        return float((y - slope * x)[is_own].mean())

    both, prompts = np.r_[fit.judge.parameters, fit.reference.parameters], int(fit.prompt.max()) + 1
    by_judge, by_reference = approx_fprime(both, height, 1e-6).reshape(2, -1)
    error = fit.judge.influence(fit.prompt, prompts, by_judge) + fit.reference.influence(
        fit.prompt, prompts, by_reference
    )
    x = fit.reference.parameters - fit.reference.parameters[~is_own].mean()
    assumed = _SLOPE_DOUBT * x[is_own].mean() * _SLOPE_PRIOR / (x[~is_own] @ x[~is_own] + _SLOPE_PRIOR)

    games = fit.judge.games
    mixed = is_own[games.a] != is_own[games.b]
    lead = (fit.judge.parameters[games.a] - fit.judge.parameters[games.b])[mixed] * np.where(is_own[games.a], 1, -1)[
        mixed
    ]
    own_prompts = len(set(fit.prompt[mixed]))
    unseen = 1 / (expit(lead) * expit(-lead)).sum()  # what one overturned verdict would do
    se = float(np.sqrt(standard_error(error) ** 2 + assumed**2 + unseen**2))

    def gain(log_odds: float) -> float:
        return float((expit(lead) - expit(lead - log_odds)).mean())

    def figure(alpha: float) -> Estimate:
        found = interval(height(both), se, own_prompts, None, alpha)
        spread = (gain(found.value + se) - gain(found.value - se)) / 2
        return Estimate(value=gain(found.value), low=gain(found.low), high=gain(found.high), se=spread, n=own_prompts)

    return figure if own_prompts > 1 else no_figure
