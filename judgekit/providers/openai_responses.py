"""OpenAI's Responses API."""

from dataclasses import replace

from judgekit.providers.base import Exchange, Json
from judgekit.providers.openai import TOP_LOGPROBS, OpenAIProvider, read_logprobs, read_usage
from judgekit.records.calls import Reply, Request, Stop

_UNFINISHED: dict[str | None, Stop] = {"max_output_tokens": "cut", "content_filter": "refused"}


class ResponsesProvider(OpenAIProvider):
    path = "/responses"

    def content(self, request: Request) -> Json:
        return {"input": request.messages}

    def settings(self, request: Request, max_tokens: int) -> Json:
        # Unlike Chat Completions, it would keep the user's data by default. It takes no cap under 16.
        sent = self.temperature(request) | {"max_output_tokens": max(max_tokens, 16), "store": False}
        if self.model.effort:
            sent["reasoning"] = {"effort": self.model.effort}
        if request.choices:
            top = 5 if "top_logprobs" in self.rejected else TOP_LOGPROBS
            sent |= {"include": ["message.output_text.logprobs"], "top_logprobs": top}
        if request.schema and "json_schema" not in self.rejected:
            shape = {"type": "json_schema", "name": "verdict", "strict": True, "schema": request.schema}
            sent["text"] = {"format": shape}
        return sent

    def optional(self, request: Request, sent: Json) -> dict[str, str]:
        ours = "text" in sent and "text" not in self.model.extra_body
        return super().optional(request, sent) | ({"json_schema": "text.format|json_schema"} if ours else {})

    def read(self, raw: Json) -> Reply:
        messages = [item for item in raw["output"] if item["type"] == "message" and item.get("phase") != "commentary"]
        parts = [part for message in messages for part in message["content"]]
        texts = [part for part in parts if part["type"] == "output_text"]
        refusal = " ".join(part["refusal"] for part in parts if part["type"] == "refusal")
        why = (raw.get("incomplete_details") or {}).get("reason")
        finished = raw.get("status") in (None, "completed")
        return Reply(
            text="".join(part["text"] for part in texts),
            stop="refused" if refusal else "done" if finished else _UNFINISHED.get(why, "error"),
            logprobs=read_logprobs([place for part in texts for place in part.get("logprobs") or ()]),
            tokens=read_usage(raw.get("usage"), "input", "output"),
            served=raw.get("model"),
            refusal=refusal,
            detail=str(refusal or why or raw.get("status") or ""),
        )

    def reply(self, exchange: Exchange) -> Reply:
        """Ollama and llama-server call a reply that ran out of room completed."""
        reply, max_tokens = super().reply(exchange), exchange.sent.get("max_output_tokens")
        is_cut = reply.stop == "done" and max_tokens and reply.tokens and reply.tokens.output >= max_tokens
        return replace(reply, stop="cut") if is_cut else reply
