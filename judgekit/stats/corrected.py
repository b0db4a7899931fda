"""The win rate that people would give, from a few of their labels and all of the judge's verdicts.

This is prediction-powered inference with a tuned weight (Angelopoulos, Duchi and Zrnic, 2023), clustered by prompt.
"""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import stdtr

from judgekit.records.estimate import Estimate
from judgekit.records.tables import PAIR
from judgekit.results.winrate import PLACE_IN_FILE, Correction
from judgekit.stats.clusters import count_clusters, has_clusters
from judgekit.stats.comparisons import SCORED
from judgekit.stats.intervals import RATE, Floats, effective_size, influence, interval, standard_error, sums_by_cluster

FEWEST_PROMPTS = 10
_UNSEEN_DISAGREEMENTS = 1.0
"""A few labels may hold no disagreement at all. This many prompts' worth is assumed, so that they aren't proof."""
_NOT_RANDOM_ALPHA = 0.01

_LABELLED = pl.col("label").is_not_null()
_WEIGHT = pl.col("weight")


def correct(rows: pl.DataFrame, labels: pl.DataFrame, target_width: float) -> Correction | None:
    """Both tables are one candidate's, from `against`. None with labels on fewer than FEWEST_PROMPTS prompts."""
    mean_labels = labels.filter(SCORED).group_by(PAIR).agg(label=pl.col("score").mean())
    table = rows.filter(SCORED).join(mean_labels, on=PAIR, how="left", maintain_order="left")
    table = table.with_columns(weight=1 / pl.len().over("prompt_id"))
    if count_clusters(table.filter(_LABELLED)) < FEWEST_PROMPTS:
        return None
    terms = _Terms.of(table)
    # The weight decides the estimate, which clusters must not move. Any weight gives a valid interval.
    terms_by_id = _Terms.of(table.drop("cluster")) if has_clusters(table) else terms
    judge_weight = terms_by_id.best_judge_weight()
    best, alone = terms.corrected(judge_weight), terms.labels_alone

    labelled = table["label"].count()
    return Correction(
        estimate=best,
        labels_alone=alone,
        labelled=labelled,
        judge_weight=judge_weight,
        labels_worth=round(labelled * (alone.se / best.se) ** 2) if judge_weight else labelled,
        more_labels_needed=_more_labels(table, best, judge_weight, target_width),
        not_random=_traits_that_differ(table, terms.effective_n) if labelled < table.height else [],
    )


@dataclass(frozen=True)
class _Terms:
    """The two terms of the estimate, and each cluster's share of their errors."""

    labels_alone: Estimate
    label_error: Floats
    shift: float
    """The judge's mean on all pairs minus its mean on the labelled ones."""
    shift_error: Floats
    unseen_variance: float
    effective_n: float

    @classmethod
    def of(cls, table: pl.DataFrame) -> "_Terms":
        label, weight = sums_by_cluster(table, _WEIGHT * pl.col("label"), _WEIGHT * _LABELLED).T
        effective_n = effective_size(weight)
        small_sample = math.sqrt(effective_n / max(effective_n - 1, 1) * (len(weight) - 1) / len(weight))
        label_error = influence(label, weight) * small_sample
        mean, prompts = float(label.sum() / weight.sum()), int((weight > 0).sum())
        shift, shift_error = _all_minus_labelled(table, pl.col("score"))
        return cls(
            labels_alone=interval(mean, standard_error(label_error), prompts, RATE, effective_n=effective_n),
            label_error=label_error,
            shift=shift,
            shift_error=shift_error * small_sample,
            unseen_variance=_UNSEEN_DISAGREEMENTS * (1 - table["label"].count() / table.height) / effective_n**2,
            effective_n=effective_n,
        )

    def best_judge_weight(self) -> float:
        """The weight that minimises the variance, or zero if the labels alone do as well."""
        shift_variance = self.shift_error @ self.shift_error + self.unseen_variance + 1e-18
        weight = float(np.clip(-(self.label_error @ self.shift_error) / shift_variance, 0, 1))
        corrected, alone = self.corrected(weight), self.labels_alone
        if corrected.se >= alone.se or corrected.high - corrected.low > alone.high - alone.low:
            return 0.0
        return weight

    def corrected(self, judge_weight: float) -> Estimate:
        alone = self.labels_alone
        if not judge_weight:
            return alone
        tuning = (alone.n - 1) / (alone.n - 2)  # the weight was fitted on the same labels
        variance = standard_error(self.label_error + judge_weight * self.shift_error) ** 2 * tuning
        se = math.sqrt(variance + judge_weight**2 * self.unseen_variance)
        value = min(max(alone.value + judge_weight * self.shift, 0), 1)
        return interval(value, se, len(self.label_error), RATE, effective_n=self.effective_n)


def _all_minus_labelled(table: pl.DataFrame, value: pl.Expr) -> tuple[float, Floats]:
    """The mean over every comparison minus that over the labelled ones, and each cluster's share of the error."""
    everything, all_weight, part, part_weight = sums_by_cluster(
        table, _WEIGHT * value, _WEIGHT, _WEIGHT * value * _LABELLED, _WEIGHT * _LABELLED
    ).T
    shift = everything.sum() / all_weight.sum() - part.sum() / part_weight.sum()
    return float(shift), influence(everything, all_weight) - influence(part, part_weight)


def _more_labels(table: pl.DataFrame, best: Estimate, judge_weight: float, target_width: float) -> int | None:
    """The variance falls by var(label - judge_weight x judge) x (1/n - 1/m) as n labels become m."""
    width, labelled = best.high - best.low, table["label"].count()
    if width <= target_width:
        return 0
    spread = table.select((pl.col("label") - judge_weight * pl.col("score")).var()).item()
    if spread > 0 and best.se > 0:
        inverse = 1 / labelled - best.se**2 * (1 - (target_width / width) ** 2) / spread
    else:
        inverse = target_width / width / labelled  # unanimous labels, whose interval shrinks with their number
    if inverse < 1 / table.height:
        return None  # labelling every pair would not be enough
    needed: int = math.ceil(1 / inverse)
    return needed - labelled


def _traits_that_differ(table: pl.DataFrame, effective_n: float) -> list[str]:
    """The ways in which the labelled pairs are unlike a random draw of the judged ones."""
    traits = {
        "the judge's verdict": pl.col("score"),
        "how decided the judge is": (pl.col("score") - 0.5).abs(),
        "the length gap": (pl.col("length_a") - pl.col("length_b")).fill_null(0).rank(),
        PLACE_IN_FILE: pl.int_range(pl.len()),
    }
    categories = table["category"].drop_nulls().value_counts(sort=True).head(10)["category"]
    traits |= {f'the share in category "{name}"': pl.col("category").eq_missing(name) for name in categories}
    differing = []
    for name, trait in traits.items():
        values = table.with_columns(trait=trait.cast(pl.Float64))
        shift, error = _all_minus_labelled(values, pl.col("trait"))
        # A sample that happens to be uniform shows too little spread, so that of a random draw is the floor.
        if_random = values["trait"].to_numpy().var() * (1 / table["label"].count() - 1 / table.height)
        se = max(standard_error(error), math.sqrt(if_random))
        if se <= 1e-12:
            continue
        p_value = 2 * stdtr(max(effective_n - 1, 1), -abs(shift) / se)
        if p_value < _NOT_RANDOM_ALPHA / len(traits):
            differing.append(name)
    return differing
