"""A hard cap on what one run spends. Each call holds the most that it could cost until its real cost is known."""

import asyncio

from judgekit.errors import JudgekitError


class BudgetSpent(JudgekitError):
    pass


class Budget:
    def __init__(self, dollars: float) -> None:
        self.dollars, self.spent = dollars, 0.0
        self._held, self._holders = 0.0, 0
        self._queue, self._settled = asyncio.Lock(), asyncio.Event()

    async def hold(self, most: float) -> None:
        """Waits while calls in flight may yet leave room, and raises once they can't."""
        async with self._queue:
            while self.spent + self._held + most > self.dollars:
                if not self._holders:
                    raise BudgetSpent(
                        f"the budget of ${self.dollars:.4g} is used up: ${self.spent:.4g} is spent, and the next call "
                        f"could cost ${most:.2g}. Run again to spend as much again, or raise --budget."
                    )
                self._settled.clear()
                await self._settled.wait()
            self._held += most
            self._holders += 1

    def settle(self, held: float, cost: float) -> None:
        self._holders -= 1
        self._held = self._held - held if self._holders else 0.0
        self.spent += cost
        self._settled.set()
