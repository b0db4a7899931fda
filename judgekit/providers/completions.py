"""The older Completions API, on a server that echoes the prompt's log-probabilities, as vLLM does."""

from judgekit.providers.base import Json
from judgekit.providers.openai import OpenAIProvider, read_usage
from judgekit.records.calls import Reply, Request, Token
from judgekit.records.models import Model


class CompletionsProvider(OpenAIProvider):
    path = "/completions"
    default_max_tokens = 1
    """Some servers refuse to write nothing."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.deterministic = True
        self.may_cut_prompts = False

    def content(self, request: Request) -> Json:
        return {"prompt": request.scored}

    def settings(self, request: Request, max_tokens: int) -> Json:
        # Some servers report probabilities after the temperature has been applied.
        return {"echo": True, "logprobs": 5, "max_tokens": 1, "temperature": 1}

    def optional(self, request: Request, sent: Json) -> dict[str, str]:
        return {}

    def read(self, raw: Json) -> Reply:
        choice = raw["choices"][0]
        usage = read_usage(raw.get("usage"), "prompt", "completion")
        tokens = _read_tokens(choice.get("logprobs") or {})
        generated = usage.output if usage else 1
        echoed = tokens[: len(tokens) - generated]
        return Reply(str(choice.get("text") or ""), logprobs=echoed or None, tokens=usage, served=raw.get("model"))


def _read_tokens(logprobs: Json) -> list[Token]:
    texts = logprobs.get("tokens") or []
    token_logprobs = logprobs.get("token_logprobs") or []
    top_logprobs = logprobs.get("top_logprobs") or [None] * len(texts)
    tokens = []
    for text, logprob, top in zip(texts, token_logprobs, top_logprobs, strict=True):
        alternatives = [(word, float(value)) for word, value in (top or {}).items()]
        tokens.append(Token(str(text), alternatives, None if logprob is None else float(logprob)))
    return tokens
