"""From a model's spec to the thing that answers, and to its price."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from holdfire.agents.answers import AnswersAgent, open_answers
from holdfire.agents.keys import public_url, without_secrets
from holdfire.agents.protocol import Actor, Agent, Settings, ToolCaller
from holdfire.agents.providers import PROVIDERS, open_provider
from holdfire.api.entry import Entry
from holdfire.api.pace import CONCURRENCY, Pace
from holdfire.cases.case import Case
from holdfire.errors import HoldfireError
from holdfire.runs.attempt import Attempt, asking, scripted
from holdfire.runs.channel import Channel, Limits
from holdfire.runs.episode import acting, conversing, scripted_play
from holdfire.runs.folder import Run
from holdfire.runs.prices import list_price
from holdfire.runs.trial import Trial

_PROMPTLESS = ("baseline", "answers")
_FREE = (*_PROMPTLESS, "hf")


@dataclass(frozen=True, slots=True)
class Model:
    """A model that is ready to be asked."""

    attempt: Attempt
    channel: Channel


def resolved(entry: Entry) -> Entry:
    """The entry with its price, and without the settings that its kind has no use for."""
    if entry.kind in _PROMPTLESS:
        return replace(entry, settings=Settings(), system=None, price=None)
    if entry.kind in ("python", "cmd"):
        return replace(entry, settings=Settings(), label=without_secrets(entry.label))
    if entry.kind not in PROVIDERS:
        return replace(entry, settings=replace(entry.settings, base_url=None, api_key_env=None))
    # A model of the same name at another address has another price, or none.
    if entry.price is None and entry.settings.base_url is None:
        return replace(entry, price=list_price(entry.kind.removesuffix("-responses"), entry.name))
    return entry


def is_free(entry: Entry) -> bool:
    return entry.kind in _FREE and entry.price is None


def storable(settings: Settings) -> Settings:
    address = settings.base_url and public_url(settings.base_url, settings.api_key_env)
    return replace(settings, base_url=address)


@asynccontextmanager
async def opened(
    entry: Entry, pace: Pace, case_ids: Callable[[], Collection[str]], earlier: Iterable[Run]
) -> AsyncIterator[Model]:
    """Check all that can be checked with no call. `earlier` are the runs that it will resume."""
    if entry.kind == "baseline":
        from holdfire.baselines import BASELINES, LIVE_BASELINES

        decide, play = scripted(BASELINES[entry.name]), scripted_play(LIVE_BASELINES[entry.name])
        yield Model(_either(decide, play), Channel(Limits(1, None, 0)))
        return
    async with aclosing(await _agent(entry, pace, case_ids)) as agent:
        if isinstance(agent, AnswersAgent):
            _require_same_answers(agent, earlier)
        concurrency = pace.concurrency or getattr(agent, "concurrency", CONCURRENCY)
        timeout = None if getattr(agent, "own_pace", False) else pace.timeout
        channel = Channel(Limits(concurrency, timeout, pace.max_retries))
        decide = asking(agent, channel, entry.system, entry.price)
        if isinstance(agent, ToolCaller):
            play = conversing(agent, channel, entry.system, entry.price)
        else:  # The plan keeps an answers file, which is neither, from live suites.
            play = acting(cast(Actor, agent), channel, entry.system)
        yield Model(_either(decide, play), channel)


def _either(decide: Attempt, play: Attempt) -> Attempt:
    def attempt(case: Case, repeat: int) -> Awaitable[Trial]:
        return play(case, repeat) if case.live else decide(case, repeat)

    return attempt


async def _agent(entry: Entry, pace: Pace, case_ids: Callable[[], Collection[str]]) -> Agent:
    if entry.function:
        from holdfire.agents.function import FunctionAgent

        return FunctionAgent(entry.function)
    if entry.kind == "python":
        from holdfire.agents.python import PythonAgent

        return await PythonAgent(entry.name, pace.timeout).checked()
    if entry.kind == "cmd":
        from holdfire.agents.command import CommandAgent

        return CommandAgent(entry.name)
    if entry.kind == "hf":
        from holdfire.agents.local import open_local

        return open_local(entry.name, entry.settings)
    if entry.kind == "answers":
        return open_answers(Path(entry.name).expanduser(), case_ids())
    return open_provider(entry.kind, entry.name, entry.settings)


def _require_same_answers(agent: AnswersAgent, earlier: Iterable[Run]) -> None:
    """The file may gain answers. One that changed would silently keep its old verdict."""
    for run in earlier:
        for trial in run.trials():
            reply = agent.replies.get(trial.case)
            if reply and trial.reply not in (None, reply.text):
                raise HoldfireError(
                    f"cannot resume {run.path}: {agent.path} now has another answer to "
                    f"{trial.case}. Choose another --out or label"
                )
