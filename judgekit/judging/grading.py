"""Asks a judge about one answer at a time, and turns its replies into grades."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from judgekit.engine.engine import Engine
from judgekit.errors import InputError, count, some
from judgekit.formats.answers import describe
from judgekit.judging import grade_replies
from judgekit.judging.checklists import MOST
from judgekit.judging.grade_replies import ItemVerdict
from judgekit.judging.pairs import texts_of, transcript
from judgekit.judging.raters import Judged, failure_of, printable, rater_name
from judgekit.judging.templates import Fence, Template, shipped
from judgekit.records.answers import Answer
from judgekit.records.calls import CallFailure, Reply, Request
from judgekit.records.grades import TOP_MARK, Rubric
from judgekit.records.models import Judge
from judgekit.records.prompts import Item, Prompt
from judgekit.records.tables import GRADES
from judgekit.records.votes import SKIPPED

_REQUIRED = ("prompt", "response")
_OPTIONAL = ("system", "context", "reference", "instructions", "items", "verdict_format")
_NO_ITEMS = CallFailure("no_checklist", "the prompt has no checklist, since writing one failed.")


@dataclass(frozen=True, slots=True)
class Task:
    """An answer, and the items to ask about it in one call."""

    prompt: Prompt
    answer: Answer
    items: tuple[Item, ...] = ()


class Grader:
    def __init__(self, judge: Judge, rubric: Rubric | None, *, scale: bool) -> None:
        if scale and judge.verdict == "logprob":
            raise InputError("A mark from 1 to 10 needs --verdict tag or json. Logprob mode grades yes-or-no items.")
        self.judge = judge.model_copy(update={"verdict": "tag"}) if scale and judge.mode == "logprob" else judge
        self.rubric, self.scale, self.mode = rubric, scale, self.judge.mode
        required = _REQUIRED if scale else (*_REQUIRED, "items")
        self.template = Template.load(judge.template, "grade", offered=[*_REQUIRED, *_OPTIONAL], required=required)
        self.format = Template(shipped("grade_verdict"), "grade_verdict").render(mode=self.mode, scale=scale)
        self.rater = rater_name(
            self.judge,
            self.template.source,
            self.format,
            rubric.model_dump_json(exclude_defaults=True) if rubric else "",
        )

    def settings(self) -> dict[str, object]:
        return {
            "rater": self.rater,
            "judge": self.judge.model_dump(mode="json") | {"verdict": self.mode},
            "template": self.template.source,
            "verdict_format": self.format,
            "rubric": self.rubric and self.rubric.model_dump(mode="json", exclude_defaults=True),
        }

    def items_for(self, prompt: Prompt) -> tuple[Item, ...]:
        category = (prompt.category or "").lower()
        items = (*(self.rubric.items if self.rubric else ()), *prompt.checklist)
        return tuple(item for item in items if item.only is None or item.only.lower() == category)

    def check(self, tasks: Sequence[Task], *, checklists_to_come: bool = False) -> None:
        """Refuse, before any call, answers that couldn't be scored."""
        rubric, problems = self.rubric, dict[str, list[str]]()
        for task in tasks:
            items = self.items_for(task.prompt)
            faults = [
                f'no "{name}", which the rubric needs'
                for name in (rubric.needs if rubric else ())
                if not getattr(task.answer if name == "context" else task.prompt, name)
            ]
            if rubric and rubric.balanced and (task.prompt.category or "").lower() not in rubric.categories:
                faults.append(f"a category other than {' or '.join(rubric.categories)}, which the rubric needs")
            elif not (self.scale or checklists_to_come or any(item.weight > 0 for item in items)):
                faults.append("no item with a positive weight; add a checklist, --checklist auto or --rubric")
            ids = [item.id.upper() for item in items]
            ids += map(str, range(1, MOST + 1)) if checklists_to_come and not task.prompt.checklist else ()
            if len(set(ids)) < len(ids):
                faults.append(
                    "a checklist item with the id of one of the rubric's; give the rubric's items names as ids"
                )
            if self.scale and any(item.must_pass for item in items):
                faults.append("a must-pass item, which gets no verdict under --scale")
            for fault in faults:
                problems.setdefault(fault, []).append(describe(task.answer.key, task.prompt))
        if problems:
            raise InputError(
                "\n".join(
                    f"{count(len(names), 'answer')} came with {fault}: {some(dict.fromkeys(names))}."
                    for fault, names in problems.items()
                )
            )
        for item in self.unasked(tasks):
            if item.must_pass or (rubric and rubric.balanced):
                raise InputError(f'No prompt is in the category "{item.only}", which the item "{item.id}" needs.')

    def unasked(self, tasks: Sequence[Task]) -> list[Item]:
        """The rubric's items that are only for a category which no prompt has."""
        categories = {(task.prompt.category or "").lower() for task in tasks}
        items = self.rubric.items if self.rubric else ()
        return [item for item in items if item.only is not None and item.only.lower() not in categories]

    def request(self, task: Task) -> Request:
        prompt, answer = task.prompt, task.answer
        one_question = self.mode == "logprob"
        questions = "\n".join(item.question if one_question else f"{item.id}: {item.question}" for item in task.items)
        fence = Fence([*texts_of(prompt, answer), questions])
        text = self.template.render(
            prompt=fence("conversation", transcript(answer.history, fence))
            if answer.history
            else fence("request", prompt.user_turns[0]),
            response=fence("response", answer.text),
            system=fence("system-prompt", answer.system),
            context=fence("source", answer.context),
            reference=fence("reference", prompt.reference),
            instructions=self.rubric.instructions.strip() if self.rubric else "",
            items=fence("question" if one_question else "questions", questions or None),
            verdict_format=self.format,
        )
        schema = grade_replies.mark_schema() if self.scale else grade_replies.items_schema(task.items)
        return Request(
            [
                {
                    "role": "user",
                    "content": text if "verdict_format" in self.template.uses else f"{text}\n\n{self.format}",
                }
            ],
            schema=schema if self.mode == "json" else None,
            choices=grade_replies.CHOICES if one_question else (),
            opening=grade_replies.OPENING if one_question else "",
        )

    def accept(self, task: Task, reply: Reply) -> list[ItemVerdict] | CallFailure:
        untrusted = texts_of(task.prompt, task.answer)
        if self.scale:
            return grade_replies.read_mark(reply, self.mode, untrusted)
        return grade_replies.read_items(reply, self.mode, task.items, untrusted)

    async def run(self, engine: Engine, answers: Sequence[Task]) -> Judged:
        """A probability needs a call of its own for each item. Otherwise one call covers an answer."""
        tasks = [task for answer in answers for task in self._split(answer, apart=self.mode == "logprob")]
        asked = [task for task in tasks if task.items or self.scale]
        outcomes = iter(await engine.run(engine.caller(self.judge, self.rater), asked, self.request, self.accept))
        judged = [(task, next(outcomes) if task.items or self.scale else _NO_ITEMS) for task in tasks]
        failures = [failure_of(miss, self.rater, task.answer) for task, miss in judged if isinstance(miss, CallFailure)]
        return Judged(failures, grades=self._grades(judged))

    def planned(self, answers: Sequence[Task]) -> pl.DataFrame:
        return self._grades([(task, None) for answer in answers for task in self._split(answer, apart=False)])

    def _split(self, task: Task, *, apart: bool) -> list[Task]:
        items = self.items_for(task.prompt)
        groups = [(item,) for item in items] if apart and items else [items]
        return [Task(task.prompt, task.answer, group) for group in groups]

    def _grades(self, judged: Sequence[tuple[Task, list[ItemVerdict] | CallFailure | None]]) -> pl.DataFrame:
        return pl.DataFrame((row for task, outcome in judged for row in self._rows(task, outcome)), schema=GRADES)

    def _rows(self, task: Task, outcome: list[ItemVerdict] | CallFailure | None) -> Iterator[dict[str, Any]]:
        answer, category = task.answer, task.prompt.category
        items = [None] if self.scale or not task.items else task.items
        for place, item in enumerate(items):
            said = outcome[place] if isinstance(outcome, list) else None
            yield {
                **{name: getattr(answer, name) for name in ("prompt_id", "turn", "model", "sample", "hash", "cost")},
                "rater": self.rater,
                "rater_kind": "model",
                "category": category,
                "stratum": category.lower() if category and self.rubric and self.rubric.balanced else None,
                "scale": TOP_MARK if self.scale else None,
                "score": said and said.score,
                "explanation": printable(said.explanation) if said and said.explanation else None,
                "failure": SKIPPED if outcome is None else getattr(outcome, "reason", None),
                "item": item and item.id,
                "weight": item.weight if item else 1.0,
                "must_pass": bool(item and item.must_pass),
                "question": item and item.question,
                "miss": item and item.miss,
            }
