"""Reads what a judge said. Anything short of one clear verdict is a Miss, never a guess."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from judgekit.errors import shorten, some
from judgekit.records.calls import Miss, Reply
from judgekit.records.text import remove_reasoning

_TAG = re.compile(r"\[\[([^\[\]\n]{1,40})\]\]")
_DECORATION = " \t\n*_`\"'()[]<>.:#"
_QUOTE_CONTEXT = 16
_MOST_JSON_STARTS = 200


def visible_text(reply: Reply) -> str | Miss:
    """The reply without reasoning. How it ended is checked first: a cut reply may hold a verdict it would retract."""
    if reply.stop == "refused":
        return Miss("refusal", f"the judge declined ({reply.detail}).", reply.text)
    if reply.stop == "cut":
        return Miss("cut_off", "the reply ran out of room; raise --max-tokens.", reply.text)
    if reply.stop == "error":
        return Miss("error", f"the provider gave up on the reply ({reply.detail}).", reply.text)
    return remove_reasoning(reply.text).strip() or Miss("empty", "the reply has no text.", reply.text)


def own_tags(text: str, untrusted: Sequence[str], is_verdict: re.Pattern[str]) -> list[str]:
    """The `[[...]]` verdicts in a reply, upper-cased. There are none if all were merely quoted from the answers."""
    found = [(match, "".join(match[1].split()).upper()) for match in _TAG.finditer(text)]
    found = [(match, tag) for match, tag in found if is_verdict.fullmatch(tag)]
    if all(_is_quoted(match, text, untrusted) for match, _ in found):
        return []
    return [tag for _, tag in found]


def _is_quoted(match: re.Match[str], text: str, untrusted: Sequence[str]) -> bool:
    start, end = match.span()
    passages = [
        text[start - _QUOTE_CONTEXT : end] if start >= _QUOTE_CONTEXT else "",
        text[start : end + _QUOTE_CONTEXT],
    ]
    for source in untrusted:
        if match[0] not in source:
            continue
        in_quotes = text[start - 1 : start] in tuple("\"'“«「") and text[end : end + 1] in tuple("\"'”»」")
        if in_quotes or any(len(passage) == end - start + _QUOTE_CONTEXT and passage in source for passage in passages):
            return True
    return False


def own_objects(text: str, key: str, untrusted: Sequence[str]) -> list[list[tuple[str, Any]]]:
    """The outermost JSON objects in a reply that have `key`, as pairs, so that a repeated key stays visible."""
    decoder, found, position = json.JSONDecoder(object_pairs_hook=Pairs, strict=False), [], 0
    for _ in range(_MOST_JSON_STARTS):
        if (start := text.find("{", position)) < 0:
            break
        try:
            pairs, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            position = start + 1
            continue
        if any(name.lower() == key for name, _ in pairs):
            found.append((pairs, any(text[start:position] in source for source in untrusted)))
    else:
        return []  # the rest is unread, and could hold another verdict
    return [] if all(quoted for _, quoted in found) else [pairs for pairs, _ in found]


class Pairs(list[tuple[str, Any]]):
    """A JSON object's entries."""


def values_of(objects: Iterable[list[tuple[str, Any]]], key: str) -> list[Any]:
    return [value for pairs in objects for name, value in pairs if name.lower() == key]


def no_single_verdict(stated: Sequence[object], expected: str, reply: Reply) -> Miss:
    if stated:
        return Miss("conflict", f"the reply gives several verdicts: {some(dict.fromkeys(stated))}.", reply.text)
    return Miss("unreadable", f'the reply has no {expected} of its own: "{shorten(reply.text, 80)}"', reply.text)


def probability(reply: Reply, text: str, choices: tuple[str, str]) -> float | Miss:
    """The probability of the first choice, given one of the two, at the token where the judge chose.

    The reply must open with a bare choice: the "A" of "A good answer would" is no verdict.
    """
    either = "|".join(choices)
    lines = [line for line in text.splitlines() if line.strip()]
    bare = re.compile(rf"\W*(?:(?:answer|response|assistant)\W+)?({either})\W*(?:is better\W*)?", re.IGNORECASE)
    stated = [match[1].lower() for line in lines if (match := bare.fullmatch(line[:80]))]
    if not bare.fullmatch(lines[0][:80]) or len(set(stated)) > 1:
        return no_single_verdict(stated if len(set(stated)) > 1 else [], f"bare {' or '.join(choices)}", reply)
    tokens = reply.logprobs or []
    written = "".join(token.text for token in tokens)
    after_reasoning = written.lower().rfind("</think>") + 1
    position = 0
    for token in tokens:
        position += len(token.text)
        if position > after_reasoning and token.text.strip(_DECORATION).lower() == stated[0]:
            first, second = (
                sum(
                    math.exp(min(logprob, 0))
                    for word, logprob in token.alternatives
                    if word.strip(_DECORATION).lower() == choice.lower()
                )
                for choice in choices
            )
            if first + second > 0:
                return first / (first + second)
            break
    return Miss("no_logprobs", "the server sent no log-probabilities for the verdict; use --verdict tag.", reply.text)
