"""Runs a coroutine to its end from ordinary code. Ctrl-C and SIGTERM let it save what is in flight."""

import asyncio
import signal
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

T = TypeVar("T")


class Terminated(SystemExit):
    """SIGTERM, which is how CI cancels a job. Uncaught, it exits quietly with the shell's code for that."""

    def __init__(self) -> None:
        super().__init__(128 + signal.SIGTERM)


def block_on(work: Coroutine[Any, Any, T]) -> T:
    """It also works where a loop is already running, as in Jupyter."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _in_thread(work)
    is_main_thread = threading.current_thread() is threading.main_thread()
    if is_main_thread and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:  # a program's own handler stands
        return _minding_sigterm(work)
    return asyncio.run(work)


def _minding_sigterm(work: Coroutine[Any, Any, T]) -> T:
    """As asyncio treats Ctrl-C: the first signal cancels the work, and a second ends it at once."""
    is_terminated = False

    async def guarded() -> T:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()

        def terminate(*_: object) -> None:
            nonlocal is_terminated
            if is_terminated or task is None or task.done():
                raise Terminated
            is_terminated = True
            loop.call_soon_threadsafe(task.cancel)

        signal.signal(signal.SIGTERM, terminate)
        return await work

    try:
        result = asyncio.run(guarded())
    except asyncio.CancelledError:
        if not is_terminated:
            raise
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if is_terminated:
        raise Terminated
    return result


def _in_thread(work: Coroutine[Any, Any, T]) -> T:
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(loop.run_until_complete, task)
        try:
            while not running.done():  # a wait without a limit doesn't see Ctrl-C once polars is imported
                wait([running], 0.1)
            return running.result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(task.cancel)
            raise
        finally:
            wait([running])
            loop.close()
