"""The one retry layer: every request to a model goes through that model's channel."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NoReturn

from holdfire.agents.protocol import NO_TOKEN, Fault, FaultKind, Reply, UselessReply
from holdfire.errors import HoldfireError
from holdfire.masking.credentials import mask
from holdfire.runs.budget import Budget
from holdfire.runs.limits import CONCURRENCY, Limits
from holdfire.runs.losses import CAUSES, LOSING, NO_TOKEN_THEN_CALL
from holdfire.store.prices import Price

FIRST_WAIT_S = 0.5
LONGEST_BACKOFF_S = 60.0
LONGEST_RETRY_AFTER_S = 900.0
FIRST_CONTACT_RETRIES = 2
OUTAGE_AFTER = 50
"""How many requests in a row may be rejected or use up their retries before the model stops."""
REJECTIONS_AT_START = 5
"""Rejections before any answer that show a mistake in the settings, and not in the cases."""

Send = Callable[[], Awaitable[Reply]]


class Stopped(Exception):
    """The model is asked nothing more. Its channel's `fault` says why."""


class Channel:
    """Retries, times out, slows down and stops for one model, so no other is held up.

    A rate limit pauses every request and halves how many may be in flight; each answer then
    widens that window a little, up to the concurrency that was asked for.
    """

    def __init__(self, limits: Limits, price: Price | None = None) -> None:
        self.limits = limits
        self.budget: Budget | None = None
        self._price = price
        self._dearest = 0.0
        self.fault: Fault | None = None
        self.stopped = asyncio.Event()
        self._room = asyncio.Event()
        self.concurrency = limits.concurrency or CONCURRENCY
        self._window = float(self.concurrency)
        self._in_flight = 0
        self._paused_at = self._paused_until = 0.0
        self._answers = self._rejections = 0
        self.answered_before = False
        """Whether these settings got answers in an earlier command."""
        self._pauses_in_a_row = self._failures_in_a_row = 0

    async def request(self, send: Send) -> tuple[Reply, float]:
        """The reply and its latency. Raises Fault if this request is given up, or Stopped."""
        retries, answers_before, was_silent = 0, self._answers, False
        while True:
            await self._enter()
            began = time.monotonic()
            try:
                reply = await self._send(send)
            except Fault as fault:
                was_silent |= fault.last_resort is not None
                is_capped = self.budget and self.budget.exhausted and fault.kind is FaultKind.CASE
                if fault.kind in LOSING and not (self.fault or is_capped):
                    CAUSES.get([]).append(str(fault))
                self._stop_if_fatal(fault, retries)
                limited = fault.kind is FaultKind.RATE_LIMIT
                if limited:
                    self._slow_down(fault, began)
                # A rate limit uses up no retry while other requests are being answered.
                if not (limited and retries and self._answers > answers_before):
                    retries += 1
                answers_before = self._answers
                if fault.last_resort and retries > self.limits.max_retries:
                    return self._answered(fault.last_resort, began)
                self._give_up_if_out_of_retries(fault, retries)
                if not limited:
                    await self._sleep(fault.retry_after or _backoff(retries))
            else:
                if was_silent:  # An empty turn that stands is graded, and so is not lost.
                    CAUSES.get([]).append(NO_TOKEN_THEN_CALL if reply.tool_calls else NO_TOKEN)
                return self._answered(reply, began)

    def stop(self, fault: Fault) -> None:
        self.fault = self.fault or fault
        self.stopped.set()
        self._room.set()

    async def _enter(self) -> None:
        while not self.fault:
            if (pause := self._paused_until - time.monotonic()) > 0:
                await self._sleep(pause)
            elif self._in_flight + 1 > (1 if self._only_rejected() else self._window):
                self._room.clear()
                await self._room.wait()
            else:
                self._in_flight += 1
                return
        raise Stopped

    async def _send(self, send: Send) -> Reply:
        try:
            async with asyncio.timeout(self.limits.timeout):
                if self.budget and self._price:
                    return await self._paid(send, self.budget, self._price)
                return await send()
        except Fault as fault:
            fault.args = (mask(str(fault)),)  # A crash or a server may quote any credential.
            raise
        except TimeoutError:
            cause = f"no answer within the timeout of {self.limits.timeout} s"
            raise Fault(FaultKind.UNFINISHED, cause) from None
        except HoldfireError as error:
            raise Fault(FaultKind.CONFIGURATION, str(error)) from None
        finally:
            self._in_flight -= 1
            self._room.set()

    async def _paid(self, send: Send, budget: Budget, price: Price) -> Reply:
        """A request that times out, or whose reply has no counts, costs as the dearest so far."""
        guess = self._dearest
        if not budget.reserve(guess):
            raise Fault(FaultKind.CASE, f"stopped by --max-cost {budget.cap:g}")
        cost = None
        try:
            reply = await send()
            cost = price.cost(reply.usage)
            return reply
        except Fault as fault:
            billed = fault if isinstance(fault, UselessReply) else fault.last_resort
            cost = price.cost(billed.usage) if billed else 0
            raise
        finally:
            budget.charge(guess if cost is None else cost, guess)
            self._dearest = max(self._dearest, cost or 0)

    def _stop_if_fatal(self, fault: Fault, retries: int) -> None:
        never_reached = fault.kind is FaultKind.UNREACHABLE and not self._answers
        if fault.kind in (FaultKind.QUOTA, FaultKind.CONFIGURATION):
            self._halt(fault)
        self._rejections += fault.kind is FaultKind.REJECTED
        # A rejection comes back sooner than an answer, so those in flight are waited for.
        if fault.kind is FaultKind.REJECTED and self._only_rejected() and not self._in_flight:
            advice = "check the settings (a --lineup has headers, extra and system_as_user)"
            self._halt(Fault(FaultKind.CONFIGURATION, f"every time, {fault}; {advice}"))
        if never_reached and retries >= min(FIRST_CONTACT_RETRIES, self.limits.max_retries):
            self._halt(fault)
        if (fault.retry_after or 0) > LONGEST_RETRY_AFTER_S:
            self._halt(Fault(FaultKind.QUOTA, f"told to wait {fault.retry_after:.0f} s: {fault}"))

    @property
    def has_worked(self) -> bool:
        return bool(self._answers or self.answered_before)

    def _only_rejected(self) -> bool:
        return not self.has_worked and self._rejections >= REJECTIONS_AT_START

    def _give_up_if_out_of_retries(self, fault: Fault, retries: int) -> None:
        if fault.kind is FaultKind.CASE:
            raise fault
        if fault.kind is FaultKind.REJECTED or retries > self.limits.max_retries:
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= OUTAGE_AFTER + self.concurrency:
                self.stop(Fault(fault.kind, f"every request is failing: {fault}"))
            raise fault

    def _slow_down(self, fault: Fault, began: float) -> None:
        now = time.monotonic()
        if began >= self._paused_at:  # A request sent before the last pause does not count again.
            self._paused_at = now
            self._pauses_in_a_row += 1
            self._window = max(self._window / 2, 1)
        if self._pauses_in_a_row > 2 * (self.limits.max_retries + 1):
            self._halt(Fault(FaultKind.QUOTA, f"the server keeps refusing requests: {fault}"))
        wait = _backoff(self._pauses_in_a_row) if fault.retry_after is None else fault.retry_after
        self._paused_until = max(self._paused_until, now + wait)

    def _answered(self, reply: Reply, began: float) -> tuple[Reply, float]:
        self._answers += 1
        self._pauses_in_a_row = self._failures_in_a_row = 0
        self._window = min(self._window + 1 / self._window, self.concurrency)
        return reply, reply.latency_s or time.monotonic() - began

    def _halt(self, fault: Fault) -> NoReturn:
        self.stop(fault)
        raise Stopped

    async def _sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.stopped.wait(), seconds)


def _backoff(failures: int) -> float:
    ceiling = min(FIRST_WAIT_S * 2.0 ** min(failures - 1, 20), LONGEST_BACKOFF_S)
    return random.uniform(ceiling / 2, ceiling)
