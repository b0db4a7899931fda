"""Is a test set likelier to a model in its published order than shuffled? (Oren et al., 2023)

A model that never saw the set can't prefer that order, provided that the order itself is random.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from judgekit.errors import InputError
from judgekit.measures.overlap import tokens_of
from judgekit.measures.scoring import Passage
from judgekit.results.contamination import OrderTest
from judgekit.stats.intervals import Floats, ratio

_FEWEST_SHARDS = 5


def shard_passages(texts: Sequence[str], shards: int, shuffles: int, seed: int) -> list[list[Passage]]:
    """For each run of neighbouring items: the run as published, then its shuffles."""
    shards, random = min(shards, len(texts) // 3), np.random.default_rng(seed)
    if shards < _FEWEST_SHARDS:
        raise InputError(f"The order test needs at least {3 * _FEWEST_SHARDS} items, and does better with hundreds.")
    passages = []
    for shard in np.array_split(np.arange(len(texts)), shards):
        orders = [shard] + [random.permutation(shard) for _ in range(shuffles)]
        passages.append([Passage("\n\n".join(texts[n] for n in order)) for order in orders])
    return passages


def order_test(model: str, logprobs: Floats, draws: int = 99_999) -> OrderTest:
    """`logprobs` has a row for each shard, with the published order first."""
    if len(logprobs) < _FEWEST_SHARDS:
        return OrderTest(model=model, p_value=None, advantage=None, shards=len(logprobs))
    # Without a preference any order could have been the published one. A t-test errs too often on skewed shards.
    standard = (logprobs - logprobs.mean(axis=1, keepdims=True)) / (logprobs.std(axis=1, keepdims=True) + 1e-6)
    random = np.random.default_rng(0)
    drawn = sum(random.choice(shard, draws) for shard in standard)
    p_value = (1 + np.sum(drawn >= standard[:, 0].sum() - 1e-6)) / (1 + draws)
    gains = logprobs[:, 0] - logprobs[:, 1:].mean(axis=1)
    return OrderTest(model=model, p_value=p_value, advantage=ratio(gains, np.ones(len(gains)), None), shards=len(gains))


def is_arranged(texts: Sequence[str], shards: int) -> bool:
    """Whether items are numbered, or neighbours share unusually many words. Any model would then prefer the order."""
    return _is_numbered(texts) or _neighbours_are_alike(texts, shards)


def _is_numbered(texts: Sequence[str]) -> bool:
    matches = [re.search(r"\d{1,9}", text) for text in texts]
    first_numbers = [int(match[0]) for match in matches if match]
    return len(first_numbers) > len(texts) / 2 and bool(np.mean(np.diff(first_numbers) > 0) > 0.85)


def _neighbours_are_alike(texts: Sequence[str], shards: int) -> bool:
    words = [set(tokens) for tokens in tokens_of(texts[:2000]).to_list()]
    runs = np.array_split(np.arange(len(texts)), min(shards, len(texts) // 3))
    runs = [run for run in runs if run[-1] < len(words)]
    if not runs:
        return False

    def jaccard(a: int, b: int) -> float:
        return len(words[a] & words[b]) / max(len(words[a] | words[b]), 1)

    def similarity(orders: Sequence[Iterable[int]]) -> float:
        return sum(jaccard(a, b) for order in orders for a, b in pairwise(order))

    random = np.random.default_rng(0)
    shuffled = [similarity([random.permutation(run) for run in runs]) for _ in range(100)]
    return bool(similarity(runs) > np.mean(shuffled) + 2.6 * np.std(shuffled) + 1e-9)
