"""Serves the labelling page to whoever has the link, and to no other site."""

import secrets
import socket
from collections.abc import Callable
from importlib.resources import files
from typing import Literal

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from judgekit.errors import InputError, JudgekitError
from judgekit.formats import json_rows
from judgekit.labelling.label_queue import LabelQueue
from judgekit.records.base import Record, validate

_FILES = {
    "": ("page.html", "text/html"),
    "page.css": ("page.css", "text/css"),
    "page.js": ("page.js", "text/javascript"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_MOST_BYTES = 4096


class _Move(Record):
    rater: str
    move: Literal["start", "left", "tie", "right", "skip", "undo"]
    key: str = ""


def application(label_queue: LabelQueue, token: str, host: str) -> Starlette:
    async def handle(request: Request) -> Response:
        has_token = secrets.compare_digest(request.path_params["token"].encode(), token.encode())
        if not (_is_same_site(request, host) and has_token):
            return await refuse(request)
        name = request.path_params["name"]
        if request.method != "POST" and name in _FILES:
            file, kind = _FILES[name]
            return Response((files(__package__) / file).read_bytes(), headers=_HEADERS, media_type=kind)
        if (request.method, name) != ("POST", "move"):
            return Response(status_code=404)
        if int(request.headers.get("content-length", _MOST_BYTES)) >= _MOST_BYTES:
            return Response(status_code=413)
        try:
            move = validate(_Move, json_rows.parse((await request.body()).decode()))
            return JSONResponse(_apply(label_queue, move), headers=_HEADERS)
        except (JudgekitError, ValueError, OSError) as error:
            return JSONResponse({"error": str(error)}, 400 if isinstance(error, InputError | ValueError) else 500)

    async def refuse(request: Request) -> Response:
        return Response("Open the whole link that `judgekit label` printed.", 403, _HEADERS, "text/plain")

    methods = ["GET", "POST"]
    return Starlette(
        routes=[Route("/{token}/{name:path}", handle, methods=methods), Route("/{rest:path}", refuse, methods=methods)]
    )


def _is_same_site(request: Request, host: str) -> bool:
    """A page elsewhere can point its own name at this address, or post to it. A tunnel may change the port."""
    host_header = request.headers.get("host", "").lower()
    hostname = host_header.rpartition(":")[0] or host_header
    if hostname not in (host.lower(), *_LOOPBACK):
        return False
    origin = request.headers.get("origin")
    return origin is None or origin.lower() == f"http://{host_header}"


def _apply(label_queue: LabelQueue, move: _Move) -> dict[str, object]:
    rater = label_queue.rater(move.rater)
    if move.move == "undo":
        return label_queue.next(rater, first=label_queue.undo(rater))
    if move.move != "start":
        label_queue.record(rater, move.key, move.move)
    return label_queue.next(rater)


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: object) -> None:
        self.should_exit = True  # Ctrl-C is the usual way to finish, so it isn't raised again


async def serve(label_queue: LabelQueue, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Runs until Ctrl-C."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Can't listen on {host}, port {port}: {error.strerror}. Try another --port.") from None
    name = _host_in_link(host)
    token = secrets.token_urlsafe(18)
    server = _Server(uvicorn.Config(application(label_queue, token, name), log_level="warning", lifespan="off"))
    with listener:
        announce(f"http://{name}:{listener.getsockname()[1]}/{token}/")
        await server.serve([listener])


def _host_in_link(host: str) -> str:
    if host in ("0.0.0.0", "::"):
        return socket.gethostname()
    if ":" in host:
        return f"[{host}]"
    return host
