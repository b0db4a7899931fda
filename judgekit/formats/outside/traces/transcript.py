"""Joins a trace's model calls and tool runs into one transcript, in time order.

Each call repeats the conversation so far, so it adds only what is new. A call that starts another conversation,
as a sub-agent's does, is new from its first message.
"""

from dataclasses import dataclass
from typing import Any

from judgekit.formats.outside.traces import chat
from judgekit.formats.outside.traces.spans import Span
from judgekit.formats.sheets import Row

_NO_RESULT = "(the trace does not record this result)"


@dataclass
class _Turn:
    message: Row
    written_at: int | None = None
    """The position of the model call that wrote it, if one in this trace did."""


def transcript(calls: list[Span], runs: list[Span], whole: Span) -> list[Row]:
    turns: list[_Turn] = []
    keys: list[str] = []
    for call in calls or [whole]:
        added = [_Turn(message) for message in _new(call.inputs, keys)]
        added += [_Turn(message, call.position if calls else None) for message in call.outputs]
        turns += added
        keys += [_key(turn.message) for turn in added]
    if calls:
        _add_own_ends(turns, whole)
    _give_ids(turns)
    _add_runs(turns, runs)
    return [turn.message for turn in turns]


def _key(message: Row) -> str:
    """What stays the same when an application sends a message back to the model."""
    if "tool_calls" in message:
        return chat.as_text(message["tool_calls"])
    parts = [part["text"].strip() if part.get("type") == "text" else part for part in chat.visible(message)]
    return chat.as_text([message["role"], message.get("tool_call_id"), parts])


def _new(inputs: list[Row], keys: list[str]) -> list[Row]:
    """The messages of a request that the transcript, whose keys are given, doesn't have yet."""
    own = [_key(message) for message in inputs]
    last_reply = max((n for n, message in enumerate(inputs) if message["role"] == "assistant"), default=-1)
    new, searched = [], 0
    for n, (message, key) in enumerate(zip(inputs, own, strict=True)):
        # After the last reply a user may really say the same again, unless this call retries one that failed.
        if n > last_reply and message["role"] == "user":
            if keys[-len(own[n:]) :] != own[n:]:
                new.append(message)
        elif message["role"] == "system" or message.get("tool_call_id"):
            if key not in keys or (message["role"] == "tool" and key not in keys[searched:]):
                new.append(message)
        elif key in keys[searched:]:
            searched = keys.index(key, searched) + 1
        else:
            new.append(message)
    return new


def _plain_text(messages: list[Row]) -> str:
    """The last message's text, unless it is data such as an agent's state."""
    content = messages[-1]["content"] if messages else ""
    return content.strip() if isinstance(content, str) and isinstance(chat.decoded(content), str) else ""


def _add_own_ends(turns: list[_Turn], whole: Span) -> None:
    """What the user sent and got may differ from what a model did, as when a guardrail has the last call."""
    asked, answered = _plain_text(whole.inputs), _plain_text(whole.outputs)
    texts = (part.get("text", "") for turn in turns for part in chat.visible(turn.message))
    if asked and not any(asked in text for text in texts):
        start = next((n for n, turn in enumerate(turns) if turn.message["role"] != "system"), len(turns))
        turns.insert(start, _Turn({"role": "user", "content": asked}))
    final = {"role": "assistant", "content": answered}
    if answered and _key(final) != _key(turns[-1].message):
        turns.append(_Turn(final))


def _give_ids(turns: list[_Turn]) -> None:
    """Where a provider gives calls no ids, its results follow them in order."""
    waiting: list[str] = []
    for n, turn in enumerate(turns):
        if "tool_calls" in turn.message:
            waiting = []
        for m, call in enumerate(turn.message.get("tool_calls", ())):
            if not call["id"]:
                call["id"] = f"call-{n}-{m}"
                waiting.append(call["id"])
        if turn.message["role"] == "tool" and not turn.message.get("tool_call_id") and waiting:
            turn.message["tool_call_id"] = waiting.pop(0)


def _add_runs(turns: list[_Turn], runs: list[Span]) -> None:
    unclaimed = [(turn, call) for turn in turns for call in turn.message.get("tool_calls", ())]
    for run in runs:
        fits = [(_fit(run, turn, call), n) for n, (turn, call) in enumerate(unclaimed)]
        fit, best = max(fits, key=lambda pair: pair[0], default=(0, 0))
        if fit:
            _add_result(turns, run, *unclaimed.pop(best))
        else:
            _add_unrequested(turns, run)


def _fit(run: Span, turn: _Turn, call: Row) -> int:
    """How surely this run carried out this call, from 0 for not at all. Most tool spans don't have the call's id."""
    if run.call_id == call["id"]:
        return 4
    is_earlier = turn.written_at is not None and turn.written_at < run.position
    if run.call_id or not is_earlier or run.name != call["function"]["name"]:
        return 0
    asked, given = chat.decoded(call["function"]["arguments"]), chat.decoded(run.arguments)
    if given is None:
        return 1
    if asked == given:
        return 3
    # A function may be given its arguments by position, and have defaults of its own.
    if isinstance(asked, dict) and isinstance(given, dict):
        return 2 if asked.items() <= given.items() else 0
    return 2 if all(value in _values(given) for value in _values(asked)) else 0


def _values(arguments: Any) -> list[Any]:
    if isinstance(arguments, dict):
        return list(arguments.values())
    return arguments if isinstance(arguments, list) else [arguments]


def _result(run: Span, call_id: str) -> Row:
    result = (run.error or _NO_RESULT) if run.result is None else run.result
    return chat.tool_result(call_id, result, is_error=bool(run.error))


def _add_result(turns: list[_Turn], run: Span, asking: _Turn, call: Row) -> None:
    """The result that the model was shown is kept, and the span says whether it was a failure."""
    place = next(n for n, turn in enumerate(turns) if turn is asking) + 1
    for turn in turns[place:]:
        if turn.message.get("tool_call_id") == call["id"]:
            if run.error:
                turn.message["is_error"] = True
            return
    while place < len(turns) and turns[place].message["role"] == "tool":
        place += 1
    turns.insert(place, _Turn(_result(run, call["id"])))


def _add_unrequested(turns: list[_Turn], run: Span) -> None:
    """Before the next thing that a model wrote, and always before the final answer, which must stay last."""
    last = turns[-1].message
    end = len(turns) - 1 if last["role"] == "assistant" and "tool_calls" not in last else len(turns)
    later = (n for n, turn in enumerate(turns) if turn.written_at is not None and turn.written_at > run.position)
    place = next(later, end)
    call = chat.tool_call(run.call_id or f"tool-{run.position + 1}", run.name, run.arguments)
    asking = {"role": "assistant", "content": "", "tool_calls": [call]}
    turns[place:place] = [_Turn(asking), _Turn(_result(run, call["id"]))]
