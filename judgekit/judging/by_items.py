"""Compares two answers by grading each alone. The judge never sees an order, so it can't favour one."""

from collections.abc import Sequence

from judgekit.engine.engine import Engine
from judgekit.errors import InputError
from judgekit.judging.grading import Grader, Task
from judgekit.judging.pairs import Pair
from judgekit.judging.raters import Judged
from judgekit.judging.voter import Voter
from judgekit.records.answers import Answer
from judgekit.records.calls import CallFailure
from judgekit.records.tables import ANSWER
from judgekit.records.verdicts import Verdict
from judgekit.records.votes import SKIPPED
from judgekit.stats.grades import answer_scores


def tasks_of(pairs: Sequence[Pair]) -> list[Task]:
    answers = {_name(answer): Task(pair.prompt, answer) for pair in pairs for answer in (pair.a, pair.b)}
    return list(answers.values())


def _name(answer: Answer) -> tuple[str, int, str, int]:
    return answer.prompt_id, answer.turn, answer.model, answer.sample


class ItemJudge(Voter):
    def __init__(self, grader: Grader) -> None:
        if grader.rubric and grader.rubric.balanced:
            raise InputError("A win rate can't weigh a balanced rubric's categories equally. Use `grade --baseline`.")
        self.grader, self.judge, self.rater = grader, grader.judge, grader.rater

    def settings(self) -> dict[str, object]:
        return self.grader.settings()

    def notes(self, pairs: Sequence[Pair]) -> list[str]:
        required = any(item.must_pass for pair in pairs for item in self.grader.items_for(pair.prompt))
        return ["A win rate's gate ignores must-pass items. Check them with `judgekit scores` on this run."] * required

    async def run(self, engine: Engine, pairs: Sequence[Pair]) -> Judged:
        graded = await self.grader.run(engine, tasks_of([pair for pair in pairs if pair.needs_a_call]))
        assert graded.grades is not None
        scores = {row[:4]: row[4:] for row in answer_scores(graded.grades).select(*ANSWER, "score", "failure").rows()}

        def outcome(pair: Pair) -> Verdict | CallFailure | None:
            if not pair.needs_a_call:
                return Verdict("tie")
            (a, a_failure), (b, b_failure) = scores[_name(pair.a)], scores[_name(pair.b)]
            if failures := [failure for failure in (a_failure, b_failure) if failure not in (None, SKIPPED)]:
                return CallFailure(failures[0], "")
            if a is None or b is None:
                return None
            return Verdict(
                "tie" if abs(a - b) < 1e-9 else "a" if a > b else "b", explanation=f"Scores: {a:.2f} and {b:.2f}."
            )

        return Judged(
            graded.failures, votes=self._votes([(pair, outcome(pair)) for pair in pairs]), grades=graded.grades
        )
