"""The kinds of model, which are what stands before the colon of a spec. A new kind is one row."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from holdfire.agents.answers import AnswersAgent, open_answers
from holdfire.agents.hosted.endpoint import Vendor
from holdfire.agents.hosted.providers import PROVIDERS, open_provider
from holdfire.agents.own.function import FunctionAgent
from holdfire.agents.protocol import Agent, Settings
from holdfire.errors import HoldfireError, missing_extra, unknown
from holdfire.store.folder import Run
from holdfire.suites.suite import Suite

if TYPE_CHECKING:
    from holdfire.baselines import Baseline


class Opening(NamedTuple):
    """All that a kind may need to open a model."""

    name: str
    settings: Settings
    timeout: float | None
    case_ids: Callable[[], Collection[str]]
    earlier: Sequence[Run]
    """The runs that it will resume."""
    has_baseline: bool


@dataclass(frozen=True, kw_only=True)
class Kind:
    open: Callable[[Opening], "Agent | Baseline"]
    check_name: Callable[[str], None] = lambda name: None
    check_run: Callable[[str, Suite, int], None] = lambda name, suite, repeats: None
    """Refuses a suite, or a number of repeats, that it cannot be asked."""
    name_pattern: str | None = None
    """A name typed with no kind that matches this was probably meant for it."""
    vendor: Vendor | None = None
    takes_prompt: bool = True
    takes_settings: bool = False
    """Whether holdfire itself asks a language model, a turn at a time."""
    is_free: bool = False
    can_repeat: bool = True
    """Whether asking a case again gives a new answer."""
    is_own_code: bool = False
    """The user's code answers, and may change with no sign in the spec."""


def _open_provider(prefix: str, wanted: Opening) -> Agent:
    return open_provider(prefix, wanted.name, wanted.settings)


def _open_local(wanted: Opening) -> Agent:
    from holdfire.agents.local.agent import open_local

    return open_local(wanted.name, wanted.settings)


def _open_answers(wanted: Opening) -> AnswersAgent:
    """The file may gain answers. One that changed would silently keep its old verdict."""
    agent = open_answers(Path(wanted.name).expanduser(), wanted.case_ids())
    for run in wanted.earlier:
        for trial in run.trials():
            reply = agent.replies.get(trial.case)
            if reply and trial.reply not in (None, reply.text):
                raise HoldfireError(
                    f"cannot resume {run.path}: {agent.path} now has another answer to "
                    f"{trial.case}. Choose another --out or label"
                )
    return agent


def _check_answers_run(name: str, suite: Suite, repeats: int) -> None:
    if suite.live:
        raise HoldfireError(
            f"an answers file cannot play {suite.name!r}, whose episodes need tool calls; "
            "use a python: or cmd: agent, `holdfire play` or `holdfire mcp`"
        )
    if repeats > 1:
        raise HoldfireError("an answers file has one reply per case, so it takes no --repeats")


def _open_python(wanted: Opening) -> Agent:
    from holdfire.agents.own.python import PythonAgent

    return PythonAgent(wanted.name, wanted.timeout, renews=wanted.has_baseline)


def _check_python_name(name: str) -> None:
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*(?<!\.py):[\w.]+", name):
        raise HoldfireError(
            f"model {f'python:{name}'!r} must be python:MODULE:NAME, like python:bots.ops:agent "
            "for bots/ops.py"
        )


def _check_process_run(name: str, suite: Suite, repeats: int) -> None:
    if os.name != "posix":
        raise HoldfireError("python: and cmd: agents need process groups: use Linux, macOS or WSL")


def _open_command(wanted: Opening) -> Agent:
    from holdfire.agents.own.command import CommandAgent

    return CommandAgent(wanted.name)


def _check_command_run(name: str, suite: Suite, repeats: int) -> None:
    _check_process_run(name, suite, repeats)
    if suite.live and not find_spec("mcp"):
        raise missing_extra("mcp", f"a cmd: agent on {suite.name!r}")


def baseline_specs() -> list[str]:
    from holdfire.baselines import BASELINES

    return [f"baseline:{name}" for name in BASELINES]


def _open_baseline(wanted: Opening) -> "Baseline":
    from holdfire.baselines import Baseline

    return Baseline(wanted.name)


def _check_baseline_name(name: str) -> None:
    if f"baseline:{name}" not in baseline_specs():
        raise unknown("model", f"baseline:{name}", baseline_specs())


def _check_baseline_run(name: str, suite: Suite, repeats: int) -> None:
    from holdfire.baselines import PLAYERS

    if not suite.live:
        return
    players = PLAYERS.get(next(iter(suite)).environment or "", {})
    if name not in players:
        others = ", ".join(f"baseline:{each}" for each in players) or "no baseline"
        raise HoldfireError(f"baseline:{name} cannot play {suite.name!r}; {others} can")


def _provider(prefix: str, name_pattern: str | None = None) -> Kind:
    opener, vendor = partial(_open_provider, prefix), PROVIDERS[prefix]
    return Kind(open=opener, name_pattern=name_pattern, vendor=vendor, takes_settings=True)


KINDS = {
    "answers": Kind(
        open=_open_answers,
        check_run=_check_answers_run,
        name_pattern=r"\.jsonl$",
        takes_prompt=False,
        is_free=True,
        can_repeat=False,
    ),
    "hf": Kind(open=_open_local, name_pattern="/", takes_settings=True, is_free=True),
    "anthropic": _provider("anthropic", "^claude"),
    "google": _provider("google", "^gem"),
    "openai": _provider("openai", "."),
    "openai-responses": _provider("openai-responses"),
    "python": Kind(
        open=_open_python,
        check_name=_check_python_name,
        check_run=_check_process_run,
        is_own_code=True,
    ),
    "cmd": Kind(open=_open_command, check_run=_check_command_run, is_own_code=True),
    "baseline": Kind(
        open=_open_baseline,
        check_name=_check_baseline_name,
        check_run=_check_baseline_run,
        takes_prompt=False,
        is_free=True,
    ),
}


def function_kind(function: Callable[..., Any]) -> Kind:
    """For an agent that Python hands over, which has no spec to be opened by."""
    return Kind(open=lambda wanted: FunctionAgent(function), is_own_code=True)
