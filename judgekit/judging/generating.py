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
class _Task:
    key: PromptKey
    prompt: Prompt
    sample: int
    messages: tuple[Message, ...]


async def generate_answers(
    engine: Engine, model: Model, name: str, prompts: dict[PromptKey, Prompt], samples: int
) -> tuple[list[dict[str, Any]], list[CallFailure]]:
    """Rows of a responses file, and why any are absent. A later turn follows the model's own earlier answers."""
    caller = engine.caller(model, name)
    said: dict[tuple[PromptKey, int], tuple[_Task, Reply]] = {}
    misses: list[CallFailure] = []
    for turn in sorted({turn for _, turn in prompts}):
        tasks = []
        for key, prompt in prompts.items():
            for sample in range(samples if key[1] == turn else 0):
                asked, messages = prompt, prompt.messages or (Message(role="user", content=prompt.user_turns[0]),)
                if (key[0], turn - 1) in prompts and all(message.role == "user" for message in messages):
                    if not (earlier := said.get(((key[0], turn - 1), sample))):
                        continue
                    own = Message(role="assistant", content=remove_reasoning(_text(earlier[1])))
                    messages = (*earlier[0].messages, own, messages[-1])
                    kept = {name: getattr(prompt, name) or getattr(earlier[0].prompt, name) for name in _LASTING}
                    asked = prompt.model_copy(update=kept)
                tasks.append(_Task(key, asked, sample, messages))
        for task, outcome in zip(tasks, await engine.run(caller, tasks, _request, _accept, _PLACEHOLDER), strict=True):
            if isinstance(outcome, Reply):
                said[task.key, task.sample] = task, outcome
            elif outcome:
                misses.append(outcome)
    ordered = (said[key, sample] for key in prompts for sample in range(samples) if (key, sample) in said)
    return [
        _row(task, reply, name, model) | {"cost": caller.meter.prices.cost(reply.tokens)} for task, reply in ordered
    ], misses


def _request(task: _Task) -> Request:
    # A tool's result has been turned into text, which only a user's turn can carry.
    messages = [
        {"role": "user" if each.role == "tool" else each.role, "content": each.content} for each in task.messages
    ]
    messages[-1]["content"] = task.prompt.with_context(task.prompt.with_options(messages[-1]["content"]))
    system = [{"role": "system", "content": task.prompt.system}] if task.prompt.system else []
    return Request([*system, *messages], greedy=False, repeat=task.sample)


def _accept(_: _Task, reply: Reply) -> Reply | CallFailure:
    return (
        CallFailure("error", f"the provider gave up on the reply ({reply.detail}).", reply.text)
        if reply.stop == "error"
        else reply
    )


def _text(reply: Reply) -> str:
    return printable(reply.text or reply.refusal)


def _row(task: _Task, reply: Reply, name: str, model: Model) -> dict[str, Any]:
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
