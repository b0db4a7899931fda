"""Gets one acceptable reply to one request: from the store if it has one, otherwise from the model."""

import asyncio
import contextlib
import hashlib
import json
from collections.abc import Callable
from typing import TypeVar

from judgekit.engine import cut_prompts, retries
from judgekit.engine.meter import Meter
from judgekit.engine.store import Store, Stored
from judgekit.errors import ProviderError
from judgekit.providers.base import Declined, Exchange, Provider, Transient
from judgekit.records.calls import Miss, Reply, Request

V = TypeVar("V")
Accept = Callable[[Reply], V | Miss]

ATTEMPTS = 3
MOST_DOUBLINGS = 2
ERRORS_IN_A_ROW = 5


class Stopped(Exception):
    """The run is ending, so no new call may start."""


class Caller:
    def __init__(self, provider: Provider, store: Store, meter: Meter) -> None:
        self.provider, self.store, self.meter = provider, store, meter
        self.stopping = asyncio.Event()
        self.room = provider.model.max_tokens or provider.default_room
        settings = provider.model.model_dump(
            include={"temperature", "max_tokens", "effort", "extra_body"}, exclude_defaults=True
        )
        self._key_start = json.dumps([provider.identity, settings], sort_keys=True, default=str)
        self._in_flight: dict[bytes, asyncio.Event] = {}
        self._errors_in_a_row = 0

    def key(self, request: Request) -> bytes:
        """Covers the model's identity, the user's settings and everything in the request."""
        asked = [request.messages, request.schema, request.choices, request.opening, request.greedy, request.repeat]
        return hashlib.sha256((self._key_start + json.dumps(asked)).encode()).digest()

    async def ask(self, request: Request, accept: Accept[V]) -> V | Miss:
        key = self.key(request)
        while twin := self._in_flight.get(key):  # the same request is already out, and will land in the store
            await twin.wait()
        finished = self._in_flight[key] = asyncio.Event()
        try:
            return await self._ask(key, request, accept)
        finally:
            del self._in_flight[key]
            finished.set()

    async def _ask(self, key: bytes, request: Request, accept: Accept[V]) -> V | Miss:
        misses: list[Miss] = []
        for stored in self.store.replies(key):
            outcome = self._consider(stored, accept, fresh=False)
            if not isinstance(outcome, Miss):
                return outcome
            misses.append(outcome)
        for _ in range(ATTEMPTS):
            cuts = sum(miss.reason == "cut_off" for miss in misses)
            if self.provider.deterministic and misses and (misses[-1].reason != "cut_off" or cuts > MOST_DOUBLINGS):
                break
            try:
                stored = await self._fetch(request, self.room * 2 ** min(cuts, MOST_DOUBLINGS))
            except (Declined, Transient) as error:
                return self._failed_call(error, misses)
            self.store.add(key, stored)
            outcome = self._consider(stored, accept, fresh=True)
            if not isinstance(outcome, Miss) or stored.prompt_cut:
                return outcome
            misses.append(outcome)
        return misses[-1]

    def _consider(self, stored: Stored, accept: Accept[V], *, fresh: bool) -> V | Miss:
        reply = self.provider.read(stored.exchange.raw)
        self.meter.add(reply, stored.exchange.sent, fresh=fresh)
        if stored.prompt_cut:
            kept = reply.tokens.input if reply.tokens else 0
            return Miss(
                "prompt_cut", f"the server read only {kept:,} tokens of the prompt; raise its context size.", reply.text
            )
        return accept(reply)

    def _failed_call(self, error: Declined | Transient, misses: list[Miss]) -> Miss:
        reason = error.reason if isinstance(error, Declined) else "error"
        if reason == "error":
            self._errors_in_a_row += 1
            down = isinstance(error, Transient)
            never_answered = not (self.meter.calls or self.meter.reused)
            no_contact = isinstance(error, Transient) and error.unreachable and not self.meter.calls
            if no_contact or (self._errors_in_a_row >= ERRORS_IN_A_ROW and (down or never_answered)):
                raise ProviderError(f"{self.provider.model.spec} is not answering: {error}")
        return Miss(reason, str(error), misses[-1].reply if misses else None)

    async def _fetch(self, request: Request, room: int) -> Stored:
        exchange = await self._send_with_retries(request, room)
        self._errors_in_a_row = 0
        if not self.provider.may_cut_prompts:
            return Stored(exchange)
        reply = self.provider.read(exchange.raw)
        return Stored(exchange, cut_prompts.looks_cut(request, reply) and await self._was_cut(request, reply))

    async def _was_cut(self, request: Request, reply: Reply) -> bool:
        longer = cut_prompts.padded(request)
        try:
            exchange = await self._send_with_retries(longer, 16)
        except (Declined, Transient, Stopped) as error:
            # A server that turns down a long prompt doesn't cut it. Otherwise we can't tell, so nothing is scored.
            return not isinstance(error, Declined)
        self.store.add(self.key(longer), Stored(exchange))
        check = self.provider.read(exchange.raw)
        self.meter.add(check, {}, fresh=True)
        return bool(check.tokens and reply.tokens and check.tokens.input <= reply.tokens.input)

    async def _send_with_retries(self, request: Request, room: int) -> Exchange:
        return await retries.policy(lambda: self.meter.calls > 0, self._sleep)(self._send, request, room)

    async def _send(self, request: Request, room: int) -> Exchange:
        if self.stopping.is_set():
            raise Stopped
        return await self.provider.send(request, room)

    async def _sleep(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.stopping.wait(), seconds)
