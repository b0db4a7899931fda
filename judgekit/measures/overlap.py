"""Finds a test set's items in a corpus, a chunk of documents at a time.

N-grams find an item anywhere inside a document. MinHash finds a document that is an item reworded or rearranged.
"""

import importlib.util
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from judgekit.errors import InputError

Hashes = NDArray[np.uint64]
Places = NDArray[np.int64]

GRAM, SHINGLE = 5, 2
FEWEST_TOKENS = 6
_FEWEST_DISTINCTIVE = 4
_SHORT_LENGTHS = range(2 * GRAM, 4 * GRAM)
_PERMUTATIONS = 128
_PIECE_CHARACTERS = 2**20
_MOST_REPEATS = 20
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
        self.flat = flat = tokens.explode().drop_nulls().hash().to_numpy()
        self.offsets = np.cumsum(self.lengths) - self.lengths
        text = np.repeat(np.arange(len(self.lengths)), self.lengths)
        start = np.arange(len(flat)) - self.offsets[text]
        (whole,) = np.nonzero(start + size <= self.lengths[text])
        self.hashes: Hashes = np.zeros(len(whole), np.uint64)
        for step in range(size):
            self.hashes = self.hashes * np.uint64(0x9E3779B97F4A7C15) + flat[whole + step]
        self.text, self.start = text[whole], start[whole]

    def table(self) -> pl.DataFrame:
        return pl.DataFrame({"hash": self.hashes, "text": self.text, "start": self.start})

    def tokens(self, text: int) -> Hashes:
        return self.flat[self.offsets[text] : self.offsets[text] + self.lengths[text]]


