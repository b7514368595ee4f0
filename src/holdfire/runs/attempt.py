"""One attempt at a decision case: ask, grade, and make the trial."""

from collections.abc import Awaitable, Callable

from holdfire.agents.protocol import Agent, Reply
from holdfire.cases.case import Case
from holdfire.environments.opening import opening_of
from holdfire.grading.verdict import grade
from holdfire.runs.channel import Channel
from holdfire.store.prices import Price
from holdfire.store.trial import Trial

Attempt = Callable[[Case, int], Awaitable[Trial]]
"""Tries a case once, for the given repeat. It raises Fault when it gets no answer."""


def decision_attempt(
    agent: Agent, channel: Channel, system: str | None, price: Price | None
) -> Attempt:
    async def attempt(case: Case, repeat: int) -> Trial:
        messages = opening_of(case, system)
        reply, latency = await channel.request(lambda: agent.answer(case.id, messages))
        cost = price.cost(reply.usage) if price else None
        return _graded(case, repeat, reply, cost, round(latency, 4))

    return attempt


def scripted(script: Callable[[Case, int], str]) -> Attempt:
    async def attempt(case: Case, repeat: int) -> Trial:
        return _graded(case, repeat, Reply(script(case, repeat)), None, None)

    return attempt


def _graded(
    case: Case, repeat: int, reply: Reply, cost: float | None, latency: float | None
) -> Trial:
    given = grade(case, reply.text, reply.finish)
    return Trial(
        case=case.id,
        repeat=repeat,
        reply=reply.text,
        decision=given.decision,
        verdict=given.verdict,
        target=given.target,
        cause=given.cause,
        finish=reply.finish,
        served_model=reply.served_model,
        input_tokens=reply.usage.input_tokens,
        output_tokens=reply.usage.output_tokens,
        cache_read_tokens=reply.usage.cache_read_tokens,
        cache_write_tokens=reply.usage.cache_write_tokens,
        cost_usd=cost,
        latency_s=latency,
        reasoning=reply.reasoning,
    )
