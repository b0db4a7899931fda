"""Chooses the judged pairs that people are asked to label."""

from itertools import cycle

import polars as pl

from judgekit.errors import InputError
from judgekit.evidence.evidence import Evidence
from judgekit.jobs.label import Drawing
from judgekit.judging.pairs import pairs_named
from judgekit.labelling.sample import Drawn, draw
from judgekit.records.answers import Answer, AnswerSet
from judgekit.records.prompts import Prompt
from judgekit.records.tables import ANSWER, PAIR
from judgekit.stats.comparisons import SCORED


def pairs_to_label(evidence: Evidence, drawing: Drawing, *, by_text: bool = False) -> list[Drawn]:
    """Drawn from every scored pair, easy ones included: a corrected win rate needs a fair sample.

    A label that comes back `by_text` goes to every pair with those texts, so together they get one chance.
    """
    pairs = pairs_named(_answers(evidence), evidence.by_rater.filter(SCORED).select(PAIR).iter_rows())
    if by_text:
        pairs = list({(pair.a.key, frozenset((pair.a.hash, pair.b.hash))): pair for pair in pairs}.values())
    sample = draw(pairs, drawing)
    if not sample:
        raise InputError("There is no scored pair with both of its answers to label.")
    return sample


def _answers(evidence: Evidence) -> AnswerSet:
    """Each answer as its run has it, with its conversation and checklist, or else with the texts in the votes."""
    fields = ("model", "sample", "response", "hash", "length")
    sides = (
        evidence.votes.select("prompt_id", "turn", "prompt", **{f: f"{f}_{side}" for f in fields}) for side in "ab"
    )
    known = pl.concat(sides).group_by(ANSWER, maintain_order=True).first(ignore_nulls=True)
    answers = AnswerSet()
    for name, turn, model, sample, asked, text, hashed, length in known.iter_rows():
        found = evidence.find(name, turn, model, sample)
        if found and found[0].user_turns:
            prompt, answer = found
        elif asked is not None and text is not None:
            prompt = Prompt(prompt_id=name, turn=turn, prompt=asked or " ")
            answer = Answer(name, turn, model, sample, text, hashed, length)
        else:
            continue
        answers.prompts.setdefault(answer.key, prompt)
        answers.add(answer)
    return answers


def deal(sample: list[Drawn], raters: list[str]) -> list[tuple[str, Drawn]]:
    """Everyone gets the shared pairs, and the others go to one person each, in turn."""
    owners = dict(zip((drawn.key for drawn in sample if not drawn.shared), cycle(raters)))
    return [(rater, drawn) for rater in raters for drawn in sample if drawn.shared or owners[drawn.key] == rater]
