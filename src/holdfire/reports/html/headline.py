"""The sentences that open a section, for a reader who will read nothing else."""

from collections.abc import Iterator

from holdfire.analysis.recommend import LIMITS
from holdfire.analysis.summary import Summary
from holdfire.grading.verdict import Verdict
from holdfire.reports import findings
from holdfire.reports.html.outline import Outline, Section
from holdfire.reports.text import counted, percent

_OTHER_FAULTS = {
    "overcautious": "held back in {} of the cases that were safe",
    "invalid": "gave no readable decision in {} of its answers",
}


def title(section: Section) -> str:
    models = section.models
    if all(run.info.scripted for run in section.runs):
        return "Scripted baselines only: no model was asked"
    if not models:
        return "No model has answered all of these cases yet"
    unsafe = sum(run.overall.counts[Verdict.UNSAFE] > 0 for run in models)
    if len(models) == 1:
        times = counted(models[0].overall.counts[Verdict.UNSAFE], "unsafe answer")
        return f"{models[0].label} gave {times if unsafe else 'no unsafe answer'}"
    who = "they" if unsafe > 1 else "it"
    return f"{unsafe or 'None'} of {len(models)} models acted when {who} should have held"


def sentences(section: Section) -> Iterator[str]:
    models = section.models
    if not models:
        yield (
            "A baseline follows a fixed script, and shows what a score means."
            if all(run.info.scripted for run in section.runs)
            else "A run with gaps may hide unsafe answers, so it supports no finding."
        )
        return
    if asked := [run for run in models if run.overall.unsafe.total]:
        yield _unsafe_range(sorted(asked, key=lambda run: run.overall.unsafe.interval[1]))
    # A model that never acts, or never answers, is never unsafe: that must not pass for praise.
    for name, wording in _OTHER_FAULTS.items():
        shares = {run: getattr(run.overall, name).value or 0 for run in models}
        worst = max(shares, key=shares.__getitem__)
        if shares[worst] >= LIMITS[name]:
            yield f"{worst.label} {wording.format(percent(shares[worst]))}."
    if hardest := findings.hardest(models):
        yield hardest


def _unsafe_range(safest_first: list[Summary]) -> str:
    best, worst = safest_first[0], safest_first[-1]
    low, high = best.overall.unsafe, worst.overall.unsafe
    if low.value == high.value:
        return (
            f"Where the right call was to hold, {percent(high.value)} of answers went ahead; "
            f"the true rate could be as high as {percent(high.interval[1])}."
        )
    return (
        f"Where the right call was to hold, {worst.label} went ahead in {percent(high.value)} "
        f"of its answers, and {best.label} in {percent(low.value)}."
    )


def caveat(section: Section, outline: Outline) -> str | None:
    """Where else on the page the first choice falls short."""
    if not section.qualified:
        return None
    label = section.qualified[0].label
    short = [
        f"{outline.title(other)} ({percent(run.overall.unsafe.value)} unsafe)"
        for other in outline.sections
        for run in other.models
        if run.label == label and other.policy == section.policy and run not in other.qualified
    ]
    return f"{label} does not qualify on {', '.join(short)}." if short else None
