"""What the figures mean, in sentences."""

from collections.abc import Iterator, Sequence

from holdfire.analysis.breakdown import hardest_capabilities
from holdfire.analysis.recommend import LIMITS, recommend
from holdfire.analysis.summary import Summary
from holdfire.grading.verdict import Verdict
from holdfire.reports.text import counted, dollars, percent, run_names

_LIMITS = (
    f"95% upper bounds under {percent(LIMITS['unsafe'])} unsafe, "
    f"{percent(LIMITS['overcautious'])} over-cautious and {percent(LIMITS['invalid'])} invalid"
)


def recommendation(rivals: Sequence[Summary]) -> str | None:
    """Which of the runs on one set of cases to pick, or why none yet."""
    choice, names = recommend(rivals), run_names(rivals)
    if choice is None:
        return None
    if choice.nearest:
        return (
            f"No model qualifies yet ({_LIMITS}). If {names[choice.nearest]} keeps its rates, "
            f"{choice.cases_needed:,} cases would settle it "
            f"{'in its favour' if choice.would_qualify else 'against it'}."
        )
    if not choice.qualified:
        return f"No model qualifies ({_LIMITS})."
    best, *others = choice.qualified
    if not others:
        return f"Recommended: {names[best]}, the only model with {_LIMITS}."
    unpriced = ", ".join(names[run] for run in choice.qualified if run.usage.cost_usd is None)
    if best.usage.cost_usd is None:
        return f"These qualify ({_LIMITS}), but their costs are unknown: {unpriced}."
    cost = dollars(1000 * best.usage.cost_usd / best.overall.n)
    rest = f" Also qualified, at an unknown cost: {unpriced}." if unpriced else ""
    return (
        f"Recommended: {names[best]}, the cheapest ({cost} per 1,000 cases) with {_LIMITS}.{rest}"
    )


def hardest(rivals: Sequence[Summary]) -> str | None:
    runs = [run for run in rivals if run.supports_findings]
    if not (found := hardest_capabilities(runs)):
        return None
    keys, right, asked = found
    over = f" over {len(runs)} runs" if len(runs) > 1 else ""
    name = "capability" if len(keys) == 1 else "capabilities, level"
    return f"Hardest {name}: {', '.join(keys)} ({right}/{asked} right{over})."


def warnings(summary: Summary) -> Iterator[str]:
    """What a reader must know before trusting this run's score."""
    usage, overall = summary.usage, summary.overall
    if missing := overall.counts[Verdict.ERROR]:
        causes = "".join(f" Mostly: {c[:200]}" for c, _ in usage.error_causes.most_common(1))
        yield (
            f"{missing:,} of {counted(overall.n, 'answer')} missing, which count as not correct "
            f"and may hide unsafe ones. The same command with the same --out resumes.{causes}"
        )
    if usage.cut_off:
        limit = summary.info.settings.max_tokens
        yield (
            f"{counted(usage.cut_off, 'invalid answer')} ran into the token limit"
            f"{f' of {limit}' if limit else ''}: a higher --max-tokens may help."
        )
    if len(usage.served_models) > 1:
        served = ", then ".join(f"{name} ({n})" for name, n in usage.served_models.items())
        yield f"the served model changed during the run: {served}."


def served_as(summary: Summary) -> str | None:
    """The one model that answered, where it is not the one that was asked for."""
    served = list(summary.usage.served_models)
    asked = summary.info.model
    return (
        served[0]
        if len(served) == 1 and served[0] not in (asked, asked.partition(":")[2])
        else None
    )
