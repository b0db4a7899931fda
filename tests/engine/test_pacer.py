"""Finding a server's limit, in simulated time."""

import asyncio
import heapq
import random
from collections import Counter
from types import SimpleNamespace

import pytest

from judgekit.engine import pacer
from judgekit.records.calls import Tokens


@pytest.fixture
def clock(monkeypatch):
    """Time passes only while the pacer sleeps, and `due` holds what happens meanwhile."""
    clock = SimpleNamespace(now=1000.0, due=[])

    async def sleep(seconds):
        end = clock.now + seconds + 0.0005
        while clock.due and clock.due[0][0] <= end:
            clock.now, _, happen = heapq.heappop(clock.due)
            happen()
        clock.now = end

    monkeypatch.setattr(pacer, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(pacer, "asyncio", SimpleNamespace(sleep=sleep, Lock=asyncio.Lock))
    return clock


def drive(clock, admits, calls, delay=0.05, wait=lambda now: 1):
    """The calls admitted each second, and the share of requests refused. The client can send 1,000 a second."""

    async def run():
        paced, start, admitted, sent = pacer.Pacer(None, None, asyncio.Event()), clock.now, 0, 0
        while admitted < calls:
            turn, sent = await paced.turn(0), sent + 1
            if admits(turn.at):
                admitted += 1
            else:
                heapq.heappush(
                    clock.due, (turn.at + delay, sent, lambda turn=turn: paced.refused(turn, wait(clock.now)))
                )
            await pacer.asyncio.sleep(0.0005)
        return calls / (clock.now - start), 1 - calls / sent

    return asyncio.run(run())


def bucket(rate, seconds=1):
    state = SimpleNamespace(tokens=float("inf"), at=0)

    def admits(now):
        state.tokens, state.at = min(max(rate(now) * seconds, 1), state.tokens + (now - state.at) * rate(now)), now
        state.tokens -= (admitted := state.tokens >= 1)
        return admitted

    return admits


@pytest.mark.parametrize("limit", [2, 10, 50, 300])
@pytest.mark.parametrize(("seconds", "delay"), [(1, 0.01), (1, 0.1), (10, 0.05)])
def test_it_reaches_nine_tenths_of_a_limit_with_few_refusals(clock, limit, seconds, delay):
    rate, refused = drive(clock, bucket(lambda _: limit, seconds), max(60 * limit, 2000), delay)
    assert rate > 0.9 * limit
    assert refused < 0.1


def test_a_limit_counted_by_the_minute_is_waited_out(clock):
    used = Counter()

    def admits(now):
        used[now // 60] += 1
        return used[now // 60] <= 600

    rate, refused = drive(clock, admits, 6000, wait=lambda now: 60 - now % 60)
    assert rate > 9
    assert refused < 0.1


@pytest.mark.parametrize(("before", "after"), [(100, 20), (20, 100)])
def test_it_follows_a_limit_that_moves(clock, before, after):
    rate, refused = drive(clock, bucket(lambda now: before if now < 1020 else after), 20 * before + 200 * after)
    assert rate > 0.85 * (20 * before + 200 * after) / 220
    assert refused < 0.1


@pytest.mark.parametrize("share", [0.025, 0.1, 0.2, 0.4])
@pytest.mark.parametrize("seed", range(5))
def test_refusals_that_are_not_about_our_rate_do_not_choke_the_run(clock, share, seed):
    chance = random.Random(seed)
    assert drive(clock, lambda _: chance.random() > share, 10_000)[0] > 50


@pytest.mark.parametrize(("limits", "seconds"), [((600, None), 10), ((None, 120_000), 50), ((60, 120_000), 100)])
def test_given_limits_are_kept(clock, limits, seconds):
    async def run():
        paced = pacer.Pacer(*limits, asyncio.Event())
        for _ in range(101):
            last = await paced.turn(300)
            paced.answered(300, Tokens(900, 100))  # the reply shows that the guess was low
        return last.at - 1000

    assert seconds - 0.05 <= asyncio.run(run()) <= 1.02 * seconds
