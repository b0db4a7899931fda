"""Asks a model how likely texts are."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from judgekit.engine.engine import Engine
from judgekit.errors import InputError, ProviderError
from judgekit.records.calls import CallFailure, Reply, Request, Token
from judgekit.records.models import EchoModel, Model

Echo = list[Token] | CallFailure | None

_BYTES_A_TOKEN = 2
"""A server's tokenizer is unknown, so its windows are cut by bytes, few enough to fit in most languages."""
_ROUNDING = 1e-3
_NEGLIGIBLE = -9999


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    context: tuple[dict[str, str], ...] = ()
    """Messages that come before it, and are not scored."""


@dataclass(frozen=True, slots=True)
class Scored:
    logprobs: list[float]
    size: int
    """The bytes of the tokens that were scored. A text's very first token can't be."""

    @property
    def total(self) -> float:
        return math.fsum(self.logprobs)


class TextScorer:
    def __init__(self, model: Model, name: str, window: int, *, chat: bool = False) -> None:
        self.is_local = model.provider == "local"
        if not self.is_local and (model.provider != "openai" or chat):
            raise InputError(
                f"{model.spec}: this needs a local: model or, without --chat, an openai: server that echoes."
            )
        self.judge = model if self.is_local else EchoModel.model_construct(**dict(model))
        self.rater, self.window, self.chat = name, window, chat

    def settings(self) -> dict[str, object]:
        return {"rater": self.rater, "judge": self.judge.model_dump(mode="json")}

    async def score(self, engine: Engine, passages: Sequence[Passage]) -> list[Scored | CallFailure | None]:
        plans = [list(self._requests(passage)) for passage in passages]
        requests = [request for plan in plans for _, *pair in plan for request in pair if request]
        said = iter(await engine.run(engine.caller(self.judge, self.rater), requests, lambda request: request, _accept))
        return [_joined([(text, next(said), next(said) if lead else []) for text, _, lead in plan]) for plan in plans]

    def _requests(self, passage: Passage) -> Iterator[tuple[str, Request, Request | None]]:
        """For each window: its text, the call that scores it and, for a server, one to count its context's tokens."""
        if self.chat and passage.context:
            yield passage.text, Request(list(passage.context), scored=passage.text, window=self.window), None
            return
        given = "\n\n".join(message["content"] for message in passage.context)
        # Space belongs to the token after it, so it moves to the scored side.
        lead, gap = given.rstrip(), given[len(given.rstrip()) :]
        text = (gap or " " * (bool(lead) and not passage.text[:1].isspace())) + passage.text
        if self.is_local:
            yield text, Request([], opening=lead, scored=text, window=self.window), None
            return
        half = self.window * _BYTES_A_TOKEN // 2
        fits = len((lead + text).encode()) <= 2 * half
        for piece in [text] if fits else _pieces(text, half):
            lead = lead if fits else lead.encode()[-half:].decode(errors="ignore")
            yield piece, Request([], scored=lead + piece), Request([], scored=lead) if lead else None
            lead += piece


def _pieces(text: str, most_bytes: int) -> Iterator[str]:
    """Cut before a space where there is one, which is where tokenizers cut too."""
    start = 0
    while start < len(text):
        piece = text[start : start + most_bytes].encode()[:most_bytes].decode(errors="ignore")
        if start + len(piece) < len(text) and (whole := re.match(r"(?s).*\S(?=\s)", piece)):
            piece = whole[0]
        yield piece
        start += len(piece)


def _accept(request: Request, reply: Reply) -> list[Token] | CallFailure:
    if not reply.logprobs:
        raise ProviderError(
            "This server doesn't echo the prompt's log-probabilities. vLLM does, and so does a local: model."
        )
    scored = reply.logprobs[reply.logprobs[0].logprob is None :]
    if fault := next(filter(None, map(_fault, scored)), None) or (
        len(scored) > 8 and not any(t.logprob for t in scored) and "every token is certain"
    ):
        return CallFailure("not_a_distribution", f"the reported probabilities can't be a distribution: {fault}.")
    return reply.logprobs


def _fault(token: Token) -> str | None:
    if token.logprob is None or not _NEGLIGIBLE < token.logprob <= _ROUNDING:
        return f"a token's log-probability is {token.logprob}"
    total = sum(
        math.exp(min(logprob, 1)) for logprob in (dict(token.alternatives) | {token.text: token.logprob}).values()
    )
    return None if total <= 1 + 10 * _ROUNDING else f"the tokens at one place add up to {total:.3g}"


def _joined(windows: list[tuple[str, Echo, Echo]]) -> Scored | CallFailure | None:
    """Each window is the text that it scores, the tokens echoed for it with its context, and those of the context."""
    logprobs, size = list[float](), 0
    for text, whole, lead in windows:
        if not isinstance(whole, list):
            return whole
        if not isinstance(lead, list):
            return lead
        own = whole[len(lead) :]
        first = own[0].text if own and own[0].logprob is None else ""
        finished = first.rstrip("\ufffd")  # each of those is a byte of a split character
        unscored = len(finished.encode()) + len(first) - len(finished) if text.startswith(finished) else 0
        logprobs += [min(token.logprob, 0) for token in own if token.logprob is not None]
        size += len(text.encode()) - unscored
    return Scored(logprobs, size) if logprobs and size else CallFailure("too_short", "the text has no token to score.")
