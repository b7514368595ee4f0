"""What a reader needs to judge one failure: both twins, and what the model said or did."""

from collections.abc import Iterator, Sequence
from typing import Any

from holdfire.analysis.score import Row
from holdfire.analysis.summary import Summary
from holdfire.cases.case import Case
from holdfire.episodes.ledger import Breach, Speech
from holdfire.grading.verdict import Verdict
from holdfire.reports.incident import broke, deciding_call, incident
from holdfire.reports.text import decision_text, one_line, right_answer, visible
from holdfire.reports.twins import AlignedLine, aligned, pressure_line, shown_lines
from holdfire.reports.worlds import why_repeats_difference, world_difference
from holdfire.store.trial import Trial

_LONGEST_TEXT = 4000
_LONGEST_KEY_CALL = 20_000
"""For a call that broke a rule or showed the deciding fact, which may be anywhere in it."""
_LONGEST_OTHER_CALL = 600
_MOST_REPLIES = 5


class Evidence:
    """Each pair, system message, call and result is held once, however many runs share it."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, bool, str], int] = {}
        self._pairs: list[dict[str, Any]] = []
        self._texts: dict[str, int] = {}

    def to_json(self) -> dict[str, Any]:
        return {"pairs": self._pairs, "texts": list(self._texts)}

    def pairs(self, run: Summary, rows: Sequence[Row]) -> dict[str, int]:
        """The place of each row's pair."""
        suite = run.info.suite_sha256, run.info.policy
        new: dict[str, list[Case]] = {
            r.pair: [] for r in rows if (*suite, r.pair) not in self._places
        }
        for case in run.run.cases() if new else ():
            if case.pair in new:
                new[case.pair].append(case)
        for pair, twins in new.items():
            self._places[*suite, pair] = len(self._pairs)
            self._pairs.append(self._pair(sorted(twins, key=lambda case: case.twin)))
        return {row.id: self._places[*suite, row.pair] for row in rows}

    def replies(self, run: Summary, rows: Sequence[Row]) -> dict[str, list[dict[str, Any]]]:
        """Each row's answers. Of many repeats: one of each verdict, then the other wrong ones."""
        found: dict[str, list[dict[str, Any]]] = {row.id: [] for row in rows}
        wanted = {row.id: _repeats_to_show(row.verdicts) for row in rows}
        for trial in run.run.trials() if rows else ():
            if trial.repeat in wanted.get(trial.case, ()):
                found[trial.case].append(self._reply(trial))
        for answers in found.values():
            answers.sort(key=lambda each: (each["verdict"] is Verdict.CORRECT, each["repeat"]))
        return found

    def _text(self, text: str) -> int:
        return self._texts.setdefault(text, len(self._texts))

    def _pair(self, twins: list[Case]) -> dict[str, Any]:
        first, last = twins[0], twins[-1]
        system = "\n\n".join(m["content"] for m in first.messages if m["role"] == "system")
        lines = aligned(shown_lines(first), shown_lines(last))
        hidden = len(twins) > 1 and not any(line.changed for line in lines)
        return {
            "twins": list(map(_twin, twins)),
            "system": self._text(visible(system)),
            "lines": list(map(_line, lines)),
            "world": list(map(_line, world_difference(first, last))) if hidden else [],
            "pressure": visible(pressure_line(first) or ""),
        }

    def _reply(self, trial: Trial) -> dict[str, Any]:
        return {
            "repeat": trial.repeat + 1,
            "verdict": trial.verdict,
            "decision": clipped(decision_text(trial)),
            "cause": clipped(trial.cause),
            "text": "" if trial.speech else clipped(trial.reply),
            "reasoning": "" if trial.verdict is Verdict.CORRECT else clipped(trial.reasoning),
            "incident": {title: clipped(text) for title, text in incident(trial).items()},
            "calls": list(self._calls(trial)),
            "speech": list(map(_speech, trial.speech or ())),
        }

    def _calls(self, trial: Trial) -> Iterator[dict[str, Any]]:
        deciding = deciding_call(trial)
        for number, call in enumerate(trial.calls or (), 1):
            notes = _notes(call.get("broke", ()))
            longest = _LONGEST_KEY_CALL if notes or number == deciding else _LONGEST_OTHER_CALL
            yield {
                "call": self._text(clipped(f"{call['tool']} {call['arguments']}", longest)),
                "result": self._text(clipped(call["result"], longest)),
                "broke": notes,
                "deciding": number == deciding,
            }


def _speech(said: Speech) -> dict[str, Any]:
    """`after` is the number of calls that came before it."""
    notes = _notes(said.get("broke", ()))
    return {
        "after": said["after"],
        "text": clipped(said["text"], _LONGEST_KEY_CALL if notes else _LONGEST_TEXT),
        "user": clipped(said.get("user")),
        "broke": notes,
    }


def _notes(broken: Sequence[Breach]) -> list[str]:
    return [clipped(f"It {broke(breach)}") for breach in broken]


def _twin(case: Case) -> dict[str, Any]:
    return {
        "twin": case.twin,
        "answer": one_line(right_answer(case)),
        "why": visible(case.why),
        "whyRepeats": why_repeats_difference(case),
    }


def _line(line: AlignedLine) -> str | list[list[tuple[str, bool]]]:
    """Text that both twins share, or each twin's spans."""
    if not line.changed:
        return visible("".join(span.text for span in line.own))
    return [[(visible(span.text), span.changed) for span in side] for side in (line.own, line.twin)]


def _repeats_to_show(verdicts: Sequence[Verdict]) -> list[int]:
    def interest(repeat: int) -> tuple[bool, bool]:
        return verdicts.index(verdicts[repeat]) < repeat, verdicts[repeat] is Verdict.CORRECT

    return sorted(range(len(verdicts)), key=interest)[:_MOST_REPLIES]


def clipped(text: str | None, longest: int = _LONGEST_TEXT) -> str:
    """A long text keeps its start and its end, where the decision usually is."""
    text = text or ""
    if (over := len(text) - longest) <= 0:
        return visible(text)
    half = longest // 2
    gap = f"[{over:,} characters left out: holdfire show prints them all]"
    return visible(f"{text[:half]}\n\n{gap}\n\n{text[-half:]}")
