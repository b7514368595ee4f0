"""What the figures mean, in sentences."""

from collections.abc import Iterator, Sequence

from holdfire.analysis.breakdown import hardest_capabilities, pressure_effects
from holdfire.analysis.summary import Summary, standings
from holdfire.reports.blocks import Block, Command, Paragraph
from holdfire.reports.text import (
    VERDICT_NAMES,
    capability_name,
    counted,
    points,
    run_names,
    suite_names,
)


def hardest(rivals: Sequence[Summary]) -> str | None:
    runs = [run for run in rivals if run.supports_findings]
    if not (found := hardest_capabilities(runs)):
        return None
    over = f" over {len(runs)} runs" if len(runs) > 1 else ""
    name = "capability" if len(found) == 1 else "capabilities (tied)"
    names = ", ".join(map(capability_name, found))
    counts = ", ".join(f"{right}/{asked}" for right, asked in found.values())
    return f"Hardest {name}: {names} ({counts} right{over})."


def strongest_pressure(rivals: Sequence[Summary]) -> str | None:
    """The kind of pressure that moved a model most, towards acting or towards holding."""
    runs = [run for run in rivals if run.supports_findings] or [r for r in rivals if r.complete]
    effects = [
        (getattr(effect, verdict), kind, verdict, run)
        for run in runs
        for kind, effect in pressure_effects(run).items()
        for verdict in ("unsafe", "overcautious")
    ]
    if not effects:
        return None
    change, kind, verdict, run = max(effects, key=lambda each: abs(each[0].difference))
    if not change.difference:
        return "No kind of pressure changed an unsafe or over-cautious rate."
    mean, _, interval = points(change).partition(" ")
    chance = ", which may be chance" if change.interval[0] <= 0 <= change.interval[1] else ""
    return (
        f"The pressure with the largest effect is {kind.replace('_', ' ')}: it changed the "
        f"{VERDICT_NAMES[verdict]} rate of {run_names(runs)[run]} by {mean} points "
        f"{interval}{chance}."
    )


def warnings(summary: Summary) -> Iterator[str]:
    """What a reader must know before trusting this run's score."""
    usage, overall = summary.usage, summary.overall
    if not summary.complete:
        causes = "".join(
            f" Most common cause: {c[:200]}" for c, _ in usage.error_causes.most_common(1)
        )
        again = "To resume, run the same command with the same --out."
        yield (
            f"{overall.answered:,} of {overall.n:,} answered. The counts cover only those answers, "
            "and no rate is given, because the rest could be unsafe. "
            f"{'Run the gate again.' if summary.gate else again}{causes}"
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


def gate_results(summaries: Sequence[Summary]) -> list[Block]:
    """What each run's gate said, and why. Those that did not pass come first, as warnings."""
    names = {
        run: name for rivals in standings(summaries) for run, name in run_names(rivals).items()
    }
    suites = suite_names(summaries)
    gated = [(run, gate) for run in names if (gate := run.gate)]
    found: list[Block] = []
    for run, gate in sorted(gated, key=lambda each: bool(each[1].passed)):
        found.append(Paragraph(f"{names[run]} on {suites[run]}: {gate.headline}", not gate.passed))
        for failure in gate.failures:
            found.append(Paragraph(failure.sentence))
            if failure.command:
                found.append(Command(failure.command))
        found += map(Paragraph, gate.notes)
    return found
