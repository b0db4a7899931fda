"""Where a candidate does badly, whatever its total: the parts that fell, and its worst answers."""

from judgekit.records.base import Record
from judgekit.records.estimate import Estimate


class Fall(Record):
    """An item or a slice on which a candidate is clearly worse than the baseline."""

    item: str | None = None
    is_a_fault: bool = False
    where: dict[str, str] = {}
    """The slice, as a column and its value."""
    difference: Estimate
    """In the score or in how often the item is passed. For pairs, the win rate minus one half."""


class WorstAnswer(Record):
    """Its texts are cut short."""

    model: str
    prompt_id: str
    turn: int
    sample: int
    score: float
    prompt: str | None
    response: str | None
    evidence: list[str]
    """Why the judge or a check marked it down."""
