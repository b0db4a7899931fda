"""Arranges forward passes: batched by length, with shared prefixes computed once. Importing this imports torch."""

import copy
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

import torch
from transformers import DynamicCache, DynamicLayer

MOST_TOKENS = 16_384
"""In one batch."""


def by_length(sizes: dict[int, int], waste: float, most: int = MOST_TOKENS) -> Iterator[list[int]]:
    """Batches of places, in which no entry is padded by more than `waste` of its size."""
    batch: list[int] = []
    for place in sorted(sizes, key=sizes.__getitem__):
        if batch and (sizes[place] > (1 + waste) * sizes[batch[0]] + 4 or (len(batch) + 1) * sizes[place] > most):
            yield batch
            batch = []
        batch.append(place)
    if batch:
        yield batch


def next_tokens(network: Any, prompts: list[list[int]]) -> Iterator[dict[int, torch.Tensor]]:
    """The log-probabilities of the token after each prompt, by the prompt's place, a batch at a time."""
    # Only plain attention can go on from a copy of its cache; sliding and recurrent layers get whole prompts.
    is_plain = all(type(layer) is DynamicLayer for layer in DynamicCache(config=network.config).layers)
    can_share = is_plain and not getattr(network, "_is_stateful", False)
    # The tokens that a pass of its own must save. A GPU has time to spare in a small pass, and a CPU has none.
    worth_a_pass = (24 if network.device.type == "cpu" else 512) if can_share else 10**9
    return _from(network, dict(sorted(enumerate(prompts), key=lambda entry: entry[1])), None, 0, worth_a_pass)


def token_logprobs(network: Any, texts: list[tuple[list[int], int]], window: int) -> Iterator[tuple[int, list[float]]]:
    """For each text's place, the log-probabilities of its tokens from a start on.

    Past the first window each token is scored once, with at least half a window before it.
    """
    spans = []
    for place, (ids, start) in enumerate(texts):
        first = max(start, 1)
        while first < len(ids):
            end = min(max(window, first + window // 2), len(ids))
            spans.append((place, ids[max(end - window, 0) : end], end - first))
            first = end
    waiting, found = Counter(place for place, _, _ in spans), dict[int, list[float]]()
    yield from ((place, []) for place in range(len(texts)) if place not in waiting)
    # Batches are small, since every scored token has a row of logits as long as the vocabulary.
    for batch in by_length({n: len(span[1]) for n, span in enumerate(spans)}, waste=0.1, most=1024):
        found |= zip(batch, _last_tokens(network, [spans[n][1:] for n in batch]), strict=True)
        for place in (spans[n][0] for n in batch):
            waiting[place] -= 1
            if not waiting[place]:
                yield place, [logprob for n, span in enumerate(spans) if span[0] == place for logprob in found[n]]


@torch.inference_mode()
def _last_tokens(network: Any, rows: list[tuple[list[int], int]]) -> list[list[float]]:
    """Each row is its tokens, and how many at the end to score."""
    longest = max(len(ids) for ids, _ in rows)
    padded = torch.tensor([ids + ids[-1:] * (longest - len(ids)) for ids, _ in rows], device=network.device)
    keep = longest - min(len(ids) - scored - 1 for ids, scored in rows)
    logits = network(padded, use_cache=False, logits_to_keep=keep).logits
    found = []
    for row, (ids, scored) in enumerate(rows):
        end = len(ids) - 1 - (longest - logits.shape[1])
        own = logits[row, end - scored : end].float()
        losses = torch.nn.functional.cross_entropy(own, padded[row, len(ids) - scored : len(ids)], reduction="none")
        found.append((-losses).tolist())
    return found


def _from(
    network: Any, prompts: dict[int, list[int]], cache: Any, done: int, worth_a_pass: int
) -> Iterator[dict[int, torch.Tensor]]:
    """`cache` holds the first `done` tokens of all these prompts, which are in sorted order."""
    common = _common(*prompts.values())
    if (common - done) * (len(prompts) - 1) >= worth_a_pass:
        cache = _forward(network, [next(iter(prompts.values()))[done:common]], cache, [common - done - 1], keep=True)[1]
        done = common
    groups: list[dict[int, list[int]]] = []
    for place, ids in prompts.items():
        if groups and _common(ids, next(iter(groups[-1].values()))) - done >= worth_a_pass:
            groups[-1][place] = ids
        else:
            groups.append({place: ids})
    for group in groups:
        if len(group) > 1:
            yield from _from(network, group, cache, done, worth_a_pass)
    rest = {place: ids[done:] for group in groups if len(group) == 1 for place, ids in group.items()}
    widest = max(1, MOST_TOKENS // max(map(len, prompts.values())))  # each row gets its own copy of the cache
    for alike in by_length({place: len(ids) for place, ids in rest.items()}, waste=0.1):
        for start in range(0, len(alike), widest):
            batch = alike[start : start + widest]
            rows = [rest[place] for place in batch]
            yield dict(zip(batch, _forward(network, rows, cache, [len(row) - 1 for row in rows])[0], strict=True))


def _common(*prompts: list[int]) -> int:
    """Each prompt keeps at least its last token, whose output is what we want."""
    return min(len(os.path.commonprefix(prompts)), min(map(len, prompts)) - 1)


@torch.inference_mode()
def _forward(
    network: Any, rows: list[list[int]], cache: Any, read_at: list[int], *, keep: bool = False
) -> tuple[torch.Tensor, Any]:
    """Rows are padded on the right, which a causal model can't see, so no mask is needed."""
    longest, places = max(map(len, rows)), sorted(set(read_at))
    if cache is not None:
        cache = copy.deepcopy(cache)
        cache.batch_repeat_interleave(len(rows))
    output = network(
        torch.tensor([row + row[-1:] * (longest - len(row)) for row in rows], device=network.device),
        cache=cache,
        use_cache=keep or cache is not None,
        logits_to_keep=torch.tensor(places, device=network.device),
    )
    is_whole = output.logits.shape[1] != len(places)  # some models ignore logits_to_keep
    logits = output.logits[range(len(rows)), read_at if is_whole else [places.index(place) for place in read_at]]
    return logits.float().log_softmax(-1).cpu(), output.cache if keep else None
