"""How far a rubric's faults, its items of negative weight, could move a mean on prompts that a sample lacks."""

from dataclasses import dataclass, replace

import polars as pl

from judgekit.records.tables import ANSWER, PROMPT
from judgekit.stats.clusters import cluster_key
from judgekit.stats.grades import IS_ITEM

_FAULT = ["item", "question"]
_SMALLEST_CATEGORY = 10
"""In a smaller category, a few checklists that happen to share an item would look like the category's rubric."""


@dataclass(frozen=True)
class FaultCost:
    """What the shared faults take from one answer's score: all of them together, and the heaviest alone."""

    total: float = 0.0
    heaviest: float = 0.0

    def fall_from(self, score: float) -> float:
        """An answer with this score could fire every fault, or lose all its credit and fire the heaviest."""
        if not self.total:
            return 0.0
        return max(self.total, min(max(score, 0.0), 1.0) + self.heaviest)


@dataclass(frozen=True)
class Faults:
    """A fault is shared if most prompts have it, or most of a category's. The rest belong to single checklists."""

    shared: pl.DataFrame
    """A row for each prompt, turn and shared fault, with the fault's mean `cost` to a score."""
    fired: pl.DataFrame
    """The grades that found a fault, shared or not."""

    def cost(self, table: pl.DataFrame) -> FaultCost:
        """The most that shared faults can cost an answer to any of the table's prompts."""
        asked = self.shared.join(table, on="prompt_id", how="semi")
        if asked.is_empty():
            return FaultCost()
        totals = asked.group_by(PROMPT).agg(pl.col("cost").sum())
        return FaultCost(total=float(totals["cost"].to_numpy().max()), heaviest=float(asked["cost"].to_numpy().max()))

    def any_fired(self, table: pl.DataFrame) -> bool:
        return not self.fired.join(table, on="prompt_id", how="semi").is_empty()

    def never_fired(self, model: str) -> list[str]:
        """The shared faults that were found in none of this model's answers."""
        unfired = self.shared.join(self.fired.filter(model=model), on=_FAULT, how="anti", nulls_equal=True)
        return sorted(unfired["item"].unique())

    def without(self, items: list[str]) -> "Faults":
        return replace(self, shared=self.shared.filter(~pl.col("item").is_in(items)))


def find_faults(grades: pl.DataFrame) -> Faults:
    weight, prompts = pl.col("weight"), pl.col("cluster_key").n_unique()
    items = grades.filter(IS_ITEM)
    if not (items["weight"] < 0).any():
        items = items.clear()
    items = items.select(
        *PROMPT,
        *_FAULT,
        "model",
        "score",
        "weight",
        cluster_key(items),
        category=pl.coalesce("stratum", "category"),
        positive=weight.clip(lower_bound=0).sum().over(*ANSWER, "rater"),
    )
    faults = items.with_columns(in_all=prompts, in_category=prompts.over("category")).filter(
        weight < 0, pl.col("positive") > 0
    )
    most_prompts = 2 * prompts.over(_FAULT) > pl.col("in_all")
    most_of_category = 2 * prompts.over("category", *_FAULT) > pl.col("in_category")
    is_shared = most_prompts | (most_of_category & (pl.col("in_category") >= _SMALLEST_CATEGORY))
    shared = faults.filter(is_shared).select(*PROMPT, *_FAULT, cost=(-weight / pl.col("positive")).mean().over(_FAULT))
    return Faults(
        shared=shared.unique([*PROMPT, *_FAULT], maintain_order=True),
        fired=faults.filter(pl.col("score") > 0).select("prompt_id", "model", *_FAULT),
    )
