"""Notes the calls that a run would make, in place of making them: for a dry run, or for a file of requests."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from judgekit.engine.dispatchers import Dispatcher, Stopped
from judgekit.engine.meter import Meter
from judgekit.engine.store import Batch, Store
from judgekit.errors import InputError, count, shorten
from judgekit.providers.base import Declined, Exchange, Json, Provider
from judgekit.providers.batch_apis import BatchApi, OpenAIBatches
from judgekit.providers.http_errors import ServerError
from judgekit.records.calls import CallsNeeded, Request, Tokens

_BYTES_A_TOKEN = (5.0, 2.5)
"""From plain English to code or Chinese."""
_SHORTEST_REPLY = 5
_ENOUGH_TO_GO_BY = 20


class Planner(Dispatcher):
    def __init__(self, provider: Provider, store: Store, meter: Meter, *, batched: bool, out: list[Batch]) -> None:
        """Requests in the batches that are `out` are paid for already, so they are left out."""
        super().__init__(provider, store, meter)
        self.batched = batched
        self.write: Callable[[bytes, Request, int], None] | None = None
        self.files = BatchFiles()
        self._noted: set[bytes] = set()
        self._out, self._awaited = {name for batch in out if batch.id for name in batch.sent}, set[bytes]()
        self._size = self._least_written = self._most_written = 0

    def stored(self, key: bytes) -> list[Exchange]:
        self.files.matched |= key in self.files.keys
        return super().stored(key)

    async def fetch(self, key: bytes, request: Request, max_tokens: int) -> Exchange:
        if self.stopping.is_set():
            raise Stopped
        if key in self.files.errors and not self.write:
            raise Declined("batch_error", self.files.errors[key])
        if key.hex() in self._out:
            self._awaited.add(key)
        elif key not in self._noted:
            self._noted.add(key)
            self._size += request.size
            is_one_token = request.choices or request.scored is not None
            self._least_written += 1 if is_one_token else min(_SHORTEST_REPLY, max_tokens)
            self._most_written += 1 if is_one_token and self.provider.model.provider == "local" else max_tokens
            if self.write:
                self.write(key, request, max_tokens)
        raise Stopped

    @property
    def calls(self) -> int:
        return len(self._noted)

    @property
    def missing(self) -> int:
        return len(self._noted) + len(self._awaited)

    @property
    def warnings(self) -> Iterator[str]:
        if self._awaited:
            yield (
                f"Left out: {count(len(self._awaited), 'request')} of {self.meter.name}, waiting in a batch. An "
                "ordinary run collects the replies."
            )
        if self.calls and self.files.keys and not self.files.matched:
            yield (
                f"None of the imported results answers a request of {self.meter.name}. Are the file, the inputs and "
                "the settings those of the export?"
            )

    def needed(self) -> CallsNeeded:
        meter, calls = self.meter, self.calls
        read = [round(self._size / each) for each in _BYTES_A_TOKEN]
        written = [self._least_written, self._most_written]
        if meter.reused >= _ENOUGH_TO_GO_BY and meter.output_tokens:
            usual = calls * meter.output_tokens / meter.reused
            written = [min(round(usual * factor), self._most_written) for factor in (0.5, 2)]
        # One average call is priced, since a sum would look like one very long prompt.
        low, high = (
            meter.prices.cost(Tokens(round(n_in / calls), round(n_out / calls), batched=self.batched)) if calls else 0.0
            for n_in, n_out in zip(read, written, strict=True)
        )
        return CallsNeeded(
            name=meter.name,
            calls=calls,
            reused=meter.reused,
            input_tokens=(read[0], read[1]),
            output_tokens=(written[0], written[1]),
            cost=None if low is None or high is None else (calls * low, calls * high),
        )


@dataclass
class BatchFiles:
    """The two ends of a batch that the user runs elsewhere."""

    write: Callable[[Json], None] | None = None
    results: Iterator[tuple[str, Json]] = field(default_factory=lambda: iter(()))
    """Each line of its output, with its place for a message."""
    keys: set[bytes] = field(default_factory=set)
    errors: dict[bytes, str] = field(default_factory=dict)
    """What it said in place of a reply."""
    matched: bool = False
    """Whether the run has asked for any of its keys."""

    def attach(self, planner: Planner, api: BatchApi | None) -> Planner:
        if not isinstance(api, OpenAIBatches):
            raise InputError(
                f"Batch files are in OpenAI's format, so name {planner.provider.model.spec} as openai:MODEL."
            )
        for where, line in self.results:
            self._import(where, line, api, planner.store)
        planner.files = self
        if write := self.write:
            hosted = api.provider
            planner.write = lambda key, request, max_tokens: write(
                api.line(key.hex(), hosted.body(request, hosted.sent_for(request, max_tokens)))
            )
        return planner

    def _import(self, where: str, line: Json, api: OpenAIBatches, store: Store) -> None:
        try:
            key, outcome = bytes.fromhex(line["custom_id"]), api.outcome(line)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise InputError(f"{where}: this is not the result of a request that judgekit exported.") from None
        self.keys.add(key)
        if not isinstance(outcome, dict):
            self.errors[key] = shorten(outcome.text if isinstance(outcome, ServerError) else str(outcome), 600)
        elif all(known.raw != outcome for known in store.replies(key)):
            store.add(key, Exchange(outcome, {}, batched=True))
