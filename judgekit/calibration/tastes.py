"""A judge's taste for length or formatting, beside people's. Alone it proves nothing: longer may be better."""

import polars as pl

from judgekit.calibration.findings import Figure
from judgekit.records.base import Record
from judgekit.records.estimate import Estimate
from judgekit.records.tables import PAIR, STYLES
from judgekit.stats.comparisons import direction, each_order, games
from judgekit.stats.intervals import ALPHA, DIFFERENCE, Floats, jackknife, pooled_mean, sums_by_prompt

LENGTH_GAP = pl.col("length_a") - pl.col("length_b")
MARKUP_GAP = pl.sum_horizontal((pl.col(f"{name}_a") - pl.col(f"{name}_b") for name in STYLES), ignore_nulls=False)


class Verbosity(Record):
    """How often the longer answer wins. Ties and equal lengths are left out."""

    longer_rate: Estimate | None
    human_longer_rate: Estimate | None
    excess: Estimate | None
    """The judge's rate minus people's, vote for vote on the same pairs."""


class Formatting(Record):
    """How often the answer with more headers, list items and bold wins."""

    formatted_rate: Estimate | None
    human_formatted_rate: Estimate | None
    excess: Estimate | None


class Taste:
    def __init__(self, comparisons: pl.DataFrame, labels: pl.DataFrame | None, gap: pl.Expr) -> None:
        labels = comparisons.clear() if labels is None else labels
        known = pl.concat(side.select(*PAIR, more=gap.sign()).drop_nulls("more") for side in (comparisons, labels))
        self._more = known.unique(PAIR, keep="first").filter(pl.col("more") != 0)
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
        self._sums = sums_by_prompt(pl.concat([ours, theirs]), won & is_judge, is_judge, won & ~is_judge, ~is_judge)

    def _decided(self, table: pl.DataFrame) -> pl.DataFrame:
        lean = 2 * direction(pl.col("score")) - 1
        decided = table.filter(lean != 0).join(self._more, on=PAIR, maintain_order="left")
        return decided.select("prompt_id", won=lean == pl.col("more"))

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
