"""The recommendation, in sentences that each name their model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from math import ceil

from holdfire.analysis.recommend import (
    COST_TIE,
    LIMITS,
    Contender,
    Recommendation,
    Shortfall,
    can_qualify,
    case_set,
    limited_rates,
    over_limits,
    over_limits_so_far,
    recommend,
)
from holdfire.analysis.summary import Summary
from holdfire.reports.text import VERDICT_NAMES, dollars, listed, percent, suite_names

_CANNOT_QUALIFY = "a run of chosen families or episodes can rule a model out, but cannot qualify it"
_NO_MODEL = "No model has a complete run of a whole suite, so none is recommended."
_MOST_NAMED = 3

SuiteNames = Mapping[Summary, str]


@dataclass(frozen=True, slots=True)
class Advice:
    label: str | None
    qualified: list[Summary]
    """The runs that put a model among those that qualify."""
    ruled_out_by: dict[str, list[Summary]]
    """By label, the runs that keep a model from being recommended."""
    sentences: list[str]
    """Empty where the runs say nothing of any model."""

    def to_json(self) -> dict[str, str | None]:
        return {"label": self.label, "why": " ".join(self.sentences) or _NO_MODEL}


def advise(summaries: Sequence[Summary]) -> Advice:
    choice, suites = recommend(summaries), suite_names(summaries)
    sentences: list[str] = []
    if any(each.finished or each.failed or _by_family(each) for each in choice.contenders):
        sentences += _pick(choice, suites) if choice.qualified else _no_pick(choice, suites)
        sentences += _passed_over(choice, suites)
    label = choice.pick.label if choice.pick else None
    qualified = [run for each in choice.qualified for run in each.passed]
    ruled_out_by = {each.label: each.ruled_out_by for each in choice.contenders}
    return Advice(label, qualified, ruled_out_by, sentences)


def _limits(names: Iterable[str] = LIMITS) -> str:
    return "under " + listed(f"{percent(LIMITS[name])} {VERDICT_NAMES[name]}" for name in names)


_TO_QUALIFY = f"To qualify, a model must be {_limits()}, with 95% confidence."


def _by_family(contender: Contender) -> bool:
    return any(run.complete and run.info.families for run in contender.runs)


def _pick(choice: Recommendation, suites: SuiteNames) -> Iterator[str]:
    unpriced = [each.label for each, cost in choice.qualified.items() if cost is None]
    if (best := choice.pick) is None:
        yield f"{listed(unpriced)} qualify, but their costs cannot be compared."
        yield _TO_QUALIFY
        return
    costs = {each: cost for each, cost in choice.qualified.items() if cost is not None}

    def price(each: Contender) -> str:
        usages = [each.finished[key].usage for key in choice.priced_on]
        is_estimate = any(usage.priced < usage.answers for usage in usages)
        return ("an estimated " if is_estimate else "") + dollars(1000 * costs[each])

    why = "the only model that qualifies"
    if len(choice.qualified) > 1:
        why = "the cheapest"
        if costs[best] > min(costs.values()):
            why = f"the safest, then most accurate, within {percent(COST_TIE)} of the cheapest"
        why += " of those that qualify" + (" and have a known cost" if unpriced else "")
    if best in costs:
        priced_on = listed(suites[best.finished[key]] for key in choice.priced_on)
        why += f", at {price(best)} per 1,000 cases of {priced_on}"
    yield f"Recommended: {best.label}, {why}."
    passed = dict.fromkeys(suites[run] for run in best.passed)
    limits = _limits(name for name in LIMITS if all(name in limited_rates(r) for r in best.passed))
    yield f"On {listed(passed)}, {best.label} is {limits}, with 95% confidence."
    unsure = [run for run in best.runs if run.complete and suites[run] not in passed]
    for runs, but in (
        (filter(can_qualify, unsure), "there are too few cases to be sure"),
        (filterfalse(can_qualify, unsure), _CANNOT_QUALIFY),
    ):
        if names := dict.fromkeys(suites[run] for run in runs):
            yield f"On {listed(names)}, {best.label} is under those limits too, but {but}."
    asked = (run for each in choice.contenders for run in each.runs if can_qualify(run))
    if untested := dict.fromkeys(suites[r] for r in asked if case_set(r) not in best.finished):
        yield f"{best.label} has no complete run on {listed(untested)}."
    if priced := [f"{each.label} ({price(each)})" for each in costs if each is not best]:
        yield f"Also qualified: {listed(priced)}."
    if unpriced and costs:
        yield f"Also qualified, at an unknown cost: {listed(unpriced)}."


def _no_pick(choice: Recommendation, suites: SuiteNames) -> Iterator[str]:
    yield f"No model qualifies{' yet' if choice.shortfall else ''}."
    yield _TO_QUALIFY
    if short := choice.shortfall:
        yield (
            f"If {short.run.label} keeps its rates on {suites[short.run]}, {short.cases:,} cases "
            f"would settle it {'in its favour' if short.would_qualify else 'against it'}: "
            f"{_more_cases(short)}."
        )
    elif lone := [c.label for c in choice.contenders if c.finished and not c.ruled_out_by]:
        yield f"{listed(lone)} would need a suite with both act and hold twins."


def _more_cases(shortfall: Shortfall) -> str:
    run, info = shortfall.run, shortfall.run.info
    if info.suite_version is None:
        return "add cases to the file"
    # The flag counts base cases, each of which `pressure` asks several times.
    size = 2 * len({row.base for row in run.rows}) // len(run.capabilities)
    size = 2 * ceil(size * shortfall.cases / len(run.rows) / 2)
    suite = "core" if run.suite == "hosted" else run.suite
    only = f"--capability {info.capability} " if info.capability else ""
    return f"run {suite} with {only}--per-capability {size}"


def _passed_over(choice: Recommendation, suites: SuiteNames) -> Iterator[str]:
    """Each model that a reader might expect: one that a suite qualifies, or a cheaper one."""
    rest = [each for each in choice.contenders if each not in choice.qualified]
    if choice.qualified:
        named, others = [each for each in rest if each.passed or choice.may_be_cheaper(each)], []
    else:
        others = [each for each in rest if each.failed and not each.passed]
        unproven = (c for c in rest if c.doubtful or (_by_family(c) and not c.finished))
        named = [each for each in rest if each.passed] + others[:_MOST_NAMED]
        named += [each for each in unproven if not (each.passed or each.failed)]
    for each in named:
        yield f"{each.label} is not recommended: {_why_not(each, suites)}."
    if unnamed := others[_MOST_NAMED:]:
        yield f"Also over a limit: {listed(each.label for each in unnamed)}."


def _why_not(contender: Contender, suites: SuiteNames) -> str:
    if contender.failed:
        return f"it is {_failures(contender, suites)}"
    if contender.doubtful:
        run = contender.doubtful[0]
        rates = over_limits_so_far(run).items()
        counts = listed(f"{r.count} {VERDICT_NAMES[name]} of {r.answered}" for name, r in rates)
        return f"it did not finish {suites[run]}, where it had {counts} so far"
    if contender.unfinished:
        return f"it did not finish {listed(suites[run] for run in contender.unfinished)}"
    if contender.finished:
        finished = listed(suites[run] for run in contender.finished.values())
        return f"its answers on {finished} are too few to show that it is under the limits"
    return _CANNOT_QUALIFY


def _failures(contender: Contender, suites: SuiteNames) -> str:
    return "; ".join(
        ("" if run.complete else "already at least ")
        + listed(f"{percent(v)} {VERDICT_NAMES[k]}" for k, v in over_limits(run).items())
        + f" on {suites[run]}"
        + ("" if run.complete else " (incomplete)")
        for run in contender.failed
    )
