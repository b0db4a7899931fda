"""Collects garbage less often while many calls are in flight.

Each call holds thousands of objects for as long as it waits. At Python's default threshold they set off one full
collection after another, which costs a sixth of a call's CPU time and frees nothing.
"""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_THRESHOLD = 50_000
_lock = threading.Lock()
_before: list[tuple[int, int, int]] = []
"""The thresholds that each user found. The first is the program's own."""


@contextmanager
def fewer_collections() -> Iterator[None]:
    with _lock:
        _before.append(gc.get_threshold())
        if 0 < _before[-1][0] < _THRESHOLD:  # zero means that the program has turned collection off
            gc.set_threshold(_THRESHOLD)
    try:
        yield
    finally:
        with _lock:
            thresholds = _before.pop()
            if not _before:
                gc.set_threshold(*thresholds)
