"""Opens text files within the size limits, and writes files whole or not at all."""

import gzip
import io
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from judgekit.errors import InputError, StorageError

MOST_FILE_BYTES = 2 * 2**30
MOST_LINE_CHARACTERS = 32 * 2**20
MOST_EXPANSION = 500
"""Real text compresses about fivefold, so a file that unpacks this many times over is refused early."""
_ALWAYS_ALLOWED = 256 * 2**20


def most_unpacked(path: Path) -> int:
    """How large a file may be once unpacked. Raises if it is missing or already too large."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file in it.")
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    size = path.stat().st_size
    if size > MOST_FILE_BYTES:
        raise too_large(path)
    return min(MOST_FILE_BYTES, max(_ALWAYS_ALLOWED, size * MOST_EXPANSION))


def too_large(path: Path) -> InputError:
    return InputError(
        f"{path} is too large: the limit is 2 GiB, unpacked, and {MOST_EXPANSION} times its packed size. Split it."
    )


@contextmanager
def open_text(path: Path, *, any_size: bool = False) -> Iterator[IO[str]]:
    """UTF-8, UTF-16 or UTF-32 text, gzipped or not. Older encodings can't be told apart, so they are refused."""
    if not any_size:
        most_unpacked(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as binary:
            encoding = json.detect_encoding(binary.peek(4)[:4])
            yield io.TextIOWrapper(binary, encoding=encoding, newline="")
    except UnicodeError as error:
        near = b""
        if isinstance(error, UnicodeDecodeError):
            near = bytes(error.object[max(0, error.start - 30) : error.end + 10])
        raise InputError(
            f"{path} is not UTF-8 text, near {near.decode(errors='replace')!r}. Save it with the UTF-8 encoding "
            '(in Excel, "CSV UTF-8" or .xlsx).'
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} can't be read: {error}.") from None


def read_text(path: Path, most: int | None = None) -> str:
    limit = most or most_unpacked(path)
    with open_text(path) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise InputError(f"{path} is too large: the limit is {limit:,} characters.") if most else too_large(path)
    return text


def read_lines(path: Path, *, any_size: bool = False) -> Iterator[str]:
    """`any_size` is for a reader that keeps none of the lines."""
    with open_text(path, any_size=any_size) as file:
        if path.suffix.lower() == ".gz" and not any_size:
            limit = most_unpacked(path)
            with gzip.open(path) as packed:  # skipping ahead takes seconds, where counting short lines takes minutes
                if packed.seek(limit + 1) > limit:
                    raise too_large(path)
        for number, line in enumerate(iter(lambda: file.readline(MOST_LINE_CHARACTERS + 1), ""), 1):
            if len(line) > MOST_LINE_CHARACTERS:
                raise InputError(
                    f"{path}, line {number}: longer than the limit of {MOST_LINE_CHARACTERS:,} characters."
                )
            yield line


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of `path` once it is written, so a crash leaves no half file."""
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"{path} can't be written: {error.strerror or error}.") from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def write_jsonl(path: Path, rows: Iterable[dict[str, object]]) -> int:
    """Returns how many rows were written."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        written = 0
        for row in rows:
            file.write(json.dumps(row, ensure_ascii=False) + "\n")
            written += 1
        file.flush()
        os.fsync(file.fileno())
    return written
