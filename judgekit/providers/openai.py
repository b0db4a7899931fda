"""OpenAI's Chat Completions API, and every server that speaks it."""

from typing import Any
from urllib.parse import urlsplit

from judgekit.providers.base import Json
from judgekit.providers.hosted import HostedProvider
from judgekit.records.calls import Reply, Request, Stop, Token, Tokens

# Any other ending is an error: the reply may be unfinished.
_STOPS: dict[str, Stop] = {
    **dict.fromkeys(("", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete", "completed"), "done"),
    **dict.fromkeys(("length", "model_length", "max_tokens"), "cut"),
    **dict.fromkeys(("content_filter", "refusal"), "refused"),
}
TOP_LOGPROBS = 20


class OpenAIProvider(HostedProvider):
    sdk_name = "openai"
    client_name = "AsyncOpenAI"
    default_url = "https://api.openai.com/v1"
    path = "/chat/completions"

    def options(self) -> Json:
        return {"security": {"bearer_auth": True}}

    def content(self, request: Request) -> Json:
        return {"messages": request.messages}

    def settings(self, request: Request, max_tokens: int) -> Json:
        sent = self.temperature(request)
        # Ollama ignores the newer name without a word, whereas models that need it say so.
        caps = ["max_tokens", "max_completion_tokens"]
        if self.official or (urlsplit(self.address).hostname or "").endswith(".azure.com"):
            caps.reverse()
        if cap := next((name for name in caps if name not in self.rejected), None):
            sent[cap] = max_tokens
        if self.model.effort:
            sent["reasoning_effort"] = self.model.effort
        if request.choices:
            sent |= {"logprobs": True, "top_logprobs": 5 if "top_logprobs" in self.rejected else TOP_LOGPROBS}
        if request.schema and "json_schema" not in self.rejected:
            schema = {"name": "verdict", "strict": True, "schema": request.schema}
            sent["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif request.schema and "json_object" not in self.rejected:
            sent["response_format"] = {"type": "json_object"}
        return sent

    def temperature(self, request: Request) -> Json:
        if self.model.temperature is not None:
            return {"temperature": self.model.temperature}
        return {"temperature": 0} if request.greedy and "temperature" not in self.rejected else {}

    def optional(self, request: Request, sent: Json) -> dict[str, str]:
        names: dict[str, str] = {name: name for name in ("max_tokens", "max_completion_tokens") if name in sent}
        if "temperature" in sent and self.model.temperature is None:
            names["temperature"] = "temperature"
        if sent.get("top_logprobs") == TOP_LOGPROBS:
            names["top_logprobs"] = "top_logprobs"
        if "response_format" in sent and "response_format" not in self.model.extra_body:
            names[sent["response_format"]["type"]] = "response_format|json_schema|json_object|structured output"
        return names

    def read(self, raw: Json) -> Reply:
        choice = raw["choices"][0]
        message = choice["message"]
        text = message.get("content") or ""
        if not isinstance(text, str):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        stop = "error" if choice.get("error") else _STOPS.get((choice.get("finish_reason") or "").lower(), "error")
        return Reply(
            text=text,
            stop="refused" if message.get("refusal") else stop,
            logprobs=read_logprobs((choice.get("logprobs") or {}).get("content")),
            tokens=read_usage(raw.get("usage"), "prompt", "completion"),
            served=raw.get("model"),
            refusal=str(message.get("refusal") or ""),
            detail=str(message.get("refusal") or choice.get("finish_reason") or ""),
        )


def read_usage(usage: Any, read: str, written: str) -> Tokens | None:
    """`read` and `written` are what this API calls the two totals."""
    if not usage or usage.get(f"{read}_tokens") is None:
        return None
    details = usage.get(f"{read}_tokens_details") or {}
    return Tokens(
        input=int(usage[f"{read}_tokens"]),
        output=int(usage.get(f"{written}_tokens") or 0),
        cache_read=int(details.get("cached_tokens") or 0),
        cache_write=int(details.get("cache_write_tokens") or 0),
        reasoning=int((usage.get(f"{written}_tokens_details") or {}).get("reasoning_tokens") or 0),
    )


def read_logprobs(places: Any) -> list[Token] | None:
    if not places:
        return None
    return [
        Token(
            str(place["token"]),
            [
                (str(top["token"]), float(top["logprob"]))
                for top in place.get("top_logprobs") or ()
                if top["logprob"] is not None
            ],
        )
        for place in places
    ]
