"""The result of `contamination`."""

from judgekit.records.base import Record
from judgekit.records.estimate import Estimate
from judgekit.results.base import Result

SIGNIFICANT = 0.01


class OrderTest(Record):
    model: str
    p_value: float | None
    """One-sided, by permutation, and at least 0.00001. None where too few shards were scored."""
    advantage: Estimate | None
    """The nats by which a shard's published order beats its shuffles. `n` counts shards."""
    shards: int


class CutoffScores(Record):
    model: str
    before: Estimate | None
    """Up to and including the cut-off date."""
    after: Estimate | None
    drop: Estimate | None
    """None also where either side lacks too many scores, since those are often the answers that were wrong."""
    unscored: tuple[int, int] = (0, 0)
    """Answers that failed or were skipped, before and after."""


class Match(Record):
    prompt_id: str
    item: str
    where: str
    excerpt: str
    """How the document begins."""
    method: str
    similarity: float
    """For ngram, the share of the item that the document holds. For minhash, their Jaccard similarity."""


class Overlap(Record):
    """Counts of this test set and this corpus, which are not samples and so have no intervals."""

    items: int
    """Those that could be searched for."""
    items_found: int
    documents: int
    documents_matching: int
    bytes: int
    matches: list[Match]
    """The first ten for each item."""
    cleaned: str | None


class ContaminationResult(Result):
    order: list[OrderTest]
    overlap: Overlap | None
    cutoff: list[CutoffScores]
