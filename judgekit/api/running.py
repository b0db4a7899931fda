"""What the commands that call models share: an engine, a blocking twin, and how a run ends."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import asynccontextmanager, contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from judgekit.engine.engine import Engine
from judgekit.engine.planning import BatchFiles
from judgekit.errors import IncompleteError, InputError, some
from judgekit.formats import files, json_rows
from judgekit.gates.checks import decide, unsettled
from judgekit.jobs.gating import Checking
from judgekit.records.base import Record
from judgekit.records.call_options import CallOptions
from judgekit.records.calls import CallsNeeded
from judgekit.records.votes import Counts
from judgekit.reporting import terminal
from judgekit.reporting.ci import as_junit, as_markdown
from judgekit.reporting.gate import describe_outlook
from judgekit.reporting.progress import progress_bars
from judgekit.results.base import Result
from judgekit.results.gate import Outlook

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R", bound=Result)


@asynccontextmanager
async def open_engine(job: CallOptions, folder: Path) -> AsyncIterator[Engine]:
    with progress_bars() as watcher, _batch_files(job) as batch_files:
        async with Engine(job, job.cache or folder, watcher, batch_files) as engine:
            yield engine
    if job.only_plans:
        engine.stopped = engine.stopped or "no call was made."


@contextmanager
def _batch_files(job: CallOptions) -> Iterator[BatchFiles]:
    ends = BatchFiles()
    if source := job.import_results:
        unit, lines = json_rows.read_json(source)
        ends.results = ((f"{source}, {unit} {number}", line) for number, line in lines)
    if (target := job.export_requests) is None:
        yield ends
        return
    if target.exists() and target.stat().st_size and '"method": "POST"' not in next(files.read_lines(target))[:200]:
        raise InputError(f"{target} exists and is not a file of requests; name another with --export-requests.")
    with files.replacing(target) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        ends.write = lambda line: print(json.dumps(line), file=file)
        yield ends


def planned(result: R, job: CallOptions, plan: list[CallsNeeded], warnings: list[str]) -> R:
    """The result of a run that only plans. It decides no gate, and has written nothing but any file of requests."""
    out = job.export_requests and str(job.export_requests)
    return result.model_copy(
        update={"needed": plan, "gate": None, "incomplete": None, "usage": [], "out": out, "warnings": warnings}
    )


def block_on(work: Coroutine[Any, Any, T]) -> T:
    """Run to the end, also where a loop is already running, as in Jupyter."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _in_thread(work)
    return asyncio.run(work)


def _in_thread(work: Coroutine[Any, Any, T]) -> T:
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(loop.run_until_complete, task)
        try:
            return running.result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(task.cancel)
            raise
        finally:
            wait([running])
            loop.close()


def blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    @wraps(function)
    def twin(*args: P.args, **options: P.kwargs) -> T:
        try:
            work = function(*args, **options)
        except TypeError as error:  # only the arguments are checked here; the body runs below
            raise TypeError(str(error).replace(function.__name__, twin.__name__)) from None
        return block_on(work)

    twin.__name__ = twin.__qualname__ = function.__name__.removesuffix("_async")
    return twin


def announce(outlook: Outlook | None) -> None:
    """Say what a gate can show before anything is spent on it."""
    if outlook:
        terminal.say(terminal.console(stderr=True), describe_outlook(outlook))


def too_many_failed(counts: Mapping[str, Counts], most: float) -> str | None:
    """Checked for each model, since failures that fall on one model bias its figure most."""
    over = [
        f"{name} ({own.failed:,} of {own.failed + own.scored:,})"
        for name, own in counts.items()
        if own.failed_share > most
    ]
    if not over:
        return None
    return f"more than {100 * most:g}% of judgments failed for {some(over)}."


def left_incomplete(result: R, reason: str | None) -> R:
    """Work that was left undone passes no gate, whatever the figures so far."""
    gate = result.gate
    if reason and gate and gate.passed:
        held = decide([*gate.checks, unsettled("the run", "completion", "it did not finish")])
        gate = held.model_copy(update={"outlook": gate.outlook})
    return result.model_copy(update={"incomplete": reason, "gate": gate})


def mind_failures(result: R, counts: Mapping[str, Counts], job: Checking) -> R:
    """For a command that judges nothing itself, too many failures stop a gate, and are otherwise a warning."""
    if not (failed := too_many_failed(counts, job.max_failed)):
        return result
    if result.gate:
        return left_incomplete(result, failed)
    return result.model_copy(update={"warnings": [failed[0].upper() + failed[1:], *result.warnings]})


def write_for_ci(result: Result, job: Record) -> None:
    if isinstance(job, Checking):
        for path, render in ((job.junit, as_junit), (job.markdown, as_markdown)):
            if path:
                files.write_text(path, render(result))


def finished(result: R, job: Record) -> R:
    """Raises if the run is incomplete, so that a script can't take part for whole."""
    write_for_ci(result, job)
    if result.incomplete:
        raise IncompleteError(result.incomplete, result)
    return result
