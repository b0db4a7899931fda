"""Spaces a model's calls: by the limits that the user gave, and by the one that the server's refusals reveal."""

import asyncio
import math
import time
from collections import deque
from typing import NamedTuple

from judgekit.engine.retries import LONGEST_WAIT
from judgekit.records.calls import Request, Tokens

_FIRST_GAP = 0.01
"""Seconds between the first calls. It shrinks to nothing, but a low limit shows before a whole burst is out."""
_TOLERATED = 0.04
"""The share of refusals that staying at a limit may cost."""
_CREEP = 0.005
"""The first step up after a cut."""
_MARKS = 5
"""Refusals to estimate a limit from."""
_TIMER_SLACK = 0.02


class Turn(NamedTuple):
    number: int
    at: float


class LimitFinder:
    """Estimates a server's limit, in calls a second, from the calls that it admitted between refusals.

    The rate then creeps up, faster and faster, until refusals return. Those that go on at a rate which was just
    admitted are not about our rate, so that cut is undone.
    """

    def __init__(self, now: float) -> None:
        self.rate = math.inf
        self._start = self._cut = self._step = self._latest = Turn(0, now)
        self._marks: deque[Turn] = deque(maxlen=_MARKS)
        self._refusals, self._growth, self._last_clear = 0, _CREEP, 0.0
        self._undone = 0
        """Cuts undone in a row."""
        self._before_cut: tuple[float, float, Turn] | None = None

    def sent(self, now: float) -> Turn:
        turn = self._latest = Turn(self._latest.number + 1, now)
        calls, seconds = turn.number - self._step.number, now - self._step.at
        if seconds >= (1 if calls >= 20 else 30):
            if not self._marks or self._marks[-1] < self._step:
                self._last_clear = min(self.rate, calls / seconds)
            if self._before_cut:  # the cut has held
                self._undone = 0
            if self._undone or calls / seconds > 0.5 * self.rate:  # otherwise something else holds us back
                self.rate, self._growth = self.rate * (1 + self._growth), min(2 * self._growth, 1)
            self._step, self._before_cut = turn, None
        return turn

    def refused(self, turn: Turn) -> bool:
        """True when the server has just refused several calls in a row."""
        self._refusals += 1
        if turn <= self._cut:
            return False  # it says nothing of the present rate
        self._marks.append(turn)
        if self._before_cut and len(self._marks) == 2:
            (self.rate, self._growth, self._step), self._before_cut = self._before_cut, None
            self._undone += 1
            if self._undone > 1:  # estimates from calls made during a cut would make each cut deeper than the last
                self._cut = self._latest
                self._marks.clear()
                return False
        first, last = min(self._marks), max(self._marks)
        calls, seconds = last.number - first.number, max(last.at - first.at, 1e-3)
        if len(self._marks) == _MARKS and _TOLERATED * calls < _MARKS - 1:
            self._slow_down(calls - (_MARKS - 1), seconds)
            return calls == _MARKS - 1
        return False

    def _slow_down(self, admitted: int, seconds: float) -> None:
        now = self._latest
        self._before_cut = (self.rate, self._growth, self._step) if admitted or self._undone else None
        rate, growth = max(admitted - 1, 0.5) / seconds, _CREEP
        if admitted < 8:  # too few to go by, so return to the last rate that worked, or else climb quickly
            rate, growth = (0.97 * self._last_clear, _CREEP) if self._last_clear > rate else (rate, 0.1)
        if not admitted:  # a limit counted by the minute refuses everything until the minute is over
            rate = max(rate, (now.number - self._refusals) / max(now.at - self._start.at, 60), 0.1)
        self.rate, self._growth, self._last_clear = 0.98 * min(rate, self.rate), growth, 0.0
        self._cut = self._step = now
        self._marks.clear()


class Pacer:
    def __init__(self, rpm: float | None, tpm: float | None, stopping: asyncio.Event) -> None:
        self._call_gap, self._token_gap = (60 / limit if limit else 0.0 for limit in (rpm, tpm))
        self._stopping, self._queue = stopping, asyncio.Lock()
        self._finder = LimitFinder(time.monotonic())
        self._opening_gap = _FIRST_GAP
        self._next_call = self._next_token = 0.0
        self._written = self._replies = 0

    def expected_tokens(self, request: Request, max_tokens: int) -> int:
        if not self._token_gap:
            return 0
        return request.size // 3 + (self._written // self._replies if self._replies else min(max_tokens, 500))

    async def turn(self, tokens: int) -> Turn:
        """Wait until a call may start."""
        async with self._queue:
            while (delay := max(self._next_call, self._next_token) - (now := time.monotonic())) > 0:
                if self._stopping.is_set():
                    break
                await asyncio.sleep(min(delay, 0.25))  # a reply may hand back tokens meanwhile
        turn = self._finder.sent(now)
        self._opening_gap *= 0.96
        gap = max(self._call_gap, 1 / self._finder.rate, self._opening_gap)
        # Timers fire late, which at short gaps would add up to a lower rate.
        self._next_call = max(self._next_call, now - _TIMER_SLACK * (gap < 5 * _TIMER_SLACK)) + gap
        self._next_token = max(self._next_token, now - _TIMER_SLACK) + tokens * self._token_gap
        return turn

    def answered(self, expected: int, used: Tokens | None) -> None:
        if used and self._token_gap:
            self._written, self._replies = self._written + used.output, self._replies + 1
            self._next_token += (used.input + used.output - expected) * self._token_gap

    def refused(self, turn: Turn, retry_after: float | None) -> None:
        before, is_shut = self._finder.rate, self._finder.refused(turn)
        if is_shut or self._finder.rate < before:
            pause = max(1 / self._finder.rate, min(retry_after or 0, LONGEST_WAIT) * is_shut)
            self._next_call = max(self._next_call, time.monotonic() + pause)
