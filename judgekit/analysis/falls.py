"""Looks through a candidate's items and slices for those that clearly fell."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from judgekit.evidence.evidence import Evidence
from judgekit.evidence.own_values import OwnValues, has_own_columns
from judgekit.records.estimate import Estimate
from judgekit.records.tables import PROMPT
from judgekit.results.shortcomings import Fall
from judgekit.stats.comparisons import SCORED
from judgekit.stats.falls import clear_falls
from judgekit.stats.intervals import prompt_mean
from judgekit.stats.scores import Scorer
from judgekit.stats.winrate import by_category


@dataclass(frozen=True)
class _Part:
    changes: pl.DataFrame
    item: str | None = None
    is_a_fault: bool = False
    where: tuple[str, str] | None = None


class Falls:
    """The slices are the categories, and the user's columns that sort the prompts into a few groups."""

    def __init__(self, evidence: Evidence) -> None:
        slices = OwnValues(evidence).slices() if has_own_columns(evidence) else {}
        schema = {name: evidence.grades.schema[name] for name in PROMPT} | {"slice": pl.String()}
        self._groups = {
            column: pl.DataFrame([(*key, value) for key, value in values.items()], schema, orient="row")
            for column, values in slices.items()
        }

    def of_scores(self, scorer: Scorer, model: str) -> list[Fall]:
        changes = scorer.changes(scorer.answers, model)
        if changes is None:
            return []
        items = [
            _Part(item.changes, item.name, item.is_a_fault)
            for item in scorer.shared_items(model)
            if item.changes is not None
        ]
        falls = []
        for part in _clearly_lower([*items, *self._slices(changes)]):
            mean = scorer.item_mean if part.item else scorer.slice_mean
            falls += _fall(part, mean(part.changes, change=True))
        return falls

    def of_win_rate(self, comparisons: pl.DataFrame) -> list[Fall]:
        """`comparisons` are one candidate's. A loss counts as a change of -1, as a lost pass does."""
        changes = comparisons.filter(SCORED).with_columns(score=2 * pl.col("score") - 1)
        falls = []
        for part in _clearly_lower(list(self._slices(changes))):
            falls += _fall(part, prompt_mean(part.changes, pl.col("score") / 2, bounds=(-0.5, 0.5)))
        return falls

    def _slices(self, changes: pl.DataFrame) -> Iterator[_Part]:
        for name, part in by_category(changes):
            yield _Part(part, where=("category", name))
        for column, groups in self._groups.items():
            grouped = changes.join(groups, on=PROMPT, maintain_order="left").with_columns(category="slice")
            for name, part in by_category(grouped):
                yield _Part(part, where=(column, name))


def _clearly_lower(parts: list[_Part]) -> list[_Part]:
    """Items come before slices, and within each the strongest evidence first."""
    found = [parts[place] for place in clear_falls([part.changes for part in parts])]
    return sorted(found, key=lambda part: part.item is None)


def _fall(part: _Part, difference: Estimate | None) -> list[Fall]:
    """Nothing is named that its own interval wouldn't bear out."""
    if difference is None or difference.high >= 0:
        return []
    where = dict([part.where]) if part.where else {}
    return [Fall(item=part.item, is_a_fault=part.is_a_fault, where=where, difference=difference)]
