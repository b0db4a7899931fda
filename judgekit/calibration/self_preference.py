"""Whether a judge favours its own family, net of how it treats other models of the same strength.

A judge that is merely sharper than people rates every strong model higher than they do. So a line is fitted from
the reference's strengths to the judge's among the other models, and the own models' height above it is measured.
Where the other models spread too little to fix its slope, the interval spans every plausible one.
"""

from functools import partial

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
"""Pulls the slope to an assumed one when the other models' strengths, in squared log-odds, spread less than this."""
_SLOPES = (1, 0.25, 3)
"""Such a slope's likeliest value, then those of a judge far noisier and far sharper than the reference."""
_BARELY_SPREAD = 0.25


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

    def height(assumed: float, strengths: Floats) -> float:
        y, x = (side - side[~is_own].mean() for side in strengths.reshape(2, -1))
        slope = (x[~is_own] @ y[~is_own] + assumed * _SLOPE_PRIOR) / (x[~is_own] @ x[~is_own] + _SLOPE_PRIOR)
        return float((y - slope * x)[is_own].mean())

    def error(gradient: Floats) -> float:
        sides = zip((fit.judge, fit.reference), gradient.reshape(2, -1), strict=True)
        return standard_error(np.add(*(side.influence(fit.prompt, prompts, part) for side, part in sides)))

    both, prompts = np.r_[fit.judge.parameters, fit.reference.parameters], int(fit.prompt.max()) + 1
    y, x = (side - side[~is_own].mean() for side in both.reshape(2, -1))
    contrast = is_own / is_own.sum() - ~is_own / (~is_own).sum()
    is_outside = abs(x @ contrast) - np.abs(x[~is_own]).max() > 2 * error(np.r_[0 * contrast, contrast])
    spread = x[~is_own] @ x[~is_own]
    if spread < _BARELY_SPREAD and is_outside and (x @ contrast) * (y @ contrast) > 0:
        return no_figure  # some sharpness explains any lead in the direction that the reference sees

    games = fit.judge.games
    mixed = is_own[games.a] != is_own[games.b]
    lead = (fit.judge.parameters[games.a] - fit.judge.parameters[games.b])[mixed] * np.where(is_own[games.a], 1, -1)[
        mixed
    ]
    own_prompts = len(set(fit.prompt[mixed]))
    unseen = 1 / (expit(lead) * expit(-lead)).sum()  # what one overturned verdict would do
    lines = [partial(height, slope) for slope in _SLOPES[: 3 if spread < _BARELY_SPREAD else 1]]
    heights = [(line(both), float(np.hypot(error(approx_fprime(both, line, 1e-6)), unseen))) for line in lines]

    def gain(log_odds: float) -> float:
        return float((expit(lead) - expit(lead - log_odds)).mean())

    def figure(alpha: float) -> Estimate:
        found = [interval(value, se, own_prompts, None, alpha) for value, se in heights]
        (value, se), low, high = heights[0], min(each.low for each in found), max(each.high for each in found)
        se = (gain(value + se) - gain(value - se)) / 2
        return Estimate(value=gain(value), low=gain(low), high=gain(high), se=se, n=own_prompts)

    return figure if own_prompts > 1 else no_figure
