"""What a judge is asked about one answer, and how its reply is read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from judgekit.errors import InputError, count, some
from judgekit.formats.answers import describe
from judgekit.judging import grade_replies
from judgekit.judging.checklists import MOST
from judgekit.judging.grade_replies import ItemVerdict
from judgekit.judging.pairs import texts_of, transcript
from judgekit.judging.raters import rater_name
from judgekit.judging.templates import Fence, Template, shipped
from judgekit.records.answers import Answer
from judgekit.records.calls import CallFailure, Reply, Request
from judgekit.records.grades import Rubric
from judgekit.records.models import Judge
from judgekit.records.prompts import Item, Prompt

GradeOutcome = list[ItemVerdict] | CallFailure | None
"""A verdict for each item asked, or one mark. None where the answer was not graded."""

_REQUIRED = ("prompt", "response")
_OPTIONAL = ("system", "context", "reference", "instructions", "items", "verdict_format")


@dataclass(frozen=True, slots=True)
class Task:
    """An answer, and the items to ask about it in one call."""

    prompt: Prompt
    answer: Answer
    items: tuple[Item, ...] = ()


class GradeRequests:
    """With `scale` the judge gives one mark. Otherwise it answers each item."""

    def __init__(self, judge: Judge, rubric: Rubric | None, *, scale: bool) -> None:
        if scale and judge.verdict == "logprob":
            raise InputError("A mark from 1 to 10 needs --verdict tag or json. Logprob mode grades yes-or-no items.")
        self.judge = judge.model_copy(update={"verdict": "tag"}) if scale and judge.mode == "logprob" else judge
        self.rubric, self.scale, self.mode = rubric, scale, self.judge.mode
        required = _REQUIRED if scale else (*_REQUIRED, "items")
        self.template = Template.load(judge.template, "grade", offered=[*_REQUIRED, *_OPTIONAL], required=required)
        self.format = Template(shipped("grade_verdict"), "grade_verdict").render(mode=self.mode, scale=scale)
        self.ending = "" if "verdict_format" in self.template.uses else f"\n\n{self.format}"
        rubric_text = rubric.model_dump_json(exclude_defaults=True) if rubric else ""
        self.rater = rater_name(self.judge, self.template.source, self.format, rubric_text)

    def items_for(self, prompt: Prompt) -> tuple[Item, ...]:
        category = (prompt.category or "").lower()
        items = (*(self.rubric.items if self.rubric else ()), *prompt.checklist)
        return tuple(item for item in items if item.only is None or item.only.lower() == category)

    def calls_for(self, task: Task) -> list[Task]:
        """A probability needs a call of its own for each item. Otherwise one call covers an answer."""
        items = self.items_for(task.prompt)
        if self.mode == "logprob" and items:
            return [Task(task.prompt, task.answer, (item,)) for item in items]
        return [Task(task.prompt, task.answer, items)]

    def check(self, tasks: Sequence[Task], *, checklists_to_come: bool) -> None:
        """Refuse, before any call, answers that couldn't be scored."""
        problems: dict[str, list[str]] = {}
        for task in tasks:
            for problem in self._problems(task, checklists_to_come):
                problems.setdefault(problem, []).append(describe(task.answer.key, task.prompt))
        if problems:
            lines = (
                f"{count(len(names), 'answer')} came with {problem}: {some(dict.fromkeys(names))}."
                for problem, names in problems.items()
            )
            raise InputError("\n".join(lines))
        self.template.check_shows(
            {
                "context": any(task.answer.context for task in tasks),
                "reference": any(task.prompt.reference for task in tasks),
                "system": any(task.answer.system for task in tasks),
                "instructions": bool(self.rubric and self.rubric.instructions.strip()),
                "items": checklists_to_come or any(self.items_for(task.prompt) for task in tasks),
            }
        )

    def _problems(self, task: Task, checklists_to_come: bool) -> Iterator[str]:
        rubric, items = self.rubric, self.items_for(task.prompt)
        given = {"context": task.answer.context, "reference": task.prompt.reference}
        if rubric:
            yield from (f'no "{name}", which the rubric needs' for name in rubric.needs if not given[name])
        if rubric and rubric.balanced and (task.prompt.category or "").lower() not in rubric.categories:
            yield f"a category other than {' or '.join(rubric.categories)}, which the rubric needs"
        elif not (self.scale or checklists_to_come or any(item.weight > 0 for item in items)):
            yield "no item with a positive weight; add a checklist, --checklist auto or --rubric"
        ids = [item.id.upper() for item in items]
        if checklists_to_come and not task.prompt.checklist:
            ids += map(str, range(1, MOST + 1))
        if len(set(ids)) < len(ids):
            yield "a checklist item with the id of one of the rubric's; give the rubric's items names as ids"
        if self.scale and any(item.must_pass for item in items):
            yield "a must-pass item, which gets no verdict under --scale"

    def request(self, task: Task) -> Request:
        prompt, answer = task.prompt, task.answer
        one_question = self.mode == "logprob"
        questions = "\n".join(item.question if one_question else f"{item.id}: {item.question}" for item in task.items)
        fence = Fence([*texts_of(prompt, answer), questions])
        if answer.history:
            asked = fence("conversation", transcript(answer.history, fence))
        else:
            asked = fence("request", prompt.with_options(prompt.user_turns[0]))
        text = self.template.render(
            prompt=asked,
            response=fence("response", answer.text),
            system=fence("system-prompt", answer.system),
            context=fence("source", answer.context),
            reference=fence("reference", prompt.reference),
            instructions=self.rubric.instructions.strip() if self.rubric else "",
            items=fence("question" if one_question else "questions", questions or None),
            verdict_format=self.format,
        )
        messages = [{"role": "user", "content": text + self.ending}]
        if one_question:
            return Request(messages, choices=grade_replies.CHOICES, opening=grade_replies.OPENING)
        if self.mode == "json":
            schema = grade_replies.mark_schema() if self.scale else grade_replies.items_schema(task.items)
            return Request(messages, schema=schema)
        return Request(messages)

    def accept(self, task: Task, reply: Reply) -> list[ItemVerdict] | CallFailure:
        untrusted = texts_of(task.prompt, task.answer)
        if self.scale:
            verdicts = grade_replies.read_mark(reply, self.mode, untrusted)
        else:
            verdicts = grade_replies.read_items(reply, self.mode, task.items, untrusted)
        if isinstance(verdicts, CallFailure) or not reply.served:
            return verdicts
        return [replace(verdict, served=str(reply.served)) for verdict in verdicts]
