"""How much the order of the answers matters to a judge."""

from judgekit.records.base import Record
from judgekit.records.estimate import Estimate


class Position(Record):
    """From pairs judged in both orders. Identical answers, which tie without a call, are left out."""

    consistency: Estimate | None
    """The share of pairs whose verdict survives the swap. Two ties are consistent."""
    first_rate: Estimate | None
    """The share of decided votes that went to the answer shown first. A fair judge has 0.5."""
    first_probability: Estimate | None = None
    """For a judge that gives probabilities: their mean for the answer shown first. A fair judge has 0.5."""
    pairs: int
    consistent: int
    always_first: int
    always_second: int
