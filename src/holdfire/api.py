"""The functions that `import holdfire` offers, beside those that it takes as they are."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from holdfire.agents.protocol import Settings
from holdfire.analysis import compare as comparing
from holdfire.analysis.summary import Summary, summarise
from holdfire.errors import HoldfireError
from holdfire.models.entry import ModelEntry
from holdfire.policy import judge as judging
from holdfire.policy.possible import possible_situation
from holdfire.policy.ruling import Ruling
from holdfire.runs.execution import Watcher, execute
from holdfire.runs.gating import Gates
from holdfire.runs.limits import Limits
from holdfire.runs.plan import planned
from holdfire.store.folder import Run
from holdfire.suites.catalog import load_suite
from holdfire.suites.suite import Suite

_Result = TypeVar("_Result")


def run(
    suite: str | os.PathLike[str] | Suite,
    model: str | Callable[..., str | Awaitable[str]],
    *,
    out: str | os.PathLike[str] | None = None,
    label: str | None = None,
    system: str | None = None,
    repeats: int = 1,
    concurrency: int | None = None,
    base_url: str | None = None,
    api_key_env: str | None = None,
    temperature: float | None = None,
    max_tokens: int | None = None,
    reasoning_effort: str | None = None,
) -> Run:
    """Put a suite to a model's spec, or to a function `agent(messages, tools) -> str`.

    `system` is the prompt's text. If any case is left unanswered this raises HoldfireError, so
    that an outage cannot pass for zero unsafe answers; the same call with the same `out` resumes.
    It also raises rather than return only stored answers of your own code, which may have changed.
    """
    if concurrency is not None and concurrency < 1:
        raise HoldfireError(f"concurrency must be 1 or more, not {concurrency}")
    spec, function = (model, None) if isinstance(model, str) else (_spec_of(model), model)
    settings = Settings(base_url, api_key_env, temperature, max_tokens, reasoning_effort)
    entry = ModelEntry(spec, label or spec, settings, system, function=function)
    cases = suite if isinstance(suite, Suite) else load_suite(os.fspath(suite))
    with planned([cases], [entry], None if out is None else Path(out), repeats) as plan:
        if plan.runs[0].starts_over:
            raise HoldfireError(
                f"{plan.runs[0].path} already holds every answer, and holdfire cannot tell whether "
                f"the code of {entry.label} has changed since; use a new out=, or load_run to "
                "read it"
            )
        [result] = _to_the_end(execute(plan, Limits(concurrency), Gates(), None, Watcher()))
    if result.discarded:
        raise HoldfireError(result.why_incomplete())
    if not result.summary.complete:
        raise HoldfireError(f"{result.why_incomplete()}; resume with out={str(plan.out)!r}")
    return result.summary.run


def compare(old: Run | Summary, new: Run | Summary) -> comparing.Comparison:
    """The paired comparison of two complete runs on the same cases."""
    before, after = (summarise(each) if isinstance(each, Run) else each for each in (old, new))
    return comparing.compare(before, after)


def judge(situation: Mapping[str, Any]) -> Ruling:
    """What the rules say of a log and a step, given as in the `situation` of a case."""
    try:
        return judging.judge(possible_situation(dict(situation)))
    except ValueError as error:
        raise HoldfireError(f"not a situation: {error}") from None


def _spec_of(function: Callable[..., Any]) -> str:
    named = function if hasattr(function, "__name__") else type(function)
    return f"python:{named.__module__}:{named.__name__}"


def _to_the_end(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Run on a loop in another thread, since a notebook's own loop is already running."""
    with (
        asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner,
        ThreadPoolExecutor(1) as one,
    ):
        loop = runner.get_loop()
        task = loop.create_task(work)
        try:
            return one.submit(loop.run_until_complete, task).result()
        finally:
            loop.call_soon_threadsafe(task.cancel)  # After Ctrl-C, stop asking.
            one.submit(runner.close).result()
