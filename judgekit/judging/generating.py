"""Has a model answer prompts. Whatever it says is its answer: a refusal or a cut reply is not asked again."""

from dataclasses import dataclass
from typing import Any

from judgekit.engine.engine import Engine
from judgekit.judging.raters import printable
from judgekit.records.answers import PromptKey
from judgekit.records.calls import CallFailure, Reply, Request
from judgekit.records.models import Model
from judgekit.records.prompts import Message, Prompt
from judgekit.records.text import remove_reasoning

_FINISH = {"done": "stop", "cut": "length", "refused": "refusal"}
_PLACEHOLDER = Reply("A reply of ordinary length. " * 50)
_LASTING = ("system", "context")
"""What a later turn keeps from the one before, unless it has its own."""


@dataclass(frozen=True, slots=True)
class _Turn:
    key: PromptKey
    prompt: Prompt
    sample: int
    messages: tuple[Message, ...]


Answered = dict[tuple[PromptKey, int], tuple[_Turn, Reply]]
"""By prompt and sample."""


async def generate_answers(
    engine: Engine, model: Model, name: str, prompts: dict[PromptKey, Prompt], samples: int
) -> tuple[list[dict[str, Any]], list[CallFailure]]:
    """Rows of a responses file, and why any are absent. A later turn follows the model's own earlier answers."""
    caller = engine.caller(model, name)
    answered: Answered = {}
    failures: list[CallFailure] = []
    for turn in sorted({turn for _, turn in prompts}):
        wanted = [(key, sample) for key in prompts if key[1] == turn for sample in range(samples)]
        tasks = [task for key, sample in wanted if (task := _task(key, sample, prompts, answered))]
        for task, outcome in zip(tasks, await engine.run(caller, tasks, _request, _accept, _PLACEHOLDER), strict=True):
            if isinstance(outcome, Reply):
                answered[task.key, task.sample] = task, outcome
            elif outcome:
                failures.append(outcome)
    ordered = (answered[key, sample] for key in prompts for sample in range(samples) if (key, sample) in answered)
    rows = [
        _row(task, reply, name, model) | {"cost": caller.meter.prices.cost(reply.tokens)} for task, reply in ordered
    ]
    return rows, failures


def _task(key: PromptKey, sample: int, prompts: dict[PromptKey, Prompt], answered: Answered) -> _Turn | None:
    """None for a later turn whose earlier one got no answer."""
    prompt, turn_before = prompts[key], (key[0], key[1] - 1)
    messages = prompt.messages or (Message(role="user", content=prompt.user_turns[0]),)
    if turn_before not in prompts or any(message.role != "user" for message in messages):
        return _Turn(key, prompt, sample, messages)
    if (turn_before, sample) not in answered:
        return None
    earlier, reply = answered[turn_before, sample]
    messages = (*earlier.messages, Message(role="assistant", content=remove_reasoning(_text(reply))), messages[-1])
    kept = {name: getattr(prompt, name) or getattr(earlier.prompt, name) for name in _LASTING}
    return _Turn(key, prompt.model_copy(update=kept), sample, messages)


def _request(task: _Turn) -> Request:
    # A tool's result has been turned into text, which only a user's turn can carry.
    messages = [
        {"role": "user" if each.role == "tool" else each.role, "content": each.content} for each in task.messages
    ]
    messages[-1]["content"] = task.prompt.with_context(task.prompt.with_options(messages[-1]["content"]))
    system = [{"role": "system", "content": task.prompt.system}] if task.prompt.system else []
    return Request([*system, *messages], greedy=False, repeat=task.sample)


def _accept(_: _Turn, reply: Reply) -> Reply | CallFailure:
    if reply.stop == "error":
        return CallFailure("error", f"the provider gave up on the reply ({reply.detail}).", reply.text)
    return reply


def _text(reply: Reply) -> str:
    return printable(reply.text or reply.refusal)


def _row(task: _Turn, reply: Reply, name: str, model: Model) -> dict[str, Any]:
    row = task.prompt.model_dump(mode="json", exclude_defaults=True)
    if len(task.messages) > 1:
        row = {key: value for key, value in row.items() if key != "prompt"}
        row["messages"] = [message.model_dump() for message in task.messages]
    return row | {
        "model": name,
        "sample": task.sample,
        "response": _text(reply),
        "finish_reason": _FINISH[reply.stop],
        "generated_by": model.spec,
        "input_tokens": reply.tokens.input if reply.tokens else None,
        "output_tokens": reply.tokens.output if reply.tokens else None,
    }
