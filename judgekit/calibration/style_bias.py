"""A judge's taste for length or formatting, beside people's. Alone it proves nothing: longer may be better."""

from functools import partial

import numpy as np
import polars as pl

from judgekit.calibration.findings import Figure
from judgekit.records.tables import PAIR, STYLES
from judgekit.results.audit import Formatting, Verbosity
from judgekit.stats.clusters import CLUSTER, with_clusters_of
from judgekit.stats.comparisons import direction, each_order, games
from judgekit.stats.intervals import ALPHA, DIFFERENCE, Floats, jackknife, pooled_mean, sums_by_cluster

LENGTH_GAP = pl.col("length_a") - pl.col("length_b")
MARKUP_GAP = pl.sum_horizontal((pl.col(f"{name}_a") - pl.col(f"{name}_b") for name in STYLES), ignore_nulls=False)

_LEAST_RELIABILITY = 0.3
"""With one label a pair, two people's votes are taken to correlate at least this much: 65% agreement."""
_FEWEST_SHARED = 30
_LEAN = 2 * direction(pl.col("score")) - 1


class Taste:
    def __init__(self, comparisons: pl.DataFrame, labels: pl.DataFrame | None, gap: pl.Expr) -> None:
        labels = comparisons.clear() if labels is None else with_clusters_of(labels, comparisons)
        known = pl.concat(side.select(*PAIR, more=gap.sign()).drop_nulls("more") for side in (comparisons, labels))
        self._more = known.unique(PAIR, keep="first").filter(pl.col("more") != 0)
        self.is_measurable = self._more.height > 0
        self.judge_rate, self.human_rate = (
            pooled_mean(self._decided(games(side)), pl.col("won")) for side in (comparisons, labels)
        )
        # Single orders on both sides: needing two to agree would filter noise from the judge's votes alone.
        ours, theirs = (
            self._decided(each_order(side.join(games(other), on=PAIR, how="semi"))).with_columns(
                is_judge=side is comparisons
            )
            for side, other in ((comparisons, labels), (labels, comparisons))
        )
        is_judge, won = pl.col("is_judge"), pl.col("won")
        self._sums = sums_by_cluster(
            pl.concat([ours, theirs], how="diagonal"), won & is_judge, is_judge, won & ~is_judge, ~is_judge
        )
        self._leans = self._by_pair(comparisons).join(
            self._by_pair(labels), on=PAIR, suffix="_people", maintain_order="left"
        )

    def _decided(self, table: pl.DataFrame) -> pl.DataFrame:
        decided = table.filter(_LEAN != 0).join(self._more, on=PAIR, maintain_order="left")
        return decided.select("prompt_id", CLUSTER, won=pl.col("more") == _LEAN)

    def _by_pair(self, comparisons: pl.DataFrame) -> pl.DataFrame:
        """The raters' mean lean towards the answer with more, from -1 to 1, and its mean square."""
        votes = each_order(comparisons).join(self._more, on=PAIR, maintain_order="left")
        raters = votes.group_by(*PAIR, "rater", maintain_order=True).agg(
            CLUSTER.first(), lean=(_LEAN * pl.col("more")).mean()
        )
        return raters.group_by(PAIR, maintain_order=True).agg(
            CLUSTER.first(), pl.col("lean").mean(), square=(pl.col("lean") ** 2).mean(), raters=pl.len()
        )

    @property
    def paired_rates(self) -> tuple[float, float]:
        """The judge's rate and people's, whose difference is the excess."""
        ours, our_votes, theirs, their_votes = self._sums.sum(axis=0)
        return ours / our_votes, theirs / their_votes

    def is_beyond_noise(self, sign: float, alpha: float) -> bool:
        """Whether an excess of this sign is surely more than the judge's being sharper or noisier than people.

        Where longer is better, a judge k times as responsive to quality leans k times as far towards length. That k
        is its covariance with a person over that of two people, which is bounded where too few pairs measure it.
        """
        ours, theirs, square, raters = map(pl.col, ("lean", "lean_people", "square_people", "raters_people"))
        shared = raters > 1
        of_two = pl.when(shared).then((raters * theirs**2 - square) / (raters - 1))
        sums = sums_by_cluster(
            self._leans, raters > 0, ours, theirs, ours * theirs, square, shared, of_two, theirs * shared
        )

        def net_lean(reliability: float | None, sums: Floats) -> Floats:
            _, ours, theirs, product, square = (sums[:, :5] / sums[:, :1]).T
            measured = sums[:, 6] / sums[:, 5] - (sums[:, 7] / sums[:, 5]) ** 2
            among_people = (square - theirs**2) * reliability if reliability else measured
            net: Floats = sign * (ours - theirs * (product - ours * theirs) / np.maximum(among_people, 0.01))
            return net

        assumed = [None] if (sums[:, 5] > 0).sum() >= _FEWEST_SHARED else [_LEAST_RELIABILITY, 1.0]
        found = (jackknife(sums, partial(net_lean, reliability), None, alpha) for reliability in assumed)
        return all(net and net.low > 0 for net in found)

    @property
    def excess(self) -> Figure:
        def difference(sums: Floats) -> Floats:
            return sums[:, 0] / sums[:, 1] - sums[:, 2] / sums[:, 3]

        return lambda alpha: jackknife(self._sums, difference, DIFFERENCE, alpha)

    def verbosity(self) -> Verbosity:
        return Verbosity(longer_rate=self.judge_rate, human_longer_rate=self.human_rate, excess=self.excess(ALPHA))

    def formatting(self) -> Formatting:
        return Formatting(
            formatted_rate=self.judge_rate, human_formatted_rate=self.human_rate, excess=self.excess(ALPHA)
        )
