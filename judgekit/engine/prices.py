"""What a reply costs. An unknown price is None, never zero."""

from functools import cached_property

from judgekit.records.calls import Request, Tokens
from judgekit.records.models import CAPS, Model

_PROBE = 1000
_FRAME = 32
"""Tokens that a chat template may add around a message."""
_LONG_PROMPT = 100_000
"""Above this, some models charge more for each token, so the price list is asked each time."""


class Prices:
    def __init__(self, model: Model) -> None:
        self.model = model

    @cached_property
    def rates(self) -> tuple[float, float, float, float] | None:
        """Dollars for one token of input, output, cache reading and cache writing."""
        if given := self.model.price:
            cached = given.input if given.cached is None else given.cached
            return given.input / 1e6, given.output / 1e6, cached / 1e6, given.input / 1e6
        if self.model.provider == "local":
            return 0, 0, 0, 0
        probes = [
            Tokens(_PROBE),
            Tokens(0, _PROBE),
            Tokens(_PROBE, cache_read=_PROBE),
            Tokens(_PROBE, cache_write=_PROBE),
        ]
        fresh, output, read, written = map(self._listed, probes)
        if not fresh or not output:
            return None
        return fresh / _PROBE, output / _PROBE, (read or fresh) / _PROBE, (written or fresh) / _PROBE

    def cost(self, tokens: Tokens | None) -> float | None:
        """A batch halves the list price. A price that the user gave stands as it is."""
        full = None if tokens is None else self._full(tokens)
        return full / 2 if full and tokens and tokens.batched and not self.model.price else full

    def most(self, request: Request, max_tokens: int, *, batched: bool) -> float:
        """What a call costs at worst: a token for each byte, all written to the cache, and the room used up."""
        extra = self.model.extra_body
        max_tokens = max(max_tokens, *(extra.get(name) or 0 for name in CAPS)) * (extra.get("n") or 1)
        read = request.size + _FRAME * (len(request.messages) + 1)
        worst = (Tokens(read, max_tokens, cache_write=written, batched=batched) for written in (0, read))
        return max(self.cost(tokens) or 0 for tokens in worst)

    def _full(self, tokens: Tokens) -> float | None:
        if self.rates is None:
            return None
        if tokens.input > _LONG_PROMPT and not self.model.price and (listed := self._listed(tokens)):
            return listed
        fresh, output, read, written = self.rates
        uncached = max(tokens.input - tokens.cache_read - tokens.cache_write, 0)
        return uncached * fresh + tokens.output * output + tokens.cache_read * read + tokens.cache_write * written

    def _listed(self, tokens: Tokens) -> float | None:
        if self.model.provider not in ("openai", "anthropic"):
            return None
        from genai_prices import Usage, calc_price

        usage = Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
        )
        try:
            return float(calc_price(usage, self.model.served_name, provider_id=self.model.provider).total_price)
        except (LookupError, ValueError):
            return None
