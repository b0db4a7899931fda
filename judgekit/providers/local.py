"""A model run in this process with transformers."""

import asyncio
import importlib.util
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from judgekit.errors import InputError, ProviderError, shorten
from judgekit.providers.base import Exchange, Json, Provider
from judgekit.providers.function import read_plain
from judgekit.records.calls import Reply, Request
from judgekit.records.models import Model
from judgekit.records.text import text_hash

if TYPE_CHECKING:
    from judgekit.providers.weights import Weights


class LocalProvider(Provider):
    default_room = 256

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

    @cached_property
    def weights(self) -> "Weights":
        from judgekit.providers.weights import Weights

        return Weights(self.location, None if Path(self.location).is_dir() else self.revision)

    async def send(self, request: Request, room: int) -> Exchange:
        return await asyncio.get_running_loop().run_in_executor(self.thread, self._answer, request, room)

    def _answer(self, request: Request, room: int) -> Exchange:
        if request.choices:
            return Exchange(self.weights.choose(request) | {"served": self.revision}, {})
        temperature = self.model.temperature or 0.0
        raw = self.weights.write(request, room, temperature)
        return Exchange(raw | {"served": self.revision}, {"max_tokens": room, "temperature": temperature})

    def read(self, raw: Json) -> Reply:
        return read_plain(raw)

    async def close(self) -> None:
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
