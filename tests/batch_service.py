"""Both batch APIs for the loopback server, answering with the SDKs' own types."""

import inspect
import json
import time
from dataclasses import dataclass, field

from aiohttp import web
from anthropic.types.messages import MessageBatch, MessageBatchIndividualResponse
from openai.types import Batch, FileObject

EXPIRED = object()
"""A script returns this for a request that its batch never gets to."""


@dataclass
class Submitted:
    id: str
    lines: list
    metadata: dict | None = None
    created: float = field(default_factory=time.time)
    replies: list | None = None


def jsonl(lines):
    return "".join(json.dumps(line) + "\n" for line in reversed(lines))  # results come in any order


def openai_result(line, reply):
    result = {"id": "result", "custom_id": line["custom_id"], "response": None, "error": None}
    if reply is EXPIRED:
        return result | {"error": {"code": "batch_expired", "message": "The window expired."}}
    status, body = (200, reply) if isinstance(reply, dict) else (reply.status, json.loads(reply.text))
    return result | {"response": {"status_code": status, "request_id": "request", "body": body}}


class BatchService:
    """A batch ends when it is first asked about while not `held`. The hooks may return a response to send instead."""

    def __init__(self, server):
        self.server, self.submitted, self.files = server, [], {}
        self.held, self.failure, self.on_create = False, None, lambda: None
        self.cancelled, self.on_request = False, lambda request: None

        @web.middleware
        async def intercept(request, handler):
            instead = self.on_request(request)
            instead = await instead if inspect.isawaitable(instead) else instead
            return await handler(request) if instead is None else instead

        server.app.middlewares.append(intercept)
        server.app.add_routes(
            [
                web.post("/v1/files", self._upload),
                web.get("/v1/files/{id}/content", self._download),
                web.get("/v1/messages/batches/{id}/results", self._results),
                *(
                    route
                    for path in ("/v1/batches", "/v1/messages/batches")
                    for route in (
                        web.post(path, self._create),
                        web.get(path, self._list),
                        web.get(path + "/{id}", self._get),
                    )
                ),
            ]
        )

    @property
    def sizes(self):
        return [len(batch.lines) for batch in self.submitted]

    async def _upload(self, request):
        form, name = await request.post(), f"file-{len(self.files)}"
        self.files[name] = form["file"].file.read().decode()
        file = FileObject(
            id=name, bytes=0, created_at=0, filename="f", object="file", purpose=form["purpose"], status="uploaded"
        )
        return web.json_response(file.model_dump(mode="json"))

    async def _download(self, request):
        return web.Response(text=self.files[request.match_info["id"]])

    async def _create(self, request):
        body = await request.json()
        lines = body.get("requests") or [json.loads(line) for line in self.files[body["input_file_id"]].splitlines()]
        assert len({line["custom_id"] for line in lines if len(line["custom_id"]) <= 64}) == len(lines)
        assert {line.get("url") for line in lines} == {body.get("endpoint")}
        self.submitted.append(Submitted(f"batch-{len(self.submitted)}", lines, body.get("metadata")))
        instead = self.on_create()
        return web.json_response(self._described(request, self.submitted[-1])) if instead is None else instead

    async def _list(self, request):
        data = [self._described(request, batch) for batch in reversed(self.submitted)]
        return web.json_response({"data": data, "has_more": False})

    def _named(self, request):
        for batch in self.submitted:
            if batch.id == request.match_info["id"]:
                return batch
        raise web.HTTPNotFound

    async def _get(self, request):
        batch = self._named(request)
        if not self.held and batch.replies is None:
            asked = [(line.get("body") or line["params"], line.get("url", "/v1/messages")) for line in batch.lines]
            batch.replies = [self.server.shaped(self.server.script(body), path) for body, path in asked]
        return web.json_response(self._described(request, batch))

    def _described(self, request, batch):
        return (self._for_anthropic if "messages" in request.path else self._for_openai)(batch).model_dump(mode="json")

    def _for_openai(self, batch):
        fields = {"status": "in_progress"}
        if self.failure:
            fields = {"status": "failed", "errors": {"data": [self.failure]}}
        elif batch.replies is not None:
            fields = {
                "status": "cancelled" if self.cancelled else "expired" if EXPIRED in batch.replies else "completed"
            }
            for kind, is_reply in (("output", True), ("error", False)):
                both = zip(batch.lines, batch.replies, strict=True)
                if lines := [openai_result(line, reply) for line, reply in both if isinstance(reply, dict) == is_reply]:
                    self.files[f"{batch.id}-{kind}"] = jsonl(lines)
                    fields[f"{kind}_file_id"] = f"{batch.id}-{kind}"
        fixed = {
            "object": "batch",
            "completion_window": "24h",
            "endpoint": batch.lines[0]["url"],
            "input_file_id": "file",
        }
        return Batch(id=batch.id, created_at=int(batch.created), metadata=batch.metadata, **fixed, **fields)

    def _for_anthropic(self, batch):
        ended = batch.replies is not None
        counts = dict.fromkeys(("canceled", "errored", "expired", "processing", "succeeded"), 0)
        return MessageBatch(
            id=batch.id,
            type="message_batch",
            created_at=batch.created,
            expires_at=batch.created + 86400,
            cancel_initiated_at=batch.created if self.cancelled else None,
            processing_status="ended" if ended else "in_progress",
            request_counts=counts | {"succeeded" if ended else "processing": len(batch.lines)},
            results_url=f"{self.server.url}/v1/messages/batches/{batch.id}/results" if ended else None,
        )

    async def _results(self, request):
        def result(reply):
            if reply is EXPIRED:
                return {"type": "expired"}
            if isinstance(reply, dict):
                return {"type": "succeeded", "message": reply}
            kind = "invalid_request_error" if reply.status == 400 else "api_error"
            return {
                "type": "errored",
                "error": {"type": "error", "error": json.loads(reply.text)["error"] | {"type": kind}},
            }

        batch = self._named(request)
        lines = [
            MessageBatchIndividualResponse(custom_id=line["custom_id"], result=result(reply)).model_dump(mode="json")
            for line, reply in zip(batch.lines, batch.replies, strict=True)
        ]
        return web.Response(body=jsonl(lines).encode(), content_type="application/binary")
