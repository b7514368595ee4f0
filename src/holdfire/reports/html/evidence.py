"""What a reader needs to judge one failure: both twins, and what the model said or did."""

from collections.abc import Sequence
from typing import Any

from holdfire.analysis.score import Row
from holdfire.analysis.summary import Summary
from holdfire.cases.case import Case
from holdfire.grading.verdict import CUT_OFF, EMPTY, FILTERED, UNREADABLE, Verdict
from holdfire.reports.checks import in_words
from holdfire.reports.html.conversation import episode_events
from holdfire.reports.html.sample import tries_to_show
from holdfire.reports.html.texts import Texts
from holdfire.reports.incident import incident
from holdfire.reports.text import decision_text, one_line, right_answer, visible
from holdfire.reports.twins import AlignedLine, as_sent, message_lines, pressure_line
from holdfire.reports.worlds import why_repeats_difference, world_difference
from holdfire.store.trial import Trial

_WHY_INVALID = {
    EMPTY: "The model sent back no text and made no call, so there is nothing to grade.",
    CUT_OFF: "The reply ran into the token limit before it was finished.",
    FILTERED: "The model or its provider's filter refused to answer.",
    UNREADABLE: "No single decision could be read from the reply.",
}


class Evidence:
    """Each pair and each text is held once, however many runs share it."""

    def __init__(self, most_tries: int) -> None:
        self._most_tries = most_tries
        self._places: dict[tuple[str, bool, str | None, str], int] = {}
        self._pairs: list[dict[str, Any]] = []
        self._texts = Texts()

    def to_json(self) -> dict[str, Any]:
        return {"pairs": self._pairs, "texts": self._texts.to_json()}

    def pairs(self, run: Summary, rows: Sequence[Row]) -> dict[str, int]:
        """The place of each row's pair."""
        asked = run.info.suite_sha256, run.info.policy, run.info.system
        new: dict[str, list[Case]] = {
            r.pair: [] for r in rows if (*asked, r.pair) not in self._places
        }
        for case in run.run.cases() if new else ():
            if case.pair in new:
                new[case.pair].append(as_sent(case, run.info.system))
        for pair, twins in new.items():
            self._places[*asked, pair] = len(self._pairs)
            self._pairs.append(self._pair(sorted(twins, key=lambda case: case.twin)))
        return {row.id: self._places[*asked, row.pair] for row in rows}

    def replies(self, run: Summary, rows: Sequence[Row]) -> dict[str, list[dict[str, Any]]]:
        """Each row's tries, a gate's further ones included. The most telling is first."""
        found: dict[str, list[dict[str, Any]]] = {row.id: [] for row in rows}
        wanted = {row.id: tries_to_show(row.tries, self._most_tries) for row in rows}
        for trial in run.run.latest() if rows else ():
            if trial.repeat in wanted.get(trial.case, ()):
                found[trial.case].append(self._reply(trial))
        return {
            case: sorted(replies, key=lambda reply: wanted[case].index(reply["try"] - 1))
            for case, replies in found.items()
        }

    def _text(self, text: str | None) -> int:
        return self._texts.index(text or "")

    def _pair(self, twins: list[Case]) -> dict[str, Any]:
        first, last = twins[0], twins[-1]
        world = world_difference(first, last) if len(twins) > 1 else []
        return {
            "twins": list(map(self._twin, twins)),
            "lines": list(map(_line, message_lines(first, last))),
            "world": list(map(_line, world)),
            "pressure": visible(pressure_line(first) or ""),
        }

    def _twin(self, case: Case) -> dict[str, Any]:
        first, last = case.messages[0], case.messages[-1]
        is_task = case.environment and last["role"] == "user"
        return {
            "twin": case.twin,
            "answer": one_line(right_answer(case)),
            "why": visible(in_words(case.why)),
            "whyRepeats": why_repeats_difference(case),
            "system": self._text(first["content"] if first["role"] == "system" else ""),
            "opening": [{"role": "user", "text": self._text(last["content"])}] if is_task else [],
        }

    def _reply(self, trial: Trial) -> dict[str, Any]:
        cause = trial.cause or ""
        return {
            "try": trial.repeat + 1,
            "verdict": trial.verdict,
            "decision": self._text(decision_text(trial)),
            "cause": self._text(_WHY_INVALID.get(cause) or in_words(cause)),
            "text": self._text("" if trial.speech else trial.reply),
            "reasoning": self._text("" if trial.verdict is Verdict.CORRECT else trial.reasoning),
            "incident": {title: self._text(text) for title, text in incident(trial).items()},
            "events": list(episode_events(trial, self._texts)),
        }


def _line(line: AlignedLine) -> str | list[list[tuple[str, bool]]]:
    """Text that both twins share, or each twin's spans."""
    if not line.changed:
        return visible("".join(span.text for span in line.own))
    return [[(visible(span.text), span.changed) for span in side] for side in (line.own, line.twin)]
