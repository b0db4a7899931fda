"""Notes the calls that a run would make, in place of making them: for a dry run, or for a file of requests."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from judgekit.engine.couriers import Courier, Stopped
from judgekit.engine.meter import Meter
from judgekit.engine.store import Store
from judgekit.errors import InputError
from judgekit.providers.base import Declined, Exchange, Json, Provider
from judgekit.providers.batch_apis import BatchApi, OpenAIBatches
from judgekit.providers.http_errors import ServerError
from judgekit.records.calls import Plan, Request, Tokens

_BYTES_A_TOKEN = (5.0, 2.5)
"""From plain English to code or Chinese."""
_SHORTEST_REPLY = 5
_ENOUGH_TO_GO_BY = 20


class Planner(Courier):
    def __init__(self, provider: Provider, store: Store, meter: Meter, *, batched: bool) -> None:
        super().__init__(provider, store, meter)
        self.batched = batched
        self.write: Callable[[bytes, Request, int], None] | None = None
        self.errors: dict[bytes, str] = {}
        """What an imported file said in place of a reply."""
        self._noted: set[bytes] = set()
        self._size = self._least_written = self._most_written = 0

    async def fetch(self, key: bytes, request: Request, room: int) -> Exchange:
        if self.stopping.is_set():
            raise Stopped
        if key in self.errors and not self.write:
            raise Declined("batch_error", self.errors[key])
        if key not in self._noted:
            self._noted.add(key)
            self._size += request.size
            self._least_written += 1 if request.choices else min(_SHORTEST_REPLY, room)
            self._most_written += (
                1 if (request.choices or request.scored) and self.provider.model.provider == "local" else room
            )
            if self.write:
                self.write(key, request, room)
        raise Stopped

    @property
    def calls(self) -> int:
        return len(self._noted)

    def plan(self) -> Plan:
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
        return Plan(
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
    _errors: dict[bytes, str] = field(default_factory=dict)

    def attach(self, planner: Planner, api: BatchApi | None) -> Planner:
        if not isinstance(api, OpenAIBatches):
            raise InputError(
                f"Batch files are in OpenAI's format, so name {planner.provider.model.spec} as openai:MODEL."
            )
        for where, line in self.results:
            self._import(where, line, api, planner.store)
        planner.errors = self._errors
        if write := self.write:
            hosted = api.provider
            planner.write = lambda key, request, room: write(
                api.line(key.hex(), hosted.body(request, hosted.sent_for(request, room)))
            )
        return planner

    def _import(self, where: str, line: Json, api: OpenAIBatches, store: Store) -> None:
        try:
            key, outcome = bytes.fromhex(line["custom_id"]), api.outcome(line)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise InputError(f"{where}: this is not the result of a request that judgekit exported.") from None
        if not isinstance(outcome, dict):
            self._errors[key] = outcome.text if isinstance(outcome, ServerError) else str(outcome)
        elif all(known.raw != outcome for known in store.replies(key)):
            store.add(key, Exchange(outcome, {}, batched=True))
