"""The result of `likelihood`."""

from judgekit.records.base import Record
from judgekit.records.estimate import Estimate
from judgekit.records.votes import Counts
from judgekit.results.base import Result


class Reordering(Record):
    accuracies: list[float]
    """With the options as given, then moved along by one, by two, and so on."""
    shift: Estimate | None
    """The accuracy in the other orders, less that in the given one."""
    changed: Estimate | None
    """The share of questions whose chosen option is not the same in every order."""


class ModelLikelihood(Record):
    model: str
    counts: Counts
    tokens: int = 0
    perplexity: Estimate | None = None
    """It depends on the tokenizer, so it compares only models that share one."""
    bits_per_byte: Estimate | None = None
    accuracy: Estimate | None = None
    accuracy_per_byte: Estimate | None = None
    right_probability: Estimate | None = None
    """The right option's share of the options' probability."""
    chance: float | None = None
    reordering: Reordering | None = None
    difference: Estimate | None = None
    """From the baseline, paired: in accuracy, or else in bits per byte."""


class LikelihoodResult(Result):
    models: list[ModelLikelihood]
    baseline: str | None
    of_choices: bool
    """The items are multiple-choice questions, not texts."""
