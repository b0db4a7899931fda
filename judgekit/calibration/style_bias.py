"""A judge's preference for length or formatting, beside people's. Alone it proves nothing: longer may be better."""

from functools import partial

import numpy as np
import polars as pl

from judgekit.records.estimate import Estimate
from judgekit.records.tables import PAIR, STYLES
from judgekit.results.audit import Formatting, Verbosity
from judgekit.stats.clusters import CLUSTER, with_clusters_of
from judgekit.stats.comparisons import direction, each_order, games
from judgekit.stats.intervals import (
    ALPHA,
    DIFFERENCE,
    Floats,
    difference_of_ratios,
    jackknife,
    pooled_mean,
    sums_by_cluster,
)

LENGTH_GAP = pl.col("length_a") - pl.col("length_b")
MARKUP_GAP = pl.sum_horizontal((pl.col(f"{name}_a") - pl.col(f"{name}_b") for name in STYLES), ignore_nulls=False)

_LEAST_RELIABILITY = 0.3
"""With one label a pair, two people's votes are taken to correlate at least this much: 65% agreement."""
_FEWEST_SHARED = 30
_LEAN = 2 * direction(pl.col("score")) - 1


class StyleBias:
    """How often the answer with more of one style wins. `gap` is how much more of it answer A has."""

    def __init__(self, comparisons: pl.DataFrame, labels: pl.DataFrame | None, gap: pl.Expr) -> None:
        self.has_labels = labels is not None
        labels = comparisons.clear() if labels is None else with_clusters_of(labels, comparisons)
        gaps = pl.concat(side.select(*PAIR, gap_sign=gap.sign()) for side in (comparisons, labels))
        self._gaps = gaps.drop_nulls("gap_sign").unique(PAIR, keep="first").filter(pl.col("gap_sign") != 0)
        self.is_measurable = self._gaps.height > 0
        self.judge_rate = pooled_mean(self._decided(games(comparisons)), pl.col("won"))
        self.human_rate = pooled_mean(self._decided(games(labels)), pl.col("won"))

        # Single orders on both sides: needing two to agree would filter noise from the judge's votes alone.
        by_judge = self._decided(each_order(comparisons.join(games(labels), on=PAIR, how="semi")))
        by_people = self._decided(each_order(labels.join(games(comparisons), on=PAIR, how="semi")))
        votes = pl.concat(
            [by_judge.with_columns(is_judge=True), by_people.with_columns(is_judge=False)], how="diagonal"
        )
        is_judge, won = pl.col("is_judge"), pl.col("won")
        self._sums = sums_by_cluster(votes, won & is_judge, is_judge, won & ~is_judge, ~is_judge)
        self._leans = self._by_pair(comparisons).join(
            self._by_pair(labels), on=PAIR, suffix="_people", maintain_order="left"
        )

    def _decided(self, table: pl.DataFrame) -> pl.DataFrame:
        """The votes that are not ties, and whether the answer with more `won`."""
        decided = table.filter(_LEAN != 0).join(self._gaps, on=PAIR, maintain_order="left")
        return decided.select("prompt_id", CLUSTER, won=pl.col("gap_sign") == _LEAN)

    def _by_pair(self, comparisons: pl.DataFrame) -> pl.DataFrame:
        """The raters' mean lean towards the answer with more, from -1 to 1, and its mean square."""
        votes = each_order(comparisons).join(self._gaps, on=PAIR, maintain_order="left")
        raters = votes.group_by(*PAIR, "rater", maintain_order=True).agg(
            CLUSTER.first(), lean=(_LEAN * pl.col("gap_sign")).mean()
        )
        return raters.group_by(PAIR, maintain_order=True).agg(
            CLUSTER.first(), pl.col("lean").mean(), square=(pl.col("lean") ** 2).mean(), raters=pl.len()
        )

    @property
    def paired_rates(self) -> tuple[float, float]:
        """The judge's rate and people's, whose difference is the excess."""
        judge_wins, judge_votes, human_wins, human_votes = self._sums.sum(axis=0)
        return judge_wins / judge_votes, human_wins / human_votes

    def excess(self, alpha: float) -> Estimate | None:
        return jackknife(self._sums, difference_of_ratios, DIFFERENCE, alpha)

    def is_beyond_noise(self, sign: float, alpha: float) -> bool:
        """Whether an excess of this sign is surely more than the judge's being sharper or noisier than people.

        Where longer is better, a judge k times as responsive to quality leans k times as far towards length. That k
        is its covariance with a person over that of two people, which is bounded where too few pairs measure it.
        """
        judge, human = pl.col("lean"), pl.col("lean_people")
        square, raters = pl.col("square_people"), pl.col("raters_people")
        has_several = raters > 1
        product_of_two = pl.when(has_several).then((raters * human**2 - square) / (raters - 1))
        over_all_pairs = sums_by_cluster(self._leans, raters > 0, judge, human, judge * human, square)
        over_shared_pairs = sums_by_cluster(self._leans, has_several, product_of_two, human * has_several)
        sums = np.hstack([over_all_pairs, over_shared_pairs])

        is_measured = (over_shared_pairs[:, 0] > 0).sum() >= _FEWEST_SHARED
        reliabilities = [None] if is_measured else [_LEAST_RELIABILITY, 1.0]
        for reliability in reliabilities:
            net_lean = jackknife(sums, partial(_net_lean, sign, reliability), None, alpha)
            if net_lean is None or not net_lean.low > 0:
                return False
        return True

    def verbosity(self) -> Verbosity:
        return Verbosity(longer_rate=self.judge_rate, human_longer_rate=self.human_rate, excess=self.excess(ALPHA))

    def formatting(self) -> Formatting:
        return Formatting(
            formatted_rate=self.judge_rate, human_formatted_rate=self.human_rate, excess=self.excess(ALPHA)
        )


def _net_lean(sign: float, reliability: float | None, sums: Floats) -> Floats:
    """The judge's lean less k times people's. Two people's covariance is measured unless a `reliability` is assumed."""
    _, judge, human, product, square = (sums[:, :5] / sums[:, :1]).T
    if reliability is None:
        shared_pairs, product_of_two, human_on_shared = sums[:, 5:].T
        among_people = product_of_two / shared_pairs - (human_on_shared / shared_pairs) ** 2
    else:
        among_people = (square - human**2) * reliability
    net: Floats = sign * (judge - human * (product - judge * human) / np.maximum(among_people, 0.01))
    return net
