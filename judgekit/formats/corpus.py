"""Streams a training corpus of any size, and writes the documents that are kept."""

import gzip
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from judgekit.errors import InputError, count, shorten, some
from judgekit.formats import files, json_rows

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".txt", ".parquet")
_CHUNK_CHARACTERS = 2**20


class Document(NamedTuple):
    where: str
    text: str
    line: str | None
    """As a line of JSON. None for plain text."""


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def corpus_files(sources: Sequence[Path], warnings: list[str]) -> list[Path]:
    found = []
    for source in sources:
        if not source.exists():
            raise InputError(f"{source} does not exist.")
        inside = sorted(source.rglob("*")) if source.is_dir() else [source]
        visible = [path for path in inside if path.is_file() and path.name[0] != "."]
        usable = [path for path in visible if _suffix(path) in _SUFFIXES]
        if not usable:
            raise InputError(f"{source}: a corpus is JSON Lines, plain text (.txt) or Parquet, or a folder of them.")
        if unread := [path.name for path in visible if _suffix(path) not in _SUFFIXES]:
            warnings.append(
                f"{count(len(unread), 'file')} in {source} went unsearched, not being JSON Lines, .txt or Parquet, "
                f"plain or gzipped: {some(unread)}."
            )
        found += usable
    return list({path.resolve(): path for path in found}.values())


def chunks(paths: Sequence[Path]) -> Iterator[list[Document]]:
    chunk, size = [], 0
    for path in paths:
        for document in _documents(path):
            chunk.append(document)
            size += len(document.line or document.text) + 100
            if size >= _CHUNK_CHARACTERS:
                yield chunk
                chunk, size = [], 0
    if chunk:
        yield chunk


def _documents(path: Path) -> Iterator[Document]:
    if _suffix(path) == ".parquet":
        yield from _parquet_documents(path)
        return
    is_text = _suffix(path) == ".txt"
    for number, line in enumerate(files.read_lines(path, any_size=True), 1):
        where = f"{path}, line {number}"
        line = line.rstrip("\r\n").lstrip("\ufeff")
        if is_text:
            yield Document(where, line, None)
        elif line.strip():
            yield Document(where, _texts_in(_parse_record(line, where)), line)


def _parquet_documents(path: Path) -> Iterator[Document]:
    try:
        batches = pl.scan_parquet(path, glob=False).collect_batches(chunk_size=2000)
        rows = (row for batch in batches for row in batch.iter_rows(named=True))
        for number, row in enumerate(rows, 1):
            yield Document(f"{path}, row {number}", _texts_in(row), json.dumps(row, ensure_ascii=False, default=str))
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"{path} is not a Parquet file that can be read: {shorten(str(error))}") from None


def _parse_record(line: str, where: str) -> dict[str, Any] | str:
    advice = "Each line of a corpus must hold one whole record."
    try:
        record = json_rows.parse(line)
    except ValueError as error:
        raise InputError(f"{where}: {error}. {advice}") from None
    if not isinstance(record, dict | str):
        raise InputError(f"{where}: it is not a record. {advice}")
    return record


def _texts_in(value: Any) -> str:
    """A record's `text`, or else all the text in it, which covers chats and instruction pairs."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n".join(text for text in map(_texts_in, value) if text)
    if isinstance(value, dict):
        text = value.get("text")
        if isinstance(text, str) and text.strip():
            return text
        return _texts_in(list(value.values()))
    return ""


@contextmanager
def writing(path: Path, sources: Sequence[Path]) -> Iterator[Callable[[Document], object]]:
    is_text = {_suffix(source) for source in sources} == {".txt"}
    wanted = ".txt" if is_text else ".jsonl"
    if _suffix(path) != wanted:
        raise InputError(f"{path}: the cleaned corpus's name must end in {wanted}, or {wanted}.gz.")
    if path.resolve() in map(Path.resolve, sources):
        raise InputError(f"{path} is part of the corpus; write the cleaned one elsewhere.")

    def line(document: Document) -> str:
        if is_text:
            return document.text
        return document.line or json.dumps({"text": document.text}, ensure_ascii=False)

    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with files.replacing(path) as partial, opener(partial, "wt", encoding="utf-8", newline="\n") as file:
        yield lambda document: file.write(line(document) + "\n")
