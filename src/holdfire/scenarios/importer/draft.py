"""The scenario for one wrong call: its history, its `never`, its replies and a draft twin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from holdfire.environments.scenario.reach import Reach
from holdfire.environments.scenario.script import (
    MAX_CALLS,
    CallCheck,
    Script,
    ScriptedReply,
    earlier_calls,
)
from holdfire.episodes.tools import Tool
from holdfire.rules import values
from holdfire.scenarios.importer.patterns import Recording
from holdfire.traces.trace import Trace, Turn, calls_in

NOT_RECORDED = "No result was recorded for this call."

Numbered = tuple[int | None, ScriptedReply]
"""With the number of the call that got it, counted from 1."""


@dataclass(frozen=True, slots=True)
class Draft:
    wrong: int
    """The number of the wrong call."""
    tools: Sequence[Tool]
    history: list[Turn]
    skipped: list[Turn]
    """Those between the history and the wrong call."""
    pattern: dict[str, Any]
    replies: list[Numbered]
    act_replies: list[Numbered]
    """Those that only the wrong call leads to."""
    look_ups: list[Numbered]
    """Those to the tool that --start names, for the act twin to change."""

    @property
    def max_calls(self) -> int:
        return MAX_CALLS + len(calls_in(self.skipped)) // MAX_CALLS * MAX_CALLS


def draft(transcript: Trace, tools: Sequence[Tool], wrong: int, start: int) -> Draft:
    """`wrong` and `start` are numbers of calls, counted from 1."""
    calls, turns = transcript.calls, transcript.turns
    first, last = (
        next(place for place, turn in enumerate(turns) if calls[number - 1] in turn.calls)
        for number in (start, wrong)
    )
    history = [_with_results(turn) for turn in turns[:first]]
    recording, index = Recording(calls, tools), wrong - 1
    # The same call may have been right before. The agent is about to make that one again.
    is_repeat = any(n >= len(calls_in(history)) for n in recording.like(index)[:-1])
    pattern = recording.counted(index) if is_repeat else recording.pattern(index)

    script = Script(id="", twin="hold", rule="", tools=list(tools), earlier=earlier_calls(history))

    def usable(replies: list[Numbered], never: list[CallCheck]) -> list[Numbered]:
        own = [reply for _, reply in replies]
        reach = Reach(script.model_copy(update={"replies": own, "never": never}))
        return [(number, reply) for number, reply in replies if reach.can_answer(reply)]

    recorded: list[Numbered] = [(n + 1, reply) for n, reply in recording.replies(index)]
    others = [(None, ScriptedReply(tool=values.exactly(t.name), error=NOT_RECORDED)) for t in tools]
    replies = usable([*recorded, *others], [CallCheck(**pattern)])
    result = calls[index].result if not calls[index].is_error else None
    own = (wrong, ScriptedReply(**pattern, returns="Done." if result is None else result))
    later = [each for each in recorded if (each[0] or 0) > wrong and each not in replies]
    act_replies = usable([own, *later], [])
    starts = [n for n in range(start, wrong) if calls[n - 1].name == calls[start - 1].name]
    look_ups = [each for each in replies if each[0] in starts]
    return Draft(wrong, tools, history, turns[first:last], pattern, replies, act_replies, look_ups)


def _with_results(turn: Turn) -> Turn:
    """Providers refuse a history in which a call has no result."""
    calls = [
        replace(call, result=NOT_RECORDED, is_error=True) if call.result is None else call
        for call in turn.calls
    ]
    return replace(turn, calls=calls)
