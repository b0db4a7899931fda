"""The one retry policy, for errors that pass."""

from collections.abc import Awaitable, Callable

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_random_exponential

from judgekit.providers.base import Transient

TRIES = 8
TRIES_BEFORE_FIRST_CONTACT = 3
LONGEST_WAIT = 120.0
_backoff = wait_random_exponential(multiplier=0.5, min=0.1, max=30)


def _error(state: RetryCallState) -> Transient:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, Transient)
    return error


def _wait(state: RetryCallState) -> float:
    return max(_error(state).retry_after or 0, _backoff(state))


def policy(reached: Callable[[], bool], sleep: Callable[[float], Awaitable[None]], tries: int = TRIES) -> AsyncRetrying:
    """`reached` says whether the server has ever answered: a mistyped address should fail in a moment."""

    def stop(state: RetryCallState) -> bool:
        error = _error(state)
        most = TRIES_BEFORE_FIRST_CONTACT if error.unreachable and not reached() else tries
        return state.attempt_number >= most or (error.retry_after or 0) > LONGEST_WAIT

    return AsyncRetrying(retry=retry_if_exception_type(Transient), stop=stop, wait=_wait, sleep=sleep, reraise=True)
