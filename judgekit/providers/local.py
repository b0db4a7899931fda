"""A model run in this process with transformers."""

import asyncio
import importlib.util
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from judgekit.errors import InputError, ProviderError, shorten
from judgekit.providers.base import Declined, Exchange, Json, Provider
from judgekit.providers.function import read_plain
from judgekit.records.calls import Reply, Request
from judgekit.records.models import Model
from judgekit.records.text import text_hash

if TYPE_CHECKING:
    from judgekit.providers.weights import Weights


_GATHERING = 0.002
"""Seconds for the callers who just got a reply to bring their next request."""


@dataclass(frozen=True)
class _Call:
    request: Request
    max_tokens: int
    reply: asyncio.Future[Exchange]

    def settle(self, outcome: Exchange | Exception) -> None:
        if not self.reply.done():
            self.reply.set_exception(outcome) if isinstance(outcome, Exception) else self.reply.set_result(outcome)


class LocalProvider(Provider):
    default_max_tokens = 256

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        if not all(importlib.util.find_spec(name) for name in ("torch", "transformers")):
            raise InputError(
                f"{model.spec} needs the `local` extra. In judgekit's folder, run `uv sync --extra local` or "
                '`pip install ".[local]"`.'
            )
        folder = Path(model.served_name).expanduser()
        self.location = str(folder) if folder.is_dir() else model.served_name
        self.revision = (model.revision or _fingerprint(folder)) if folder.is_dir() else _hub_commit(model)
        self.identity = f"{model.spec} revision {self.revision}"
        self.deterministic = not model.temperature
        self.thread = ThreadPoolExecutor(1)
        self._waiting: list[_Call] = []
        self._working: asyncio.Task[None] | None = None

    @cached_property
    def weights(self) -> "Weights":
        from judgekit.providers.weights import Weights

        return Weights(self.location, None if Path(self.location).is_dir() else self.revision)

    async def send(self, request: Request, max_tokens: int) -> Exchange:
        call = _Call(request, max_tokens, asyncio.get_running_loop().create_future())
        self._waiting.append(call)
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        return await call.reply

    async def _work(self) -> None:
        """Takes whatever is waiting as one wave, so that the model can batch it."""
        loop = asyncio.get_running_loop()
        while self._waiting:
            await asyncio.sleep(_GATHERING)
            wave, self._waiting = self._waiting, []
            parts = self._answers(wave)
            try:
                while (part := await loop.run_in_executor(self.thread, next, parts, None)) is not None:
                    for call, outcome in part:
                        call.settle(outcome)
            except Exception as error:
                for call in wave:
                    call.settle(error)

    def _answers(self, wave: list[_Call]) -> Iterator[list[tuple[_Call, Exchange | Exception]]]:
        weights, temperature, served = self.weights, self.model.temperature or 0.0, {"served": self.revision}
        kinds: dict[tuple[Any, ...], list[tuple[_Call, list[int]]]] = {}
        for call in wave:
            request = call.request
            if request.scored is not None:
                continue
            try:
                ids = weights.encode(request.messages, request.opening)
                kinds.setdefault((request.choices, request.opening, call.max_tokens), []).append((call, ids))
            except Declined as error:
                yield [(call, error)]
        texts = [call for call in wave if call.request.scored is not None]
        for part in weights.score([call.request for call in texts]):
            yield [(texts[place], Exchange(raw | served, {})) for place, raw in part.items()]
        for (choices, opening, max_tokens), alike in kinds.items():
            prompts = [ids for _, ids in alike]
            sent = {} if choices else {"max_tokens": max_tokens, "temperature": temperature}
            for part in (
                weights.choose(prompts, choices, opening)
                if choices
                else weights.write(prompts, opening, max_tokens, temperature)
            ):
                yield [(alike[place][0], Exchange(raw | served, sent)) for place, raw in part.items()]

    def read(self, raw: Json) -> Reply:
        return read_plain(raw)

    async def rest(self) -> None:
        self.__dict__.pop("weights", None)

    async def close(self) -> None:
        if self._working:
            self._working.cancel()
        self.thread.shutdown(wait=False, cancel_futures=True)


def _fingerprint(folder: Path) -> str:
    files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.iterdir() if file.is_file()]
    return text_hash(repr(sorted(files)))


def _hub_commit(model: Model) -> str:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model.served_name, "config.json", revision=model.revision)).parent.name
    except (OSError, ValueError) as error:
        raise ProviderError(
            f"{model.spec} is neither a folder nor a model that Hugging Face serves: {shorten(str(error), 300)}"
        ) from None
