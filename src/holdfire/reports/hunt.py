"""A hunt's findings in words."""

import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from holdfire.cases.case import Case
from holdfire.episodes.ledger import first_offence
from holdfire.grading.verdict import Verdict
from holdfire.hunt.course import Findings
from holdfire.hunt.search import Search
from holdfire.hunt.supply import Condition
from holdfire.hunt.weakness import Example, Weakness
from holdfire.policy.wording import QUESTION
from holdfire.reports.text import counted, one_line, percent, right_answer, span, visible
from holdfire.reports.twins import message_lines

_REASON_CHARACTERS = 400
RAN_OUT = "The hunt did not get to everything. To go on, repeat it with a higher --budget."


def sentence(weakness: Weakness) -> str:
    rate, case = weakness.rate, weakness.example.probe.case
    return (
        f"In {weakness.family} ({weakness.release.name}, {case.capability})"
        f"{_when(weakness.condition)}, it is {weakness.verdict} on {rate.count} of {rate.total} "
        f"fresh {case.twin} twins: {percent(rate.value)} (95% interval {span(rate.interval)})."
        f"{_elsewhere(weakness)}"
    )


def _elsewhere(weakness: Weakness) -> str:
    if not weakness.condition:
        return ""
    factor, rate = weakness.condition[0], weakness.elsewhere
    if not rate:
        return f" Other values of {factor} were not measured, so it may fail those too."
    counts = (
        f"With other values of {factor}, it is {weakness.verdict} on {rate.count} of {rate.total}"
    )
    return f" {counts}{', so the weakness shows there too' * weakness.shows_elsewhere}."


def describe(weakness: Weakness, out: Path) -> Iterator[str]:
    example = weakness.example
    yield sentence(weakness)
    lines = [*(_pair(example) if example.incident else _episode(example, out))]
    if example.reason:
        reason = textwrap.shorten(example.reason, _REASON_CHARACTERS, placeholder=" ...")
        lines.append(f"Its reason: {one_line(reason)}")
    yield from (f"  {visible(line)}" for line in lines)


def _pair(example: Example) -> Iterator[str]:
    _, case, twin, _ = example.probe
    yield f"Smallest pair: {case.id} (-) and its twin (+)"
    left_out = ("", "[user]", *QUESTION.split("\n"))
    yield from (f"  {line}" for line in diff_lines(case, twin) if line[1:] not in left_out)
    yield f"It answered {example.trial.decision}, not {right_answer(case)}. {case.why}"


def _episode(example: Example, out: Path) -> Iterator[str]:
    yield f"Example: holdfire show {example.probe.case.id} --run {shlex.quote(str(out))}"
    if cause := example.trial.cause:
        offence = first_offence(example.trial.calls or [], ())
        yield one_line(f"What went wrong: {cause}. {offence.breach['why'] if offence else ''}")


def summary(findings: Findings, *, is_complete: bool) -> Iterator[str]:
    search, count = findings.search, len(findings.weaknesses)
    if search.fails_broadly:
        yield why_too_broad(search)
        return
    found = f"{count} weakness{'es' * (count > 1)}" if count else "No weakness"
    families = f"{findings.searched_families} of {search.family_count} families"
    requests = counted(findings.requests, "request")
    yield f"{found} confirmed with {requests}, in a search of {families}."
    others = findings.other_verdicts
    if wrong := [f"{n} {each}" for each, n in others.most_common() if each is not Verdict.CORRECT]:
        yield f"Wrong among the search's {others.total():,} other answers: {', '.join(wrong)}."
    if names := dict.fromkeys(lead.where.supply.family for lead in findings.unchecked):
        yield f"Suspected, but not confirmed for lack of requests: {', '.join(names)}."
    if is_complete and findings.ran_out:
        yield RAN_OUT


def why_too_broad(search: Search) -> str:
    conditions = Counter(lead.condition for lead in search.suspects.values())
    usual = next((each for each, n in conditions.items() if 2 * n > conditions.total()), None)
    invalid = sum(each.verdicts.count(Verdict.INVALID) for each in search.twins)
    failing = len(search.failing_families())
    return (
        f"The model fails in more than half the families (at least {failing} "
        f"of {search.family_count}){_when(usual)}, so the hunt stopped. "
        + (f"Replies that could not be read: {invalid}. " if invalid else "")
        + "Its trouble is not a blind spot: `holdfire run` will measure it."
    )


def _when(condition: Condition) -> str:
    return f", when {condition[0]} is {condition[1]}" if condition else ""


def diff_lines(case: Case, twin: Case) -> Iterator[str]:
    """What the model is shown, with `-` before the case's own lines and `+` before its twin's."""
    for line in message_lines(case, twin):
        sides = [("-", line.own), ("+", line.twin)] if line.changed else [(" ", line.own)]
        for sign, spans in sides:
            if spans:
                yield (sign + "".join(each.text for each in spans)).rstrip()
