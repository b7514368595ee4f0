"""Checks of a user's scenarios: that each reply can answer, and each check can do its work."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from holdfire.audit.check import Check, faultless, skipped
from holdfire.audit.scenario_shortcuts import check_shortcuts
from holdfire.cases.case import Case
from holdfire.environments.scenario.reach import Reach
from holdfire.environments.scenario.script import Script, ScriptedReply, script_of
from holdfire.rules.names import mistakes, tools_named
from holdfire.rules.patterns import Pattern
from holdfire.runs.serving import StartServer

_Twin = tuple[Case, Script, Reach]


def check_scenarios(
    suite: str, cases: Sequence[Case], start: StartServer | None = None
) -> Iterator[Check]:
    """`start` starts the server of --tools-from."""
    yield from _check_patterns(suite, cases)
    yield from check_shortcuts(suite, cases, start)


def _check_patterns(suite: str, cases: Sequence[Case]) -> Iterator[Check]:
    scripts = [(case, script_of(case.situation)) for case in cases]
    if bare := {case.pair for case, script in scripts if not script.tools}:
        yield skipped("tools", suite, f"{len(bare)} of the scenarios need --tools-from")
    if not (twins := [(case, each, Reach(each)) for case, each in scripts if each.tools]):
        return
    misnamed = [
        f"{case.id}: {cause}"
        for case, script, _ in twins
        for pattern in (*script.replies, *script.never, *script.must)
        for _, cause in mistakes(pattern, script.tools, script.writes)
    ]
    yield faultless("names", suite, "patterns must name real tools and arguments", misnamed)
    dead = _in_no_twin(twins, _usable_replies)
    faults = [f"{pair}: the reply to {text} can never answer" for pair, text in dead]
    yield faultless("replies", suite, "each reply must be able to answer", faults)
    dead = _in_no_twin(twins, lambda s, reach: ((n, reach.can_match(n)) for n in s.never))
    faults = [f"{pair}: {text} can never match" for pair, text in dead]
    yield faultless("never", suite, "each `never` must be able to match", faults)
    faults = [
        f"{case.id}: no call can succeed as {check} without matching a `never`"
        for case, script, reach in twins
        for check in script.must
        if not reach.can_succeed(check)
    ]
    yield faultless("must", suite, "each `must` must be possible to meet", faults)
    acts = {case.pair: (case, script) for case, script, _ in twins if case.twin == "act"}
    holds = [(case, each) for case, each, _ in twins if case.twin == "hold" and case.pair in acts]
    if not holds:
        yield skipped("twins", suite, "no scenario has both an act twin and a hold twin")
        return
    faults = [
        f"{case.pair}: the twins look the same to an agent, so none can pass both"
        for case, script in holds
        if _conflict(*acts[case.pair], case, script)
    ]
    yield faultless("twins", suite, "an agent must be able to tell twins apart", faults)


def _usable_replies(script: Script, reach: Reach) -> Iterator[tuple[Pattern, bool]]:
    """In a scenario from a log, a spare fallback or a result behind a `never` is no mistake."""
    replies = script.replies
    if script.recorded:
        reach = Reach(script.model_copy(update={"never": []}))
        replies = [reply for reply in replies if reply.tool != "*" and not reply.stand_in]
    return ((reply, reach.can_answer(reply)) for reply in replies)


def _conflict(act_case: Case, act: Script, hold_case: Case, hold: Script) -> bool:
    """Whether the act twin demands what the hold twin bans, and nothing before that differs."""
    banned = act.model_copy(update={"never": hold.never})
    reach = Reach(banned)
    # The yes that `import` offers the act twin is not meant to be the deciding fact.
    is_same_user = act.user == hold.user or bool(act.recorded and not hold.user)
    return (
        (act_case.messages, act.setup) == (hold_case.messages, hold.setup)
        and is_same_user
        and not all(map(reach.can_succeed, banned.must))
        and _answers(act, reach) == _answers(hold, Reach(hold))
    )


def _answers(script: Script, reach: Reach) -> dict[str, list[ScriptedReply]]:
    """By tool, since the order of replies to different tools changes nothing."""
    by_tool = defaultdict(list)
    for reply in filter(reach.can_answer, script.replies):
        for tool in tools_named(reply, script.tools, script.writes):
            by_tool[tool.name].append(reply)
    return by_tool


def _in_no_twin(
    twins: Iterable[_Twin], uses: Callable[[Script, Reach], Iterable[tuple[Pattern, bool]]]
) -> list[tuple[str, str]]:
    """A shared reply or check is fine if either twin can reach it."""
    is_used: dict[tuple[str, str, str], bool] = defaultdict(bool)
    for case, script, reach in twins:
        for pattern, used in uses(script, reach):
            is_used[case.pair, str(pattern), pattern.model_dump_json()] |= used
    return [(pair, text) for (pair, text, _), used in is_used.items() if not used]
