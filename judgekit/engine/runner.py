"""Works through a model's requests, a bounded number at a time."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Self, TypeVar

from judgekit.engine.caller import Caller, Stopped
from judgekit.engine.meter import Meter, Watcher
from judgekit.engine.prices import Prices
from judgekit.engine.store import Store
from judgekit.errors import InputError, JudgekitError
from judgekit.providers import provider_for
from judgekit.records.calls import Miss, Reply, Request, Usage
from judgekit.records.models import Model

T = TypeVar("T")
V = TypeVar("V")

HEAD_START = 2.0
"""Seconds for which the first call is out alone, so that a bad key or parameter costs one request."""
GRACE = 30.0
"""Seconds that calls in flight get to land once a run is stopping."""


class Engine:
    """One run's store and models. After a permanent error, `stopped` says why and no more calls are made."""

    def __init__(self, store: Path, watcher: Watcher | None = None) -> None:
        self.store = Store(store)
        self.stopped: str | None = None
        self._watcher = watcher
        self._callers: dict[str, Caller] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        for caller in self._callers.values():
            await caller.provider.close()
        self.store.close()

    def caller(self, model: Model, name: str) -> Caller:
        if name not in self._callers:
            self._callers[name] = Caller(provider_for(model), self.store, Meter(name, Prices(model)))
        return self._callers[name]

    @property
    def usage(self) -> list[Usage]:
        return [caller.meter.usage() for caller in self._callers.values()]

    @property
    def warnings(self) -> list[str]:
        notes = [note for caller in self._callers.values() for note in caller.provider.warnings]
        for usage in self.usage:
            if len(usage.served) > 1:
                notes.append(
                    f"The replies of {usage.name} come from several versions ({', '.join(usage.served)}). "
                    "Pass a new --revision to have one version answer everything."
                )
        return notes

    async def run(
        self,
        caller: Caller,
        tasks: Sequence[T],
        request_for: Callable[[T], Request],
        accept: Callable[[T, Reply], V | Miss],
    ) -> list[V | Miss | None]:
        """The outcome of each task, or None where the run stopped first."""
        outcomes: list[V | Miss | None] = [None] * len(tasks)
        meter, queue = caller.meter, iter(range(len(tasks)))
        if self._watcher and tasks and not meter.total:
            self._watcher(meter)
        meter.total += len(tasks)
        if self.stopped:
            caller.stopping.set()
        answered, interrupted = asyncio.Event(), False
        errors: list[JudgekitError] = []

        async def work(indices: Iterator[int]) -> None:
            for index in indices:
                task = tasks[index]
                try:
                    outcomes[index] = outcome = await caller.ask(request_for(task), partial(accept, task))
                except Stopped:
                    outcome = None  # go on: the store may have the rest
                except JudgekitError as error:
                    self.stopped = self.stopped or str(error)
                    errors.append(error)
                    caller.stopping.set()
                    outcome = None
                meter.finished += outcome is not None
                meter.failed += isinstance(outcome, Miss)
                if meter.calls or self.stopped:
                    answered.set()
                if index % 256 == 255:
                    await asyncio.sleep(0)  # stored replies never wait, and would starve Ctrl-C
                if interrupted:
                    return
            answered.set()

        workers = [asyncio.create_task(work(queue))]
        try:
            if not meter.calls:
                waiting = asyncio.create_task(answered.wait())
                await asyncio.wait([waiting, *workers], timeout=HEAD_START, return_when=asyncio.FIRST_COMPLETED)
                waiting.cancel()
            more = min(caller.provider.model.concurrency, len(tasks)) - 1
            workers += [asyncio.create_task(work(queue)) for _ in range(more)]
            done, _ = await asyncio.wait(workers, return_when=asyncio.FIRST_EXCEPTION)
            for worker in done:
                worker.result()
        except asyncio.CancelledError:
            interrupted = meter.stopping = True
            caller.stopping.set()
            await asyncio.wait(workers, timeout=GRACE)
            raise
        finally:
            for worker in workers:
                worker.cancel()
        if errors and isinstance(errors[0], InputError):
            raise errors[0]
        return outcomes
