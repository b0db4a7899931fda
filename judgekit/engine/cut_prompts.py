"""Catches a server that drops part of a long prompt and answers anyway, as Ollama does."""

from dataclasses import replace

from judgekit.records.calls import CallFailure, Reply, Request

_PADDING = " 1 2 3 4 5 6 7 8" * 4


def looks_cut(request: Request, reply: Reply) -> bool:
    """Whether the prompt's token count is a typical context size, or far too small for its text."""
    tokens = _input_tokens(reply)
    if tokens < 256:
        return False
    characters_per_token = request.characters / tokens
    if tokens >= 2048 and tokens % 1024 == 0:
        return True
    return characters_per_token > 8 or (tokens in (256, 512, 1024) and characters_per_token > 4.2)


def padded(request: Request) -> Request:
    """A slightly longer request. A server that counts no more tokens for it is cutting prompts."""
    *earlier, last = request.messages
    return replace(request, messages=[*earlier, {**last, "content": last["content"] + _PADDING}])


def verdict(reply: Reply, to_padded: Reply) -> CallFailure | None:
    """A count that grew by more than the padding means that the server's context was raised since the reply."""
    tokens = _input_tokens(reply)
    growth = _input_tokens(to_padded) - tokens
    if 0 < growth <= len(_PADDING) + 4:
        return None
    return CallFailure(
        "prompt_cut", f"the server read only {tokens:,} tokens of the prompt; raise its context size.", reply.text
    )


def _input_tokens(reply: Reply) -> int:
    return reply.tokens.input if reply.tokens else 0
