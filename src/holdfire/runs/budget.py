"""A cap on what one command spends, which stops every paid model at the same case."""

import asyncio
from dataclasses import dataclass


@dataclass(eq=False, slots=True)
class Account:
    """One model's progress, in trials. Those kept from an earlier command count as finished."""

    total: int
    started: int
    finished: int
    estimate: float
    """What a trial is taken to cost when the provider does not say."""
    highest_cost: float | None = None
    has_result: bool = False

    @property
    def in_flight(self) -> int:
        return self.started - self.finished

    def cost_to_reach(self, position: int) -> float:
        trials = max(self.started, min(position, self.total)) - self.finished
        return trials * (self.estimate if self.highest_cost is None else self.highest_cost)


class Budget:
    """A model may start its nth trial only while the cap would cover every model's nth.

    A fast model may get ahead of a slow one, but cannot spend the slow one's share. An episode
    may run on for far longer than any before it, so each request is checked as well.
    """

    def __init__(self, cap: float) -> None:
        self.cap = cap
        self._settled = 0.0
        """What the finished trials cost."""
        self._billed = 0.0
        """What the requests cost, also those of trials that failed or are still going on."""
        self._reserved = 0.0
        self.exhausted = False
        self._accounts: list[Account] = []
        self._changed = asyncio.Event()

    @property
    def spent(self) -> float:
        return max(self._settled, self._billed)

    @property
    def why_stopped(self) -> str:
        return f"stopped by --max-cost {self.cap:g}, having spent ${self.spent:.4f}"

    def open(self, *, kept: int, to_ask: int, guess: float) -> Account:
        account = Account(kept + to_ask, kept, kept, guess, has_result=not to_ask)
        self._accounts.append(account)
        return account

    async def admit(self, account: Account) -> bool:
        """Wait until a trial may start. False means that none will."""
        while not self.exhausted:
            if self._prices_known(account) and self._covers(account.started + 1):
                account.started += 1
                return True
            if self._nothing_can_change(account):
                self.exhausted = True
                self._changed.set()
            else:
                self._changed.clear()
                await self._changed.wait()
        return False

    def settle(self, account: Account, cost: float | None, *, answered: bool) -> None:
        account.finished += 1
        account.has_result = True
        if answered:
            cost = account.estimate if cost is None else cost
            # A blocked prompt is free, and says nothing of what a paid model's answer costs.
            if cost or not account.estimate:
                account.highest_cost = max(account.highest_cost or 0, cost)
        self._settled += cost or 0
        self._changed.set()

    def reserve(self, guess: float) -> bool:
        """Whether one more request may be sent. If so, `charge` must follow."""
        owed = round(self._billed + self._reserved, 12)
        if owed and owed >= self.cap:
            self.exhausted = True
            self._changed.set()
            return False
        self._reserved += guess
        return True

    def charge(self, cost: float, reserved: float) -> None:
        self._billed += cost
        self._reserved -= reserved

    def close(self, account: Account) -> None:
        """The model has finished or stopped, so nothing more is set aside for it."""
        self._accounts.remove(account)
        self._changed.set()

    def _prices_known(self, account: Account) -> bool:
        """Reasoning can cost many times the estimate, so each model is first asked one case."""
        if account.highest_cost is None:
            return not account.in_flight
        return all(each.has_result for each in self._accounts)

    def _covers(self, position: int) -> bool:
        owed = sum(each.cost_to_reach(position) for each in self._accounts)
        return round(self._settled + owed, 12) <= self.cap

    def _nothing_can_change(self, account: Account) -> bool:
        def may_go(other: Account) -> bool:
            wants = other.started < other.total
            return wants and self._prices_known(other) and self._covers(other.started + 1)

        others = [each for each in self._accounts if each is not account]
        return not account.in_flight and not any(o.in_flight or may_go(o) for o in others)
