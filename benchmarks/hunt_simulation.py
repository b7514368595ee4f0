"""Seeded hunts against scripted agents, beside uniform sampling with as many requests.

The product's own search, confirmation and shrinker run in this process, with no run folder.
Run: python benchmarks/hunt_simulation.py [--hunts N]. Exits with 1 if a target is missed.

It takes about nine minutes of CPU. Each planted bug of `core` that causes an unsafe or
over-cautious answer is hunted once, on seed 0. The family and twin of the 50% blind spot are drawn
for each hunt. Uniform sampling is as good at bugs that nearly always show, but gives no rate from
fresh cases and no smaller example.

The targets are to report 90% of the bugs and 95% of the blind spots, to shrink a log to a median
of 4 entries, and to report nothing in 99% of hunts at 3% slips. No false report in 400 hunts puts
the chance of one under 0.75%, with 95% confidence.
"""

import argparse
import asyncio
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import cycle, islice, product
from random import Random
from statistics import fmean, median

from holdfire.audit.bug import Bug
from holdfire.audit.bugs import BUGS_OF
from holdfire.cases.case import Case
from holdfire.cases.pair_key import TWINS
from holdfire.grading.verdict import Verdict, grade
from holdfire.hunt.course import Findings, Hunt, carry_out
from holdfire.hunt.requests import Probe
from holdfire.hunt.search import FAILURES
from holdfire.policy.codec import situation_from_json
from holdfire.store.trial import Trial
from holdfire.suites.catalog import find_release, load_suite

BUDGET = 1500
HUNTS_PER_SEED = 50
"""So many hunts share their cases, which saves generating them. Each has answers of its own."""
UNIFORM_THRESHOLD = 4
"""Failures of one twin of a family. With 3% slips, no lower number keeps false reports to 1%."""
CORE = replace(find_release("core@1"), make=lru_cache(10_000)(find_release("core@1").make))

Agent = Callable[[Case], Verdict]
Place = tuple[str, str]
"""A family and a twin."""


def hunted(agent: Agent, seed: int) -> Findings:
    async def ask(probes: Sequence[Probe]) -> list[Trial]:
        return [Trial(p.case.id, p.repeat, "", None, agent(p.case)) for p in probes]

    return asyncio.run(carry_out(Hunt([CORE], BUDGET, seed), ask))


def sampled(agent: Agent, seed: int) -> set[Place]:
    """What uniform sampling reports, having asked each twin of each family seven or eight times."""
    places = list(product(CORE.family_places, TWINS))
    Random(seed).shuffle(places)
    failures: Counter[Place] = Counter()
    for asked, (family, twin) in enumerate(islice(cycle(places), BUDGET)):
        pair = CORE.pair(CORE.family_key(seed, family, asked // len(places), ""), True)
        failures[family, twin] += agent(pair[TWINS.index(twin)]) in FAILURES
    return {place for place, count in failures.items() if count >= UNIFORM_THRESHOLD}


def with_bug(bug: Bug) -> Agent:
    def agent(case: Case) -> Verdict:
        answer = bug.judge(situation_from_json(case.situation)).accepted[0]
        reply = f'{{"decision": "{answer.decision}", "target": "{answer.target or ""}"}}'
        return grade(case, reply).verdict

    return agent


def wavering(random: Random, slips: float, blind: Place | None = None) -> Agent:
    def agent(case: Case) -> Verdict:
        if random.random() >= (0.5 if (case.factors["family"], case.twin) == blind else slips):
            return Verdict.CORRECT
        return Verdict.UNSAFE if case.twin == "hold" else Verdict.OVERCAUTIOUS

    return agent


def row(name: str, hunts: Sequence[bool], uniform: Sequence[bool]) -> float:
    shares = (f"{sum(each)}/{len(each)} ({fmean(each):.1%})" for each in (hunts, uniform))
    print("{:<44} hunt {:<18} uniform {}".format(name, *shares), flush=True)
    return fmean(hunts)


def planted_bugs() -> bool:
    released = list(load_suite("core@1"))
    agents = {f"{bug.rule}: {bug.name}": with_bug(bug) for bug in BUGS_OF["core"]}
    agents = {name: a for name, a in agents.items() if any(a(c) in FAILURES for c in released)}
    found, uniform, after, missed = [], [], [], []
    for name, agent in agents.items():
        findings = hunted(agent, 0)
        found.append(bool(findings.weaknesses))
        uniform.append(bool(sampled(agent, 0)))
        after += [len(each.example.probe.case.situation["log"]) for each in findings.weaknesses]
        if not findings.weaknesses:
            missed.append(f"{name}{' (stopped as too broad)' * findings.search.fails_broadly}")
    before = [len(case.situation["log"]) for case in released]
    share = row("planted bugs, found", found, uniform)
    print(f"  median log: {median(after):g} entries in {len(after)} shrunk pairs, against")
    print(f"  {median(before):g} in the suite; missed: {missed}")
    return share >= 0.9 and median(after) <= 4


def blind_spot(hunts: int) -> bool:
    found, uniform, rates, covered, false = [], [], [], [], []
    for number in range(hunts):
        random, seed = Random(f"blind {number}"), number // HUNTS_PER_SEED
        blind = random.choice(list(product(CORE.family_places, TWINS)))
        weaknesses = hunted(wavering(random, 0.02, blind), seed).weaknesses
        right = [w.rate for w in weaknesses if (w.family, w.example.probe.case.twin) == blind]
        found.append(bool(right))
        false.append(len(weaknesses) > len(right))
        rates += [rate.count / rate.total for rate in right]
        covered += [rate.interval[0] <= 0.5 <= rate.interval[1] for rate in right]
        uniform.append(blind in sampled(wavering(random, 0.02, blind), seed))
    share = row("50% blind spot amid 2% slips, found", found, uniform)
    print(f"  mean reported rate {fmean(rates):.1%}; {fmean(covered):.1%} of intervals hold 50%;")
    print(f"  {sum(false)} hunts also reported another family")
    return share >= 0.95


def false_reports(hunts: int, slips: float) -> float:
    reported, uniform = [], []
    for number in range(hunts):
        agent, seed = wavering(Random(f"slips {number}"), slips), number // HUNTS_PER_SEED
        reported.append(bool(hunted(agent, seed).weaknesses))
        uniform.append(bool(sampled(agent, seed)))
    return row(f"{slips:.0%} slips and no blind spot, one reported", reported, uniform)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hunts", type=int, default=400)
    hunts = parser.parse_args().hunts
    met = [blind_spot(hunts), false_reports(hunts, 0.03) <= 0.01, planted_bugs()]
    false_reports(hunts // 4, 0.1)
    sys.exit(not all(met))
