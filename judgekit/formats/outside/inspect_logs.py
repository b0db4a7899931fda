"""Inspect's logs, as the responses that they record. Each epoch is a sample."""

import re
from collections.abc import Iterator
from typing import Any

from judgekit.formats.rows import LEFT_OUT, dialect
from judgekit.formats.sheets import Row

_ATTACHMENT = re.compile(r"attachment://(\w+)")


@dialect("Inspect", "eval", "samples")
def log(row: Row) -> Iterator[Row]:
    for sample in row["samples"] or ():
        if sample.get("error"):
            yield {LEFT_OUT: "ending in an error of the harness", "prompt_id": sample["id"]}
            continue
        if sample.get("invalidation"):
            yield {LEFT_OUT: "being marked invalid"}
            continue
        target, output = sample.get("target"), sample.get("output") or {}
        choices = output.get("choices") or [{}]
        attachments = sample.get("attachments") or {}
        # An agent hands in its answer through a tool, and Inspect then scores the completion.
        has_replied = any(message.get("role") == "assistant" for message in sample["messages"][-1:])
        messages, completion, stop = sample["messages"], output.get("completion"), choices[0].get("stop_reason")
        if stop == "model_length":  # the context overflowed, and the provider's error stands in place of an answer
            messages, completion, stop = messages[:-1] if has_replied else messages, "", "length"
        yield {
            "prompt_id": sample["id"],
            "sample": int(sample.get("epoch", 1)) - 1,
            "model": row["eval"]["model"],
            "messages": _attached(messages, attachments),
            "response": "" if has_replied else _attached(completion or "", attachments),
            "reference": "\n".join(target) if isinstance(target, list) else target,
            "category": (sample.get("metadata") or {}).get("category"),
            "finish_reason": stop,
        }


def _attached(value: Any, attachments: dict[str, str]) -> Any:
    """Inspect moves long texts out of the messages and leaves their names behind."""
    if isinstance(value, dict):
        return {key: _attached(inner, attachments) for key, inner in value.items()}
    if isinstance(value, list):
        return [_attached(inner, attachments) for inner in value]
    if isinstance(value, str) and (match := _ATTACHMENT.fullmatch(value)):
        return attachments.get(match[1], value)
    return value
