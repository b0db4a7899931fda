"""Inspect's .eval files: a zip of JSON documents, compressed with Zstandard."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from judgekit.errors import InputError, shorten
from judgekit.formats import files, json_rows

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile


def read(path: Path) -> Iterator[dict[str, Any]]:
    """A log in the JSON layout for each sample, so that only one is in memory."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > files.most_unpacked(path):
                raise files.too_large(path)
            names = list(dict.fromkeys(archive.namelist()))
            header = "header.json" if "header.json" in names else "_journal/start.json"
            about = json_rows.parse(archive.read(header).decode())["eval"]
            for name in names:
                if name.startswith("samples/") and name.endswith(".json"):
                    yield {"eval": about, "samples": [json_rows.parse(archive.read(name).decode())]}
    except (zipfile.BadZipFile, ZstdError, KeyError, TypeError, ValueError, OSError, EOFError) as error:
        raise InputError(f"{path} is not an Inspect log that can be read: {shorten(str(error))}") from None
