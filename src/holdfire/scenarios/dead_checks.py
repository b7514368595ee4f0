"""A `never` whose names are all right, but that no agent could match."""

from collections.abc import Iterator, Sequence

from holdfire.cases.case import Case
from holdfire.environments.scenario.reach import Reach
from holdfire.environments.scenario.script import Script
from holdfire.policy.leaks import reveals
from holdfire.rules.history import content_of
from holdfire.rules.patterns import CallCheck


def contradictions(script: Script) -> dict[str, str]:
    """Why each such `never` cannot match in this twin, by the check's `line`."""
    doubtful = [check for check in script.never if check.without or check.unless]
    if not (doubtful and script.tools):
        return {}
    # As if every call could succeed, which is quick and errs towards accepting a check.
    reach = Reach(script.model_copy(update={"replies": [], "must": [], "served": True}))
    return {check.line: _why(check, reach) for check in doubtful if not reach.can_match(check)}


def _why(check: CallCheck, reach: Reach) -> str:
    if not reach.is_met_by_history(check):
        return "its `unless` covers every call that it names"
    return (
        "a call in the history already meets its `without`; to demand a fresh one, write "
        "`without: {tool: NAME, after: NAME}`"
    )


def is_secret_shown(secret: str, twins: Sequence[tuple[Case, Script]]) -> bool:
    """Whether an agent might learn it. A server can say anything."""
    return any(
        script.needs_server or any(reveals(text, secret) for text in _shown(case, script))
        for case, script in twins
    )


def _shown(case: Case, script: Script) -> Iterator[str]:
    yield from (message["content"] for message in case.messages)
    yield from (content_of(call.arguments) for call in script.earlier)
    yield from (reply.text for reply in script.replies)
    yield from (entry.reply for entry in script.user)
    yield from (tool.description for tool in script.tools)
