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
                    again = "Run again to spend as much again, raise" if self.spent else "Raise"
                    raise BudgetSpent(
                        f"${max(self.dollars - self.spent, 0):.3g} of the budget is left, and the next call could cost "
                        f"${most:.3g}. {again} --budget or lower --max-tokens."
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
