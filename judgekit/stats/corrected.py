"""The win rate that people would give, from a few of their labels and all of the judge's verdicts.

This is prediction-powered inference with a tuned weight (Angelopoulos, Duchi and Zrnic, 2023), clustered by prompt.
"""

import math

import numpy as np
import polars as pl
from scipy.special import stdtr

from judgekit.records.estimate import Estimate
from judgekit.records.tables import PAIR
from judgekit.results.winrate import Correction
from judgekit.stats.comparisons import SCORED
from judgekit.stats.intervals import RATE, Floats, influence, interval, standard_error, sums_by_prompt

FEWEST_PROMPTS = 10
_UNSEEN_DISAGREEMENTS = 1.0
"""A few labels may hold no disagreement at all. This many prompts' worth is assumed, so that they aren't proof."""
_LOOKS_CHOSEN = 0.01

_LABELLED = pl.col("label").is_not_null()
_WEIGHT = pl.col("weight")


def correct(rows: pl.DataFrame, labels: pl.DataFrame, target_width: float) -> Correction | None:
    """Both tables are one candidate's, from `against`. None with labels on fewer than FEWEST_PROMPTS prompts."""
    said = labels.filter(SCORED).group_by(PAIR).agg(label=pl.col("score").mean())
    table = rows.filter(SCORED).join(said, on=PAIR, how="left", maintain_order="left")
    table = table.with_columns(weight=1 / pl.len().over("prompt_id"))
    label, weight = sums_by_prompt(table, _WEIGHT * pl.col("label"), _WEIGHT * _LABELLED).T
    prompts, labelled = int((weight > 0).sum()), table["label"].count()
    if prompts < FEWEST_PROMPTS:
        return None
    worth = float(weight.sum() ** 2 / (weight**2).sum())
    small_sample = math.sqrt(worth / max(worth - 1, 1) * (len(weight) - 1) / len(weight))
    label_error = influence(label, weight) * small_sample
    alone = interval(float(label.sum() / weight.sum()), standard_error(label_error), prompts, RATE, worth=worth)

    shift, shift_error = _all_minus_labelled(table, pl.col("score"))
    shift_error = shift_error * small_sample
    unseen = _UNSEEN_DISAGREEMENTS * (1 - labelled / table.height) / worth**2
    trust = float(np.clip(-(label_error @ shift_error) / (shift_error @ shift_error + unseen + 1e-18), 0, 1))
    tuning = (prompts - 1) / (prompts - 2)  # the weight was fitted on the same labels
    se = math.sqrt(standard_error(label_error + trust * shift_error) ** 2 * tuning + trust**2 * unseen)
    best = interval(min(max(alone.value + trust * shift, 0), 1), se, len(weight), RATE, worth=worth)
    if not trust or se >= alone.se or best.high - best.low > alone.high - alone.low:
        best, trust = alone, 0.0
    return Correction(
        estimate=best,
        labels_alone=alone,
        labelled=labelled,
        judge_weight=trust,
        labels_worth=round(labelled * (alone.se / best.se) ** 2) if trust else labelled,
        more_labels_needed=_more_labels(table, best, trust, target_width),
        not_random=_differences(table, worth) if labelled < table.height else [],
    )


def _all_minus_labelled(table: pl.DataFrame, value: pl.Expr) -> tuple[float, Floats]:
    """The mean over every comparison minus that over the labelled ones, and each prompt's share of the error."""
    everything, all_weight, part, part_weight = sums_by_prompt(
        table, _WEIGHT * value, _WEIGHT, _WEIGHT * value * _LABELLED, _WEIGHT * _LABELLED
    ).T
    shift = everything.sum() / all_weight.sum() - part.sum() / part_weight.sum()
    return float(shift), influence(everything, all_weight) - influence(part, part_weight)


def _more_labels(table: pl.DataFrame, best: Estimate, trust: float, target_width: float) -> int | None:
    """The variance falls by var(label - trust x judge) x (1/n - 1/m) as n labels become m."""
    width, labelled = best.high - best.low, table["label"].count()
    if width <= target_width:
        return 0
    spread = table.select((pl.col("label") - trust * pl.col("score")).var()).item()
    if spread > 0 and best.se > 0:
        inverse = 1 / labelled - best.se**2 * (1 - (target_width / width) ** 2) / spread
    else:
        inverse = target_width / width / labelled  # unanimous labels, whose interval shrinks with their number
    return math.ceil(1 / inverse) - labelled if inverse >= 1 / table.height else None


def _differences(table: pl.DataFrame, worth: float) -> list[str]:
    traits = {
        "the judge's verdict": pl.col("score"),
        "how decided the judge is": (pl.col("score") - 0.5).abs(),
        "the length gap": (pl.col("length_a") - pl.col("length_b")).fill_null(0).rank(),
        "their place in the file": pl.int_range(pl.len()),
    }
    categories = table["category"].drop_nulls().value_counts(sort=True).head(10)["category"]
    traits |= {f'the share in category "{name}"': pl.col("category").eq_missing(name) for name in categories}
    found = []
    for name, trait in traits.items():
        values = table.with_columns(trait=trait.cast(pl.Float64))
        shift, error = _all_minus_labelled(values, pl.col("trait"))
        # A sample that happens to be uniform shows too little spread, so that of a random draw is the floor.
        if_random = values["trait"].to_numpy().var() * (1 / table["label"].count() - 1 / table.height)
        se = max(standard_error(error), math.sqrt(if_random))
        if se > 1e-12 and 2 * stdtr(max(worth - 1, 1), -abs(shift) / se) < _LOOKS_CHOSEN / len(traits):
            found.append(name)
    return found
