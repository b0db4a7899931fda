"""Finds a test set's items in a corpus, a chunk of documents at a time.

N-grams find an item anywhere inside a document. MinHash finds a document that is an item reworded or rearranged.
"""

import importlib.util
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from judgekit.errors import InputError

Hashes = NDArray[np.uint64]
Places = NDArray[np.int64]

GRAM, SHINGLE = 5, 2
FEWEST_TOKENS = 6
_PERMUTATIONS = 128
# In scripts without spaces each character is a token.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TOKEN = rf"[{_UNSPACED}]|[\w--[_{_UNSPACED}]]+"


class Found(NamedTuple):
    document: int
    item: int
    method: Literal["ngram", "minhash"]
    similarity: float


def tokens_of(texts: Sequence[str]) -> pl.Series:
    return pl.Series(texts, dtype=pl.String).str.normalize("NFKC").str.to_lowercase().str.extract_all(_TOKEN)


class _Grams:
    """Every run of `size` tokens in some texts: its hash, its text, and where in that it starts."""

    def __init__(self, tokens: pl.Series, size: int) -> None:
        self.lengths: Places = tokens.list.len().to_numpy().astype(np.int64)
        flat = tokens.explode().drop_nulls().hash().to_numpy()
        text = np.repeat(np.arange(len(self.lengths)), self.lengths)
        start = np.arange(len(flat)) - (np.cumsum(self.lengths) - self.lengths)[text]
        (whole,) = np.nonzero(start + size <= self.lengths[text])
        self.hashes: Hashes = np.zeros(len(whole), np.uint64)
        for step in range(size):
            self.hashes = self.hashes * np.uint64(0x9E3779B97F4A7C15) + flat[whole + step]
        self.text, self.start = text[whole], start[whole]

    def table(self) -> pl.DataFrame:
        return pl.DataFrame({"hash": self.hashes, "text": self.text, "start": self.start})


class Index:
    def __init__(self, items: Sequence[str], threshold: float) -> None:
        """`items` must differ from each other."""
        if not importlib.util.find_spec("datasketch"):
            raise InputError(
                '--corpus needs the `contamination` extra. In judgekit\'s folder, run `pip install ".[contamination]"`.'
            )
        from datasketch import MinHash, MinHashLSH

        tokens, self.threshold = tokens_of(items), threshold
        self._lengths = tokens.list.len().to_numpy()
        self._grams, self._shingles = (
            _telling(_Grams(tokens, size).table(), self._lengths) for size in (GRAM, SHINGLE)
        )
        self._findable = {item: _covered(starts) for item, starts in self._grams.group_by("text").agg("start").rows()}
        self._sets = {item: set(own) for item, own in self._shingles.group_by("text").agg("hash").rows()}
        self._stock = set(_Grams(tokens, SHINGLE).hashes.tolist()) - set(self._shingles["hash"])
        self._blank = MinHash(_PERMUTATIONS, hashfunc=lambda value: value >> 32)
        # Candidates are checked exactly, so the index is set to miss few.
        self._sketches = MinHashLSH(0.7 * threshold, _PERMUTATIONS, weights=(0.2, 0.8))
        for item, own in self._sets.items():
            self._sketches.insert(item, self._sketch(own))
        self.unsearchable = [item for item in range(len(items)) if item not in self._findable]

    def search(self, documents: Sequence[str]) -> list[Found]:
        tokens = tokens_of(documents)
        found = {(each.document, each.item): each for each in self._by_minhash(tokens)}
        return sorted((found | {(each.document, each.item): each for each in self._by_ngrams(tokens)}).values())

    def _by_ngrams(self, tokens: pl.Series) -> Iterator[Found]:
        hits = _Grams(tokens, GRAM).table().join(self._grams, on="hash", suffix="_in_item")
        grouped = hits.group_by("text", "text_in_item").agg(
            "start_in_item", shift=pl.col("start") - pl.col("start_in_item")
        )
        for document, item, starts, shifts in grouped.iter_rows():
            needed = max(self.threshold * self._findable[item], min(self._findable[item], 2 * GRAM - 2))
            if GRAM * len(starts) < needed:
                continue
            # The pieces of one copy lie together. Scattered ones are only common phrases.
            reach, nearby = int(self._lengths[item]) // 2 + GRAM, defaultdict(list)
            for start, shift in zip(starts, shifts, strict=True):
                nearby[shift // reach].append(start)
                nearby[shift // reach + 1].append(start)
            if (covered := max(map(_covered, nearby.values()))) >= needed:
                yield Found(document, item, "ngram", covered / self._findable[item])

    def _by_minhash(self, tokens: pl.Series) -> Iterator[Found]:
        shingles = (
            _Grams(tokens, SHINGLE)
            .table()
            .filter(~pl.col("hash").is_in(pl.Series(list(self._stock), dtype=pl.UInt64).implode()))
        )
        # No document can be that like an item unless that share of its shingles is in the test set.
        is_known = pl.col("hash").unique().is_in(self._shingles["hash"].implode()).mean() >= self.threshold
        for document, own, _ in shingles.group_by("text").agg("hash", known=is_known).filter("known").iter_rows():
            shingled = set(own)
            for item in self._sketches.query(self._sketch(shingled)):
                shared = len(shingled & self._sets[item])
                if shared >= FEWEST_TOKENS and (alike := shared / len(shingled | self._sets[item])) >= self.threshold:
                    yield Found(document, item, "minhash", alike)

    def _sketch(self, shingles: set[int]) -> Any:
        sketch = self._blank.copy()
        sketch.update_batch(shingles)
        return sketch


def _telling(grams: pl.DataFrame, lengths: Places) -> pl.DataFrame:
    """Without items too short to tell from chance, and the stock wording that many items share."""
    is_stock = pl.col("text").n_unique().over("hash") > max(5, len(lengths) // 50)
    return grams.filter(~is_stock, pl.Series(lengths[grams["text"].to_numpy()] >= FEWEST_TOKENS))


def _covered(starts: list[int]) -> int:
    return len({start + step for start in set(starts) for step in range(GRAM)})
