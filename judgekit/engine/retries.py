"""The one retry policy, for errors that pass."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_random_exponential

from judgekit.providers.base import Transient

T = TypeVar("T")

TRIES = 8
TRIES_BEFORE_FIRST_CONTACT = 3
LONGEST_WAIT = 120.0
_backoff = wait_random_exponential(multiplier=0.5, min=0.1, max=30)


def _error(state: RetryCallState) -> Transient:
    assert state.outcome is not None
    error = state.outcome.exception()
    assert isinstance(error, Transient)
    return error


def _wait(state: RetryCallState) -> float:
    return max(_error(state).retry_after or 0, _backoff(state))


async def patiently(
    call: Callable[[], Awaitable[T]],
    reached: Callable[[], bool],
    sleep: Callable[[float], Awaitable[None]],
    tries: int = TRIES,
) -> T:
    """`reached` says whether the server has ever answered: a mistyped address should fail in a moment."""
    try:
        return await call()  # most calls work, and setting up the policy costs a tenth of one
    except Transient as error:
        first_error: Transient | None = error

    async def attempt() -> T:
        nonlocal first_error
        if first_error is not None:  # replayed, so that the policy counts that try and waits after it
            replayed, first_error = first_error, None
            raise replayed
        return await call()

    def stop(state: RetryCallState) -> bool:
        error = _error(state)
        max_tries = TRIES_BEFORE_FIRST_CONTACT if error.unreachable and not reached() else tries
        return state.attempt_number >= max_tries or (error.retry_after or 0) > LONGEST_WAIT

    policy = AsyncRetrying(retry=retry_if_exception_type(Transient), stop=stop, wait=_wait, sleep=sleep, reraise=True)
    return await policy(attempt)