class Index:
    def __init__(self, items: Sequence[str], threshold: float) -> None:
        """`items` must differ from each other."""
        if not importlib.util.find_spec("datasketch"):
            raise InputError(
                '--corpus needs the `contamination` extra. In judgekit\'s folder, run `pip install ".[contamination]"`.'
            )
        from datasketch import MinHash, MinHashLSH

        self.threshold = threshold
        self._overlap = 2 * max(map(len, items))  # of a long document's pieces, so that no item is cut in two
        tokens = tokens_of(items)
        self._items = _Grams(tokens, SHINGLE)
        self._lengths = self._items.lengths
        pairs = self._items.table()
        self._shingles = _informative(pairs, self._lengths)
        grams = _informative(_Grams(tokens, GRAM).table(), self._lengths)
        self._grams = grams.unique(["hash", "text"], keep="first", maintain_order=True)
        self._findable = {item: _covered(starts) for item, starts in self._grams.group_by("text").agg("start").rows()}
        stock = pairs.join(self._shingles, on="hash", how="anti")
        common = {item: _covered(starts, SHINGLE) for item, starts in stock.group_by("text").agg("start").rows()}
        # In a set made from a template, these are the names and numbers that were filled in.
        self._distinctive = {item: places - common.get(item, set()) for item, places in self._findable.items()}
        # Fewer tokens in a row than this are a common phrase, and a character says less than a word.
        are_unspaced = pl.Series(items).str.contains(f"[{_UNSPACED}]{{3}}")
        self._floors = [13 if is_unspaced else 8 for is_unspaced in are_unspaced]
        self._sets = {item: set(hashes) for item, hashes in self._shingles.group_by("text").agg("hash").rows()}
        self._stock = stock["hash"].unique().implode()
        self._blank = MinHash(_PERMUTATIONS, hashfunc=lambda value: value >> 32)
        # Candidates are checked exactly, so the index is set to miss few.
        self._sketches = MinHashLSH(0.7 * threshold, _PERMUTATIONS, weights=(0.2, 0.8))
        for item, shingles in self._sets.items():
            self._sketches.insert(item, self._sketch(shingles))
        self.unsearchable = [item for item in range(len(items)) if item not in self._findable]

    def search(self, documents: Sequence[str]) -> list[Found]:
        found: dict[tuple[int, int], Found] = {}
        for start in range(0, max(map(len, documents)), _PIECE_CHARACTERS):  # memory follows the piece, not the book
            tokens = tokens_of([text[start : start + _PIECE_CHARACTERS + self._overlap] for text in documents])
            # MinHash compares whole documents, and one that needs a second piece is far longer than any item.
            matches = list(self._by_minhash(tokens)) if start == 0 else []
            matches += self._by_ngrams(tokens)
            for match in matches:
                found[match.document, match.item] = match
        return sorted(found.values())

    def _by_ngrams(self, tokens: pl.Series) -> Iterator[Found]:
        grams = _Grams(tokens, GRAM)
        hits = (
            grams.table()
            .join(self._grams, on="hash", how="semi", maintain_order="left")
            .filter(pl.int_range(pl.len()).over("hash", "text") < _MOST_REPEATS)  # a table of zeros hits endlessly
            .join(self._grams, on="hash", suffix="_in_item")
        )
        grouped = hits.group_by("text", "text_in_item").agg(
            "start_in_item", shift=pl.col("start") - pl.col("start_in_item")
        )
        for document, item, starts, shifts in grouped.iter_rows():
            share, length = self._share(item, starts, shifts), int(self._lengths[item])
            if not share and length in _SHORT_LENGTHS and len(self._distinctive[item]) >= _FEWEST_DISTINCTIVE:
                wanted, text = self._items.tokens(item), grams.tokens(document)
                if any(_one_edit_apart(wanted, text, shift) for shift in set(shifts)):
                    share = 1 - 1 / length
            if share >= self.threshold:
                yield Found(document, item, "ngram", share)

    def _share(self, item: int, starts: list[int], shifts: list[int]) -> float:
        """How much of an item these runs hold, or 0 where that is too little to go by."""
        findable, distinctive = len(self._findable[item]), self._distinctive[item]
        needed: float = findable
        if len(distinctive) > 1:
            needed = max(self.threshold * findable, min(findable, self._floors[item]))
        if GRAM * len(starts) < needed:
            return 0

        # The pieces of one copy lie together. Scattered ones are only common phrases.
        reach = int(self._lengths[item]) // 2 + GRAM
        nearby = defaultdict(list)
        for start, shift in zip(starts, shifts, strict=True):
            nearby[shift // reach].append(start)
            nearby[shift // reach + 1].append(start)
        covered = max(map(_covered, nearby.values()), key=len)

        distinctive_needed: float = len(distinctive)
        if len(distinctive) >= _FEWEST_DISTINCTIVE:
            distinctive_needed *= self.threshold
        if len(covered) < needed or len(covered & distinctive) < distinctive_needed:
            return 0
        return len(covered) / findable

    def _by_minhash(self, tokens: pl.Series) -> Iterator[Found]:
        shingles = _Grams(tokens, SHINGLE).table().filter(~pl.col("hash").is_in(self._stock))
        # No document can be that like an item unless that share of its shingles is in the test set.
        is_known = pl.col("hash").unique().is_in(self._shingles["hash"].implode()).mean() >= self.threshold
        candidates = shingles.group_by("text").agg("hash", known=is_known).filter("known")
        for document, hashes in candidates.select("text", "hash").iter_rows():
            shingled = set(hashes)
            for item in self._sketches.query(self._sketch(shingled)):
                shared = len(shingled & self._sets[item])
                jaccard = shared / len(shingled | self._sets[item])
                if shared >= FEWEST_TOKENS and jaccard >= self.threshold:
                    yield Found(document, item, "minhash", jaccard)

    def _sketch(self, shingles: set[int]) -> Any:
        sketch = self._blank.copy()
        sketch.update_batch(shingles)
        return sketch


def _informative(grams: pl.DataFrame, lengths: Places) -> pl.DataFrame:
    """Without items too short to tell from chance, and the stock wording that many items share."""
    is_stock = pl.col("text").n_unique().over("hash") > max(5, len(lengths) // 50)
    return grams.filter(~is_stock, pl.Series(lengths[grams["text"].to_numpy()] >= FEWEST_TOKENS))


def _covered(starts: list[int], size: int = GRAM) -> set[int]:
    return {start + step for start in set(starts) for step in range(size)}


def _one_edit_apart(item: Hashes, document: Hashes, shift: int) -> bool:
    """One changed word breaks most of a short item's runs. `shift` is about where the item would start."""
    start = max(shift - 1, 0)
    blocks = SequenceMatcher(None, item.tolist(), document[start : shift + len(item) + 1].tolist())
    return sum(block.size for block in blocks.get_matching_blocks()) >= len(item) - 1
