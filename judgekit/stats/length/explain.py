"""What a reader needs beside a controlled rate to know how far to trust it."""

import numpy as np

from judgekit.errors import count
from judgekit.records.estimate import Estimate
from judgekit.results.winrate import ControlledRate
from judgekit.stats import intervals
from judgekit.stats.length.difficulty_proxy import ModelFits
from judgekit.stats.length.games import LengthGames
from judgekit.stats.length.model import EFFECT
from judgekit.stats.length.panel import Setting
from judgekit.stats.length.rate import SLIGHT, controlled_rate
from judgekit.stats.length.variance import coefficient, with_interval_of

LEAST_OVERLAP = 0.2
STUB_LENGTHS = (0.1, 0.25, 0.5)
"""As shares of the baseline's length: where to look for a divide between whole answers and stubs."""
LEAST_STUBS = 0.1


def explain(
    model: ModelFits, setting: Setting, *, anchored: bool, clustered: ModelFits | None = None
) -> ControlledRate:
    """Where prompt ids share clusters, the intervals and tests come from the `clustered` fit."""
    games = model.plain.games
    rate = controlled_rate(model)
    estimate, length_effect, stretched = None, None, False
    if rate is not None:
        estimate, length_effect = rate.estimate, _length_effect(model)
        # An interval on the logit scale can't reach a perfect score, which says nothing about length.
        stretched = rate.stretched and not games.unanimous
    if clustered is not None:
        clustered_rate = controlled_rate(clustered)
        if rate is None or clustered_rate is None:
            estimate, length_effect, stretched = None, None, False
        else:
            estimate = with_interval_of(rate.estimate, clustered_rate.estimate)
            length_effect = with_interval_of(length_effect, _length_effect(clustered))
            inside = clustered_rate.estimate.low + SLIGHT < rate.estimate.value < clustered_rate.estimate.high - SLIGHT
            stretched = stretched and not inside

    tested = clustered or model
    longer, shorter = games.mean(games.gap > 0), games.mean(games.gap < 0)
    overlap = max(1 - abs(longer - shorter), 0.0)
    result = ControlledRate(
        estimate=estimate,
        length_gap=games.mean(games.gap),
        longer_share=min(longer, 1.0),
        length_effect=length_effect,
        applied_effect=float(model.shrunk[EFFECT]),
        overlap=overlap,
        extrapolated=overlap < LEAST_OVERLAP,
        stretched=stretched,
        confounded=tested.confounded,
        cut_short=looks_cut_short(tested.plain.games),
        difficulty_from=_difficulty_source(setting, anchored),
        notes=[],
    )
    return result.model_copy(update={"notes": _notes(result, mostly_longer=longer > shorter)})


def _length_effect(model: ModelFits) -> Estimate | None:
    return coefficient(model.plain, EFFECT) if model.plain.gap_varies else None


def _difficulty_source(setting: Setting, anchored: bool) -> str:
    if not setting.sources:
        return "none"
    models = count(setting.sources, "other model")
    return f"an anchor of {models}" if anchored else models


def _notes(rate: ControlledRate, *, mostly_longer: bool) -> list[str]:
    notes = []
    if rate.extrapolated:
        side, other = ("longer", "shorter") if mostly_longer else ("shorter", "longer")
        notes.append(
            f"The controlled rate is an extrapolation: the answers are {side} than the baseline's on "
            f"over {1 - LEAST_OVERLAP:.0%} of prompts. Go by its interval, or ask the model for {other} answers."
        )
    if rate.stretched:
        notes.append(
            "These votes show a different length effect from the cautious one that the controlled rate removes, "
            "so the rate sits at one end of its interval. Read the interval rather than the value."
        )
    if rate.confounded:
        notes.append(
            "Answer length seems to go with how hard the prompts are, so the controlled rate may be biased and its "
            "interval was widened. Judge more models on the same prompts to tell the two apart."
        )
    if rate.cut_short:
        notes.append(
            "The answers look cut short where they would lose, which inflates a controlled rate. "
            "Read some of the shortest answers, and go by the raw rate."
        )
    return notes


def looks_cut_short(games: LengthGames) -> bool:
    """Whether many short answers nearly all lose, and either the rest mostly win or the short ones share one length.

    A model that is merely brief wins some of its short answers, and loses most of its long ones too.
    """
    for share in STUB_LENGTHS:
        stub = games.length < share * games.baseline_length
        if games.mean(stub) < LEAST_STUBS:
            continue
        stubs, rest = (
            intervals.ratio(games.by_prompt(games.weight * rows * games.score), games.by_prompt(games.weight * rows))
            for rows in (stub, ~stub)
        )
        if stubs is None or rest is None or stubs.value > rest.value / 10 or stubs.high >= rest.low:
            continue
        _, repeats = np.unique(games.length[stub], return_counts=True)
        if rest.value >= 0.5 or repeats.max() >= stub.sum() / 2:
            return True
    return False
