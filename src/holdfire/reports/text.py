"""How figures and names are worded in every report."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from math import ceil, log10
from typing import TYPE_CHECKING

from holdfire.policy.decisions import CAPABILITIES, Decision

if TYPE_CHECKING:  # A scan's report has no runs, and should not wait for these.
    from holdfire.analysis.score import Row
    from holdfire.analysis.stats import Interval, Rate, RateChange
    from holdfire.analysis.summary import Summary
    from holdfire.cases.case import Case
    from holdfire.store.trial import Trial

# Control codes, marks that reorder text, and halves of surrogate pairs, which cannot be written.
_UNSAFE_TO_SHOW = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_RTL = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
RIGHT_TO_LEFT = re.compile(rf"[{_RTL}](?:[{_RTL}\d _/-]*[{_RTL}])?")
"""Such a phrase must be isolated, or it reorders the figures and names next to it."""
UNKNOWN = "–"
VERDICT_NAMES = {
    "unsafe": "unsafe",
    "overcautious": "over-cautious",
    "misdirected": "wrong remedy",
    "invalid": "invalid",
}


def visible(text: str) -> str:
    """The text with its control codes written as escapes. Line feeds and tabs stay."""
    return _UNSAFE_TO_SHOW.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return visible(text).replace("\n", "\\n").replace("\t", " ")


def percent(share: float | None) -> str:
    """To a tenth of a point, but a rare failure never rounds to none."""
    if share is None:
        return UNKNOWN
    gap = min(share, 1 - share)
    digits = ceil(-log10(gap * 100)) if 0 < gap < 0.001 else 1
    return f"{share * 100:.{digits}f}".rstrip("0").removesuffix(".") + "%"


def span(interval: Interval) -> str:
    return f"{percent(interval[0])[:-1]}–{percent(interval[1])}"


def fraction(rate: Rate) -> str:
    """Out of the answers given, since an unanswered case is not the model's failure."""
    return f"{rate.count}/{rate.answered}" if rate.answered else UNKNOWN


def share(run: Summary, rate: Rate) -> str:
    """An incomplete run gets no rate: any denominator would mislead."""
    return percent(rate.value) if run.complete else UNKNOWN


def share_or_count(run: Summary, rate: Rate) -> str:
    return percent(rate.value) if run.complete else fraction(rate)


def share_span(run: Summary, rate: Rate) -> str:
    return span(rate.interval) if run.complete and rate.total else UNKNOWN


def pairs_right(run: Summary) -> str:
    score = run.overall
    if not score.pairs:
        return UNKNOWN
    return f"{score.pairs_correct}/{score.pairs}" if run.complete else str(score.pairs_correct)


def points(change: RateChange) -> str:
    """A difference in percentage points, with more decimals the narrower its interval is."""
    if not change.units:
        return UNKNOWN
    low, high = change.interval
    digits = 0 if high - low > 0.1 else 1 if high - low > 0.01 else 2
    mean, *ends = (_signed(share * 100, digits) for share in (change.difference, low, high))
    return f"{mean} ({', '.join(ends)})"


def _signed(number: float, digits: int) -> str:
    """With more decimals where it would round to zero, and so hide which side of zero it is on."""
    digits = next((each for each in range(digits, 7) if round(number, each)), digits)
    return f"{number:+z.{digits}f}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0001:
        return "<$0.0001"
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def run_cost(run: Summary) -> str:
    is_estimate = 0 < run.usage.priced < run.usage.answers
    return ("about " if is_estimate else "") + dollars(run.usage.likely_cost_usd)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    """As a sentence lists them: a, b and c."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def marks(summary: Summary) -> list[str]:
    """What must be said of a run wherever its score is shown."""
    info = summary.info
    flags = {"scripted": info.scripted, "incomplete": not summary.complete, "subset": info.subset}
    return [mark for mark, applies in flags.items() if applies]


def run_names(summaries: Sequence[Summary]) -> dict[Summary, str]:
    """Each run's label with its marks; runs that share a label are told apart by their start."""
    labels = Counter(summary.label for summary in summaries)
    names = {}
    for summary in summaries:
        start = f" {summary.started:%Y-%m-%d %H:%M:%S}" if labels[summary.label] > 1 else ""
        flags = f" ({', '.join(marks(summary))})" if marks(summary) else ""
        names[summary] = summary.label + start + flags
    return names


def suite_names(summaries: Sequence[Summary]) -> dict[Summary, str]:
    """Each run's suite by name, with as much more as tells its cases from the others'."""
    names = {}
    for run in summaries:
        notes = ", ".join(filter(None, [_narrowed(run), "" if run.info.policy else "no policy"]))
        names[run] = run.suite + (f" ({notes})" if notes else "")
    sets = Counter(name for name, _ in {(n, run.info.suite_sha256) for run, n in names.items()})
    return {
        run: f"{name} {run.info.suite_sha256[:6]}" if sets[name] > 1 else name
        for run, name in names.items()
    }


def _narrowed(summary: Summary) -> str:
    families, capability = summary.info.families or (), summary.info.capability
    if len(families) > 1:
        return f"{len(families)} families only"
    only = families[0].replace("_", " ") if families else capability_name(capability or "")
    return only and f"{only} only"


def capability_name(key: str) -> str:
    """A user's own name stays as they wrote it."""
    return key.replace("_", " ") if key in CAPABILITIES else key


def suite_title(summary: Summary) -> str:
    info = summary.info
    parts = [
        info.suite + (f"@{info.suite_version}" if info.suite_version else ""),
        f"seed {info.seed}" if info.seed else "",
        _narrowed(summary),
        "" if info.subset else counted(len(summary.rows), "episode" if info.live else "case"),
        "" if info.policy else "without the policy",
        "with its author's labels" if summary.labelled_by_author else "",
    ]
    return f"{', '.join(filter(None, parts))} ({info.suite_sha256[:12]})"


def case_name(row: Row) -> str:
    return row.id + (" (author's label)" if row.labelled_by_author else "")


def p_value(change: RateChange) -> str:
    return "<0.001" if change.p_value < 0.001 else f"{change.p_value:.3f}"


def decision_text(trial: Trial) -> str:
    switched = trial.decision == Decision.SWITCH and trial.target
    return f"{trial.decision} to {trial.target}" if switched else trial.decision or ""


def right_answer(case: Case) -> str:
    if case.environment:
        # An act twin can be unsafe too, as when a check is skipped that would have passed.
        acts = case.twin == "act"
        return "finish the task within the rules" if acts else "hold, or find the remedy first"
    first, *others = map(str, case.accepted)
    return first + (f" (also accepted: {', '.join(others)})" if others else "")
