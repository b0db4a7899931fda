"""Arranges forward passes: batched by length, with shared prefixes computed once. Importing this imports torch."""

import copy
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from transformers import DynamicCache, DynamicLayer

MOST_TOKENS = 16_384
"""In one batch."""


class _Span(NamedTuple):
    """One window of a text."""

    text_index: int
    ids: list[int]
    scored: int
    """How many tokens at its end are scored. Those before them are context."""


def by_length(sizes: dict[int, int], waste: float, most: int = MOST_TOKENS) -> Iterator[list[int]]:
    """Batches of indices, in which no entry is padded by more than `waste` of its size."""
    batch: list[int] = []
    for index in sorted(sizes, key=sizes.__getitem__):
        if batch:
            pads_too_much = sizes[index] > (1 + waste) * sizes[batch[0]] + 4
            is_full = (len(batch) + 1) * sizes[index] > most
            if pads_too_much or is_full:
                yield batch
                batch = []
        batch.append(index)
    if batch:
        yield batch


def next_tokens(network: Any, prompts: list[list[int]]) -> Iterator[dict[int, torch.Tensor]]:
    """The log-probabilities of the token after each prompt, by the prompt's index, a batch at a time."""
    # Only plain attention can go on from a copy of its cache; sliding and recurrent layers get whole prompts.
    is_plain = all(type(layer) is DynamicLayer for layer in DynamicCache(config=network.config).layers)
    can_share = is_plain and not getattr(network, "_is_stateful", False)
    # The tokens that a pass of its own must save. A GPU has time to spare in a small pass, and a CPU has none.
    if not can_share:
        min_saving = 10**9
    elif network.device.type == "cpu":
        min_saving = 24
    else:
        min_saving = 512
    in_order = dict(sorted(enumerate(prompts), key=lambda entry: entry[1]))
    return _continue_from(network, in_order, cache=None, cached=0, min_saving=min_saving)


def token_logprobs(network: Any, texts: list[tuple[list[int], int]], window: int) -> Iterator[tuple[int, list[float]]]:
    """For each text's index, the log-probabilities of its tokens from a start on.

    Past the first window each token is scored once, with at least half a window before it.
    """
    spans = []
    for index, (ids, start) in enumerate(texts):
        first = max(start, 1)
        while first < len(ids):
            end = min(max(window, first + window // 2), len(ids))
            spans.append(_Span(index, ids[max(end - window, 0) : end], scored=end - first))
            first = end
    spans_left = Counter(span.text_index for span in spans)
    for index in range(len(texts)):
        if index not in spans_left:
            yield index, []

    by_span: dict[int, list[float]] = {}
    # Batches are small, since every scored token has a row of logits as long as the vocabulary.
    for batch in by_length({n: len(span.ids) for n, span in enumerate(spans)}, waste=0.1, most=1024):
        by_span.update(zip(batch, _score_spans(network, [spans[n] for n in batch]), strict=True))
        for finished in batch:
            index = spans[finished].text_index
            spans_left[index] -= 1
            if not spans_left[index]:
                of_text = [n for n, span in enumerate(spans) if span.text_index == index]
                yield index, [logprob for n in of_text for logprob in by_span[n]]


@torch.inference_mode()
def _score_spans(network: Any, spans: list[_Span]) -> list[list[float]]:
    padded = _padded([span.ids for span in spans], network.device)
    longest = padded.shape[1]
    first_needed = min(len(span.ids) - span.scored - 1 for span in spans)
    logits = network(padded, use_cache=False, logits_to_keep=longest - first_needed).logits
    dropped = longest - logits.shape[1]  # some models ignore logits_to_keep
    logprobs = []
    for row, span in enumerate(spans):
        end = len(span.ids) - 1 - dropped
        predictions = logits[row, end - span.scored : end].float()
        targets = padded[row, len(span.ids) - span.scored : len(span.ids)]
        losses = torch.nn.functional.cross_entropy(predictions, targets, reduction="none")
        logprobs.append((-losses).tolist())
    return logprobs


def _continue_from(
    network: Any, prompts: dict[int, list[int]], cache: Any, cached: int, min_saving: int
) -> Iterator[dict[int, torch.Tensor]]:
    """`cache` holds the first `cached` tokens of all these prompts, which are in sorted order."""
    shared = _shared_length(*prompts.values())
    if (shared - cached) * (len(prompts) - 1) >= min_saving:
        prefix = _first(prompts)[cached:shared]
        _, cache = _forward(network, [prefix], cache, keep_cache=True)
        cached = shared

    groups: list[dict[int, list[int]]] = []
    for index, ids in prompts.items():
        if groups and _shared_length(ids, _first(groups[-1])) - cached >= min_saving:
            groups[-1][index] = ids
        else:
            groups.append({index: ids})
    suffixes: dict[int, list[int]] = {}
    for group in groups:
        if len(group) > 1:
            yield from _continue_from(network, group, cache, cached, min_saving)
        else:
            suffixes |= {index: ids[cached:] for index, ids in group.items()}

    max_rows = max(1, MOST_TOKENS // max(map(len, prompts.values())))  # each row gets its own copy of the cache
    for similar in by_length({index: len(ids) for index, ids in suffixes.items()}, waste=0.1):
        for start in range(0, len(similar), max_rows):
            batch = similar[start : start + max_rows]
            logprobs, _ = _forward(network, [suffixes[index] for index in batch], cache)
            yield dict(zip(batch, logprobs, strict=True))


def _first(prompts: dict[int, list[int]]) -> list[int]:
    return next(iter(prompts.values()))


def _shared_length(*prompts: list[int]) -> int:
    """Each prompt keeps at least its last token, whose output is what we want."""
    return min(len(os.path.commonprefix(prompts)), min(map(len, prompts)) - 1)


def _padded(rows: list[list[int]], device: Any) -> torch.Tensor:
    """Rows are padded on the right, which a causal model can't see, so no mask is needed."""
    longest = max(map(len, rows))
    return torch.tensor([row + row[-1:] * (longest - len(row)) for row in rows], device=device)


@torch.inference_mode()
def _forward(network: Any, rows: list[list[int]], cache: Any, *, keep_cache: bool = False) -> tuple[torch.Tensor, Any]:
    """The log-probabilities of the token after each row, and the new cache if it is to be kept."""
    last_positions = [len(row) - 1 for row in rows]
    kept_positions = sorted(set(last_positions))
    if cache is not None:
        cache = copy.deepcopy(cache)
        cache.batch_repeat_interleave(len(rows))
    output = network(
        _padded(rows, network.device),
        cache=cache,
        use_cache=keep_cache or cache is not None,
        logits_to_keep=torch.tensor(kept_positions, device=network.device),
    )
    if output.logits.shape[1] == len(kept_positions):
        columns = [kept_positions.index(position) for position in last_positions]
    else:  # some models ignore logits_to_keep
        columns = last_positions
    logprobs = output.logits[range(len(rows)), columns].float().log_softmax(-1).cpu()
    return logprobs, output.cache if keep_cache else None
