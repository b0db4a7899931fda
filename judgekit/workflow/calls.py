"""Opens the engine for a command, with its progress bars and any batch files."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from judgekit.engine.engine import Engine
from judgekit.engine.planning import BatchFiles
from judgekit.errors import InputError
from judgekit.formats import files, json_rows
from judgekit.formats.writing import format_of
from judgekit.records.call_options import CallOptions
from judgekit.records.calls import CallsNeeded
from judgekit.reporting.progress import progress_bars
from judgekit.results.base import Result
from judgekit.runs.commit import only_writer

R = TypeVar("R", bound=Result)


@asynccontextmanager
async def open_engine(options: CallOptions, store: Path | None) -> AsyncIterator[Engine]:
    """`store` is where replies are kept unless the options name a cache. With neither, they stay in memory."""
    with progress_bars() as watcher, _batch_files(options) as batch_files:
        async with Engine(options, options.cache or store, watcher, batch_files) as engine:
            yield engine
    if options.only_plans:
        engine.stopped = engine.stopped or "no call was made."


@asynccontextmanager
async def writing_to(out: Path | None, options: CallOptions, *, is_folder: bool) -> AsyncIterator[None]:
    """Refuses a second writer of `out` before it pays for anything. A run that only plans writes nothing there."""
    if out is None or options.only_plans:
        yield
        return
    with only_writer(out, out / ".lock" if is_folder else out.with_name(f".{out.name}.lock")):
        await asyncio.sleep(0)  # tasks that started together meet the lock, even if this one never has to wait
        yield


def check_output(out: Path | None, source: Any) -> None:
    """For a command that writes one file."""
    if out is None:
        return
    format_of(out)
    if isinstance(source, Path) and source.resolve() == out.resolve():
        raise InputError(f"{out} is the file of prompts; choose another --out.")


def store_beside(out: Path | None) -> Path | None:
    return out.with_name(f"{out.name}.sqlite") if out else None


@contextmanager
def _batch_files(options: CallOptions) -> Iterator[BatchFiles]:
    ends = BatchFiles()
    if source := options.import_results:
        unit, lines = json_rows.read_json(source)
        ends.results = ((f"{source}, {unit} {number}", line) for number, line in lines)
    if (target := options.export_requests) is None:
        yield ends
        return
    if target.exists() and target.stat().st_size and '"method": "POST"' not in next(files.read_lines(target))[:200]:
        raise InputError(f"{target} exists and is not a file of requests; name another with --export-requests.")
    with files.replacing(target) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        ends.write = lambda line: print(json.dumps(line), file=file)
        yield ends


def planned(result: R, options: CallOptions, plan: list[CallsNeeded], warnings: list[str]) -> R:
    """The result of a run that only plans. It decides no gate, and has written nothing but any file of requests."""
    out = options.export_requests and str(options.export_requests)
    return result.model_copy(
        update={"needed": plan, "gate": None, "incomplete": None, "usage": [], "out": out, "warnings": warnings}
    )
