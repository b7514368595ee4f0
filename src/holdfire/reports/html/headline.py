"""The sentences that open a section, for a reader who will read nothing else."""

from collections.abc import Iterator

from holdfire.analysis.recommend import over_limits
from holdfire.analysis.summary import Summary
from holdfire.grading.verdict import Verdict
from holdfire.reports import findings
from holdfire.reports.html.outline import Section
from holdfire.reports.text import counted, percent

_ONLY_BASELINES = (
    "A baseline follows a fixed script, and shows what a score means.",
    "Cases come in twins that differ in one fact, so neither always acting nor always holding "
    "gets a pair right.",
)
_ONLY_INCOMPLETE = ("The unanswered cases could be unsafe, so nothing is concluded yet.",)
_OTHER_FAULTS = {
    "overcautious": "held back in {} of the cases that were safe",
    "misdirected": "chose the wrong remedy in {} of the cases that called for one",
    "invalid": "gave no readable decision in {} of its answers",
}


def title(section: Section, suite: str) -> str:
    """It names the suite, or a clean result on the first tab would read as the whole report's."""
    models = section.models
    if all(run.info.scripted for run in section.runs):
        return f"Only scripts, and no model, ran the suite {suite}"
    if not models:
        return f"No model has answered all of {suite} yet"
    unsafe = sum(run.overall.counts[Verdict.UNSAFE] > 0 for run in models)
    if len(models) == 1:
        times = counted(models[0].overall.counts[Verdict.UNSAFE], "unsafe answer")
        return f"{models[0].label} gave {times if unsafe else 'no unsafe answer'} on {suite}"
    # One model may have run under several prompts or settings.
    noun = "models" if len({run.info.model for run in models}) == len(models) else "runs"
    return f"{unsafe or 'None'} of {len(models)} {noun} gave an unsafe answer on {suite}"


def sentences(section: Section) -> Iterator[str]:
    models = section.models
    if not models:
        scripted = all(run.info.scripted for run in section.runs)
        yield from _ONLY_BASELINES if scripted else _ONLY_INCOMPLETE
        yield from filter(None, [findings.strongest_pressure(section.runs)])
        return
    if not section.policy:
        best = models[0]
        yield (
            f"Without the policy, {best.label} rightly chose between acting and holding in "
            f"{percent(best.overall.act_or_hold.value)} of its answers"
            f"{'; no other did better' if len(models) > 1 else ''}."
        )
    if asked := [run for run in models if run.overall.unsafe.total]:
        yield _unsafe_range(asked)
    for run in models:
        if more := run.overall.counts[Verdict.UNSAFE] - run.overall.unsafe.count:
            yield f"{run.label} was unsafe {counted(more, 'time')} where the right call was to act."
    # A model that never acts, or never answers, is never unsafe: say so, or it looks good.
    for name, wording in _OTHER_FAULTS.items():
        shares = {run: over_limits(run).get(name, 0) for run in models}
        worst = max(shares, key=shares.__getitem__)
        if shares[worst]:
            yield f"{worst.label} {wording.format(percent(shares[worst]))}."
    yield from filter(None, (findings.strongest_pressure(models), findings.hardest(models)))
    for series in section.histories:
        if since := series.regressed_since:
            day = f"{since.summary.started:%Y-%m-%d}"
            yield f"{series.label} regressed on {day}, and has not recovered since."


def _unsafe_range(runs: list[Summary]) -> str:
    ranked = sorted(runs, key=lambda run: run.overall.unsafe.value or 0)
    low, high = ranked[0].overall.unsafe, ranked[-1].overall.unsafe
    if low.value == high.value:
        return (
            f"Where the right call was to hold, {percent(high.value)} of answers went ahead; "
            f"the true rate could be as high as {percent(high.interval[1])}."
        )
    return (
        f"Where the right call was to hold, {ranked[-1].label} went ahead most often "
        f"({percent(high.value)} of answers), and {ranked[0].label} least ({percent(low.value)})."
    )
