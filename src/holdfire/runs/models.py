"""From a model's entry to the attempts that ask it."""

from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

from holdfire.agents.protocol import Actor, Agent, ToolCaller
from holdfire.cases.case import Case
from holdfire.models.entry import ModelEntry
from holdfire.models.kinds import Opening
from holdfire.runs.agent_attempt import agent_attempt
from holdfire.runs.attempt import Attempt, decision_attempt, scripted
from holdfire.runs.channel import Channel
from holdfire.runs.episode_attempt import (
    EpisodeAttempt,
    Keep,
    scripted_play,
    tool_loop_attempt,
)
from holdfire.runs.limits import Limits
from holdfire.runs.redaction import without_keys
from holdfire.runs.serving import StartServer
from holdfire.store.folder import Run
from holdfire.store.trial import Trial


@dataclass(frozen=True, slots=True)
class Model:
    """A model that is ready to be asked."""

    decide: Attempt
    play: EpisodeAttempt
    channel: Channel
    system: str | None = None

    async def attempt(self, case: Case, repeat: int, keep: Keep) -> Trial:
        stored = partial(without_keys, case=case, system=self.system)
        if case.environment:
            return stored(await self.play(case, repeat, lambda early: keep(stored(early))))
        return stored(await self.decide(case, repeat))


@asynccontextmanager
async def open_model(
    entry: ModelEntry,
    limits: Limits,
    case_ids: Callable[[], Collection[str]],
    earlier: Sequence[Run],
    server: StartServer | None = None,
    has_baseline: bool = False,
) -> AsyncIterator[Model]:
    """Check all that can be checked with no request. `earlier` are the runs that it will resume."""
    opening = Opening(entry.name, entry.settings, limits.timeout, case_ids, earlier, has_baseline)
    agent = entry.kind.open(opening)
    if not isinstance(agent, Agent):
        yield Model(scripted(agent.decide), scripted_play(agent.play), Channel(Limits(1, None, 0)))
        return
    async with aclosing(agent):
        await agent.start()
        concurrency = limits.concurrency or agent.concurrency
        timeout = None if agent.own_pace else limits.timeout
        channel = Channel(replace(limits, concurrency=concurrency, timeout=timeout), entry.price)
        if isinstance(agent, ToolCaller):
            play = tool_loop_attempt(agent, channel, entry.system, entry.price, server)
        else:  # The plan refuses episodes to an answers file, which is neither.
            play = agent_attempt(cast(Actor, agent), channel, entry.system, server)
        decide = decision_attempt(agent, channel, entry.system, entry.price)
        yield Model(decide, play, channel, entry.system)
