"""A conversation as a judge reads it. Calls are numbered, so an episode reads the same whichever API made its ids."""

import json
from collections.abc import Callable

from judgekit.errors import shorten
from judgekit.records.answers import Answer
from judgekit.records.messages import Message, NumberedCall, ToolCall, calls_answered

Wrap = Callable[[str, str | None], str]
_SPEAKERS = ("system", "user", "assistant", "tool", "final-reply", "tool-call", "tool-error", "reasoning")


def for_people(name: str, text: str | None) -> str:
    """In place of a Fence: people need no tags, only to know who is speaking."""
    if name in _SPEAKERS:
        return f"{name.replace('-', ' ').capitalize()}:\n{text}\n"
    return text or ""


def transcript(messages: tuple[Message, ...], fence: Wrap) -> str:
    return "\n".join(turns(messages, fence))


def turns(messages: tuple[Message, ...], fence: Wrap) -> list[str]:
    answered, calls, written = calls_answered(messages), 0, []
    for place, message in enumerate(messages):
        if message.role == "tool":
            written.append(fence("tool-error" if message.is_error else "tool", _result(message, answered.get(place))))
            continue
        parts = [fence("reasoning", message.reasoning) if message.reasoning else "", message.content]
        for call in message.tool_calls:
            calls += 1
            parts.append(fence("tool-call", f"Call {calls}: {written_call(call)}"))
        written.append(fence(message.role, "\n".join(filter(None, parts))))
    return written


def _result(message: Message, answered: NumberedCall | None) -> str:
    opening = "Error from" if message.is_error else "Result of"
    if answered:
        number, call = answered
        return f"{opening} call {number}, {shorten(written_call(call), 200)}:\n{message.content}"
    if message.name or message.tool_call_id or message.is_error:
        return f"{opening} {message.name or 'a tool'}, whose call is not in the transcript:\n{message.content}"
    return message.content


def written_call(call: ToolCall) -> str:
    values = call.values
    return f"{call.name}({values if isinstance(values, str) else json.dumps(values, ensure_ascii=False)})"


def setup(answer: Answer) -> str | None:
    """Its system prompt, and the tools that it could call."""
    if not answer.tools:
        return answer.system
    lines = [json.dumps(tool.model_dump(exclude_none=True), ensure_ascii=False) for tool in answer.tools]
    return "\n\n".join(filter(None, [answer.system, "\n".join(["The assistant could call these tools:", *lines])]))


def untrusted_texts(answer: Answer) -> list[str | None]:
    texts = [answer.text, setup(answer), answer.context]
    for message in answer.history:
        texts += [message.content, message.reasoning, message.name, *map(written_call, message.tool_calls)]
    return texts
