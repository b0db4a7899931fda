"""What a reader needs beside a controlled rate to know how far to trust it."""

import numpy as np

from judgekit.errors import count
from judgekit.records.base import Record
from judgekit.records.estimate import Estimate
from judgekit.stats.intervals import Floats
from judgekit.stats.length.games import Games
from judgekit.stats.length.model import EFFECT, Regression
from judgekit.stats.length.panel import Setting
from judgekit.stats.length.rate import controlled_rate, length_effect

CAVEAT = (
    "The interval leaves out the bias that arises when answer length goes with how hard a prompt is; "
    "judging more models on the same prompts reduces it."
)
LEAST_OVERLAP = 0.2
STUB = 0.25
"""An answer below this share of the baseline's length may have been cut short."""


class ControlledRate(Record):
    """The expected score on new prompts if the model's answers were as long as the baseline's."""

    estimate: Estimate | None
    """None with fewer than two prompts."""
    length_gap: float
    """The model's mean length minus the baseline's."""
    longer_share: float
    """The share of prompts where the model's answer is the longer."""
    length_effect: Estimate | None
    """Log-odds gained by a far longer answer over one of equal length, unshrunk. None if the gap never varies."""
    applied_effect: float
    """The length effect after shrinkage: what the figure takes out."""
    overlap: float
    """1 when each side is the longer equally often, 0 when one side always is."""
    extrapolated: bool
    """Too few answers lie on one side of equal length for the data to show what happens there."""
    stretched: bool
    """The figure fell outside the unshrunk fit's interval, which was extended to reach it."""
    cut_short: bool
    """The answers look as if they were cut short where they would lose."""
    difficulty_from: str
    """Such as "none", "3 other models" or "an anchor of 41 other models"."""
    notes: list[str]
    caveat: str = CAVEAT


def explain(regression: Regression, shrunk: Floats, setting: Setting, *, anchored: bool) -> ControlledRate:
    games = regression.games
    rate = controlled_rate(regression, shrunk)
    longer, shorter = games.mean(games.gap > 0), games.mean(games.gap < 0)
    overlap = max(1 - abs(longer - shorter), 0.0)
    extrapolated, stretched = overlap < LEAST_OVERLAP, rate is not None and rate.stretched
    cut_short = looks_cut_short(games)
    notes = []
    if extrapolated:
        side, other = ("longer", "shorter") if longer > shorter else ("shorter", "longer")
        notes.append(
            f"The controlled rate is an extrapolation: the answers are {side} than the baseline's on "
            f"{max(longer, shorter):.0%} of prompts. Read its interval rather than its value, or ask for {other} answers."
        )
    if stretched:
        notes.append(
            "These votes show a different length effect from the cautious one that the controlled rate removes, "
            "so the rate sits at one end of its interval. Read the interval rather than the value."
        )
    if cut_short:
        notes.append(
            "The answers look cut short where they would lose, which inflates a controlled rate. "
            "Read some of the shortest answers, and go by the raw rate."
        )
    source = count(setting.sources, "other model")
    return ControlledRate(
        estimate=rate and rate.estimate,
        length_gap=games.mean(games.gap),
        longer_share=min(longer, 1.0),
        length_effect=length_effect(regression),
        applied_effect=float(shrunk[EFFECT]),
        overlap=overlap,
        extrapolated=extrapolated,
        stretched=stretched,
        cut_short=cut_short,
        difficulty_from="none" if not setting.sources else f"an anchor of {source}" if anchored else source,
        notes=notes,
    )


def looks_cut_short(games: Games) -> bool:
    stub = games.length < STUB * games.baseline_length
    if min(stub.sum(), (~stub).sum()) < 5:
        return False
    return bool(np.mean(games.score[~stub]) - np.mean(games.score[stub]) > 0.4 and stub.mean() > 0.2)
