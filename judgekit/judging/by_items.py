"""Compares two answers by grading each alone. The judge never sees an order, so it can't favour one."""

from collections.abc import Sequence

import polars as pl

from judgekit.engine.engine import Engine
from judgekit.errors import InputError
from judgekit.judging.grade_requests import Task
from judgekit.judging.grader import Calls, Grader, score_of
from judgekit.judging.pairs import Pair
from judgekit.judging.raters import Judged
from judgekit.judging.tables import PairOutcome, vote_table
from judgekit.records.answers import Answer
from judgekit.records.calls import CallFailure
from judgekit.records.raters import RaterSettings
from judgekit.records.verdicts import Verdict

AnswerName = tuple[str, int, str, int]


class ItemComparer:
    """Takes a Comparer's place in a run."""

    def __init__(self, grader: Grader) -> None:
        if grader.rubric and grader.rubric.balanced:
            raise InputError("A win rate can't weigh a balanced rubric's categories equally. Use `grade --baseline`.")
        self.grader, self.judge = grader, grader.judge
        self._grades_identical_answers = False

    @property
    def rater(self) -> str:
        return self.grader.rater

    def settings(self) -> RaterSettings:
        return self.grader.settings()

    def prepare(self, pairs: Sequence[Pair], warnings: list[str], *, checklists_to_come: bool = False) -> None:
        tasks = list(_tasks(pairs).values())
        self.grader.prepare(tasks, needs_items=True, checklists_to_come=checklists_to_come)
        # Identical answers tie, but they may both miss a must-pass item.
        items = (item for pair in pairs for item in self.grader.requests.items_for(pair.prompt))
        self._grades_identical_answers = any(item.must_pass for item in items)
        notes: list[str] = []
        self.grader.check_categories(tasks, notes)
        warnings += [note for note in notes if note not in warnings]

    def planned(self, pairs: Sequence[Pair]) -> pl.DataFrame:
        return vote_table([(pair, None) for pair in pairs], self.rater)

    async def run(self, engine: Engine, pairs: Sequence[Pair]) -> Judged:
        tasks = _tasks([pair for pair in pairs if pair.needs_a_call or self._grades_identical_answers])
        calls = dict(zip(tasks, await self.grader.ask(engine, list(tasks.values())), strict=True))
        judged = self.grader.tabulate(list(calls.values()))
        judged.votes = vote_table([(pair, _outcome(pair, calls)) for pair in pairs], self.rater)
        return judged


def _name(answer: Answer) -> AnswerName:
    return answer.prompt_id, answer.turn, answer.model, answer.sample


def _tasks(pairs: Sequence[Pair]) -> dict[AnswerName, Task]:
    return {_name(answer): Task(pair.prompt, answer) for pair in pairs for answer in (pair.a, pair.b)}


def _outcome(pair: Pair, calls: dict[AnswerName, Calls]) -> PairOutcome:
    if not pair.needs_a_call:
        return None if pair.is_blank else Verdict("tie")
    of_a, of_b = calls[_name(pair.a)], calls[_name(pair.b)]
    for _, outcome in [*of_a, *of_b]:
        if isinstance(outcome, CallFailure):
            return outcome
    a, b = score_of(of_a), score_of(of_b)
    if a is None or b is None:
        return None
    explanation = f"Scores: {a:.2f} and {b:.2f}."
    if abs(a - b) < 1e-9:
        return Verdict("tie", explanation=explanation)
    return Verdict("a" if a > b else "b", explanation=explanation)
