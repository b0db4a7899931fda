"""Mean scores by model, category and item."""

import math
from dataclasses import dataclass

import polars as pl

from judgekit.records.estimate import Estimate
from judgekit.records.grades import TOP_MARK
from judgekit.records.votes import SKIPPED
from judgekit.results.scores import CategoryScore, ItemScore, ModelScore
from judgekit.stats.clusters import cluster_key
from judgekit.stats.comparisons import SCORED, count_outcomes
from judgekit.stats.grades import IS_ITEM, PASSED, answer_scores, score_bounds
from judgekit.stats.intervals import DIFFERENCE, RATE, Bounds, mean_of_means, prompt_mean, prompt_means
from judgekit.stats.paired import paired_details, score_changes
from judgekit.stats.sequential import anytime_mean
from judgekit.stats.winrate import by_category

MOST_ITEMS = 100
_SCORE = pl.col("score")


@dataclass
class Scorer:
    """Scores from one rater's grades, or people's pooled. With `anytime`, only what survives an early stop."""

    grades: pl.DataFrame
    baseline: str | None = None
    anytime: bool = False

    def __post_init__(self) -> None:
        self.answers = answer_scores(self.grades).with_columns(category=pl.coalesce("stratum", "category"))
        self.bounds = score_bounds(self.grades, self.answers)
        self.range = self.bounds or _range_seen(self.grades["score"])
        self.span = self.range[1] - self.range[0]
        self.strata = sorted(self.answers["stratum"].drop_nulls().unique())
        items = self.grades.filter(IS_ITEM)
        self.items = items.with_columns(score=PASSED) if self.bounds and self.bounds[1] == 1 else items

    def models(self) -> list[ModelScore]:
        found = [self._model(name) for name in self.answers["model"].unique(maintain_order=True)]
        return sorted(found, key=lambda model: (model.score is None, -model.score.value if model.score else 0))

    def _bounds(self, change: bool) -> Bounds:
        return (-self.span, self.span) if change else self.range

    def mean(self, table: pl.DataFrame, *, change: bool = False) -> Estimate | None:
        if self.anytime:
            return anytime_mean(table, _SCORE, bounds=self.bounds and self._bounds(change))
        if not self.strata:
            return self._plain(table, change=change)
        parts = [table.filter(stratum=name) for name in self.strata]
        whole = mean_of_means(parts, _SCORE, self.bounds and self._bounds(change))
        # A small stratum with no miss shows no spread. Squaring and adding the strata's own widths allows for that.
        each = [found for part in parts if (found := self._plain(part, change=change))]
        below = math.hypot(*(part.value - part.low for part in each)) / len(parts)
        above = math.hypot(*(part.high - part.value for part in each)) / len(parts)
        return whole and _widened(whole, whole.value - below, whole.value + above)

    def _plain(self, table: pl.DataFrame, *, change: bool = False) -> Estimate | None:
        """On an unknown scale Student's interval misses rare low scores, so one for the range seen is added."""
        found = prompt_mean(table, _SCORE, bounds=self._bounds(change))
        student = None if self.bounds else prompt_mean(table, _SCORE, bounds=None)
        return _widened(found, student.low, student.high) if found and student else found

    def _model(self, name: str) -> ModelScore:
        own = self.answers.filter(model=name)
        scored, counts = own.filter(SCORED), count_outcomes(own)
        score = self._clipped(self.mean(scored))
        changes = self._changes(self.answers, name)
        difference = None if changes is None else self.mean(changes, change=True)
        reasons = (
            {} if score else {"score": "fewer than two prompts were scored" + " in some category" * bool(self.strata)}
        )
        if changes is not None and difference is None:
            reasons["difference"] = "fewer than two prompts were scored for both models"
        result = ModelScore(
            model=name,
            score=score,
            difference=difference,
            chance=float(prompt_means(scored, pl.col("chance")).mean())
            if 0 < scored["chance"].count() == scored.height
            else None,
            wb_score=_rescaled(score, 2, -10) if self.bounds == (1, TOP_MARK) else None,
            counts=counts,
            failure_bounds=self._failure_bounds(own) if counts.failed else None,
            null_reasons=reasons,
        )
        if changes is not None:
            item_changes = self._changes(self.items, name, "item")
            paired = paired_details(changes, item_changes, plain=not (self.anytime or self.strata))
            result = result.model_copy(update={"paired": paired})
        if self.anytime:
            return result
        return result.model_copy(update={"categories": self._categories(scored, changes), "items": self._items(name)})

    def _changes(self, table: pl.DataFrame, name: str, *keys: str) -> pl.DataFrame | None:
        if self.baseline is None or name == self.baseline:
            return None
        return score_changes(table.filter(model=name), table.filter(model=self.baseline), *keys)

    def _clipped(self, score: Estimate | None) -> Estimate | None:
        """HealthBench clips the mean, not each answer's score."""
        if score is None or not self.bounds or self.bounds[0] >= 0:
            return score
        return score.model_copy(update={name: max(getattr(score, name), 0.0) for name in ("value", "low", "high")})

    def _failure_bounds(self, own: pl.DataFrame) -> tuple[float, float] | None:
        if self.bounds is None or self.strata:
            return None
        tried = own.filter(pl.col("failure").ne_missing(SKIPPED))
        low, high = (max(float(prompt_means(tried, _SCORE.fill_null(end)).mean()), 0.0) for end in self.bounds)
        return low, high

    def _categories(self, scored: pl.DataFrame, changes: pl.DataFrame | None) -> list[CategoryScore]:
        return [
            CategoryScore(
                category=name,
                score=self._clipped(self._plain(part)),
                difference=None if changes is None else self._plain(changes.filter(category=name), change=True),
            )
            for name, part in by_category(scored)
        ]

    def _items(self, name: str) -> list[ItemScore]:
        """Items that several prompts share. A checklist's third question is a different one for each prompt."""
        shared = self.items.filter(cluster_key(self.items).n_unique().over("item", "question") > 1)
        changes = self._changes(shared, name, "item", "question")
        are_rates = bool(self.bounds and self.bounds[1] == 1)
        found = []
        for part in shared.filter(SCORED, model=name).partition_by("item", "question")[:MOST_ITEMS]:
            item, question, miss = part.select("item", "question", "miss").row(0)
            passed = prompt_mean(part, _SCORE, bounds=RATE) if are_rates else self._plain(part)
            difference = None
            if changes is not None:
                same = changes.filter(pl.col("question").eq_missing(question), item=item)
                difference = (
                    prompt_mean(same, _SCORE, bounds=DIFFERENCE) if are_rates else self._plain(same, change=True)
                )
            missed = _rescaled(passed, -1, 1) if miss else None
            found.append(
                ItemScore(item=item, question=question, passed=passed, difference=difference, miss=miss, missed=missed)
            )
        return found


def _range_seen(scores: pl.Series) -> Bounds:
    seen = scores.drop_nulls().to_numpy()
    low, high = float(seen.min()), float(seen.max())
    return (low, high) if low < high else (low - abs(low), high + abs(high))


def _widened(estimate: Estimate, low: float, high: float) -> Estimate:
    return estimate.model_copy(update={"low": min(estimate.low, low), "high": max(estimate.high, high)})


def _rescaled(estimate: Estimate | None, factor: float, offset: float) -> Estimate | None:
    if estimate is None:
        return None
    low, high = sorted(factor * end + offset for end in (estimate.low, estimate.high))
    return Estimate(
        value=factor * estimate.value + offset, low=low, high=high, se=abs(factor) * estimate.se, n=estimate.n
    )
