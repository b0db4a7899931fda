"""Sends requests through a provider's batch API. A batch is in the store before it is submitted, so none goes twice."""

import asyncio
import json
import time
import uuid
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from judgekit.engine import retries
from judgekit.engine.dispatchers import Dispatcher, Online, Stopped
from judgekit.engine.store import Batch
from judgekit.errors import ProviderError
from judgekit.providers.base import Declined, Exchange, Json, Transient
from judgekit.providers.batch_apis import BatchApi, UnknownBatch
from judgekit.providers.hosted import HostedProvider
from judgekit.providers.http_errors import ServerError
from judgekit.records.calls import Request

T = TypeVar("T")
Outcome = Json | Exception

ROUNDS = 3
"""How many batches a request that expires or fails may be in, in one run."""
GATHER_SECONDS = 0.2
"""Seconds without a new request, after which those gathered are submitted."""
FIRST_POLL = 1.0
SLOWEST_POLL = 60.0
POLL_TRIES = 240
"""About an hour of failing to get news of a batch."""


@dataclass(frozen=True, slots=True)
class _Item:
    name: str
    body: Json
    sent: Json


class Batches(Dispatcher):
    """Without `size` it submits nothing: it collects an earlier run's batches, and leaves the rest to `online`."""

    def __init__(self, online: Online, api: BatchApi, size: int | None) -> None:
        super().__init__(online.provider, online.store, online.meter, online.budget)
        self.online = online
        self.stopping = online.stopping
        self.api = api
        self.size = size
        self.hosted: HostedProvider = api.provider
        self._earlier = {name: batch for batch in self.store.batches(api.owner) for name in batch.sent}
        self._waiting: dict[str, asyncio.Future[Outcome]] = {}
        self._gathered: list[_Item] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._reached = False
        self.fails_together = size is not None

    @property
    def slots(self) -> int:
        return self.size or self.online.slots

    async def fetch(self, key: bytes, request: Request, max_tokens: int) -> Exchange:
        name = key.hex()
        if batch := self._earlier.get(name):
            for other in batch.sent:
                self._earlier.pop(other, None)
            self._watch(list(batch.sent), self._collect(batch))
        if future := self._waiting.get(name):
            outcome = await asyncio.shield(future)
            if isinstance(outcome, dict):
                return self.store.replies(key)[-1]
            if not isinstance(outcome, Transient | ServerError):
                raise outcome
        if self.size is None:
            return await self.online.fetch(key, request, max_tokens)
        send = partial(self.hosted.send, post=partial(self._post, name))
        call = partial(self.within_budget, request, max_tokens, send, batched=True)
        return await retries.patiently(call, reached=lambda: True, sleep=lambda _: asyncio.sleep(0), tries=ROUNDS)

    async def _post(self, name: str, body: Json, sent: Json) -> Exchange:
        if self.stopping.is_set():
            raise Stopped
        future = self._waiting[name] = asyncio.get_running_loop().create_future()
        if not self._gathered:
            self._start(self._submit_gathered())
        self._gathered.append(_Item(name, body, sent))
        outcome = await asyncio.shield(future)
        if isinstance(outcome, Exception):
            raise outcome
        return Exchange(outcome, sent, batched=True)

    async def _submit_gathered(self) -> None:
        seen = 0
        while len(self._gathered) > seen:
            seen = len(self._gathered)
            await asyncio.sleep(GATHER_SECONDS)
        items, self._gathered = self._gathered, []
        for part in self._split(items):
            self._watch([item.name for item in part], self._submit(part))

    def _split(self, items: list[_Item]) -> Iterator[list[_Item]]:
        part: list[_Item] = []
        part_bytes = 0
        for item in items:
            item_bytes = len(json.dumps(self.api.line(item.name, item.body))) + 2
            is_full = len(part) == self.api.most_requests or part_bytes + item_bytes > self.api.most_bytes
            if part and is_full:
                yield part
                part, part_bytes = [], 0
            part.append(item)
            part_bytes += item_bytes
        yield part

    async def _submit(self, items: list[_Item]) -> dict[str, Outcome]:
        batch = Batch(uuid.uuid4().hex, None, time.time(), {item.name: item.sent for item in items})
        lines = [self.api.line(item.name, item.body) for item in items]
        may_exist = False

        async def create() -> str:
            nonlocal may_exist
            try:
                if may_exist and (batch_id := await self._find(batch)):
                    return batch_id
                return await self.api.create(lines, batch.tag)
            except Transient:
                may_exist = True  # a try that seemed to fail may have got through
                raise

        self.store.save_batch(self.api.owner, batch)
        try:
            batch = replace(batch, id=await self._with_retries(create))
        except (ProviderError, Stopped):
            if not may_exist:  # or every later run would look for it, and be refused in the same way
                self.store.close_batch(batch, {})
            raise
        self.store.save_batch(self.api.owner, batch)
        lines.clear()
        return await self._collect(batch)

    async def _find(self, batch: Batch) -> str | None:
        known = {other.id for other in self.store.batches(self.api.owner)}
        found = await self.api.find(batch.tag, len(batch.sent), batch.submitted)
        return next((name for name in found if name not in known), None)

    async def _collect(self, batch: Batch) -> dict[str, Outcome]:
        batch_id = batch.id or await self._with_retries(partial(self._find, batch))
        try:
            outcomes = await self._wait_for(batch_id) if batch_id else {}
        except UnknownBatch:
            if batch.id:  # the next run, perhaps with the right key, searches for it once before giving it up
                self.store.save_batch(self.api.owner, replace(batch, id=None))
                raise
            outcomes = {}
        requested = {name: outcome for name, outcome in outcomes.items() if name in batch.sent}
        replies = {name: outcome for name, outcome in requested.items() if isinstance(outcome, dict)}
        self.store.close_batch(
            batch, {bytes.fromhex(name): Exchange(raw, batch.sent[name], batched=True) for name, raw in replies.items()}
        )
        if batch_error := outcomes.get(self.api.WHOLE):
            return {name: replies.get(name, batch_error) for name in batch.sent}
        return requested

    async def _wait_for(self, batch_id: str) -> dict[str, Outcome]:
        pause = FIRST_POLL
        while (outcomes := await self._with_retries(partial(self.api.outcomes, batch_id), POLL_TRIES)) is None:
            await self.sleep(pause)
            pause = min(1.5 * pause, SLOWEST_POLL)
        return outcomes

    async def _with_retries(self, call: Callable[[], Awaitable[T]], tries: int = retries.TRIES) -> T:
        async def once() -> T:
            if self.stopping.is_set():
                raise Stopped
            result = await call()
            self._reached = True
            return result

        try:
            return await retries.patiently(once, lambda: self._reached, self.sleep, tries)
        except (Transient, Declined) as error:
            raise ProviderError(
                f"{self.provider.model.spec}'s batch API failed: {error}. Run again to pick up any batch that is out."
            ) from None

    def _watch(self, names: list[str], work: Awaitable[dict[str, Outcome]]) -> None:
        """However the work ends, everyone who waits for one of these requests is told."""
        for name in names:
            self._waiting.setdefault(name, asyncio.get_running_loop().create_future())

        async def watch() -> None:
            self.meter.in_batches += len(names)
            fallback: Exception = Transient("the batch ended without a result for this request")
            try:
                outcomes = await work
            except Exception as error:
                outcomes, fallback = {}, error
            self.meter.in_batches -= len(names)
            for name in names:
                if future := self._waiting.pop(name, None):
                    future.set_result(outcomes.get(name, fallback))

        self._start(watch())

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await super().close()
