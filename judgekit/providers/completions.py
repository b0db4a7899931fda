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
        self.deterministic, self.may_cut_prompts = True, False

    def content(self, request: Request) -> Json:
        return {"prompt": request.scored}

    def settings(self, request: Request, max_tokens: int) -> Json:
        # Some servers report probabilities after the temperature has been applied.
        return {"echo": True, "logprobs": 5, "max_tokens": 1, "temperature": 1}

    def optional(self, request: Request, sent: Json) -> dict[str, str]:
        return {}

    def read(self, raw: Json) -> Reply:
        choice, used = raw["choices"][0], read_usage(raw.get("usage"), "prompt", "completion")
        listed = choice.get("logprobs") or {}
        texts = listed.get("tokens") or []
        tokens = [
            Token(
                str(text), [(word, float(p)) for word, p in (rivals or {}).items()], None if own is None else float(own)
            )
            for text, own, rivals in zip(
                texts,
                listed.get("token_logprobs") or (),
                listed.get("top_logprobs") or [None] * len(texts),
                strict=True,
            )
        ]
        echoed = tokens[: len(tokens) - (used.output if used else 1)]
        return Reply(str(choice.get("text") or ""), logprobs=echoed or None, tokens=used, served=raw.get("model"))
