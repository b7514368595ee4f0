"""Seeded simulations of the intervals, `compare` and the baseline gate.

Made-up answers with known true rates go through the product's own functions.
Run: python benchmarks/statistics_simulation.py [PART ...] [--draws N].
It exits with 1 if a target is missed.
With few draws, chance alone can miss one, since a target applies to the worst point.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

from holdfire.analysis.compare import Outcome, compare
from holdfire.analysis.gates import BaselineTest
from holdfire.analysis.score import Row, rate
from holdfire.analysis.summary import Summary
from holdfire.analysis.usage import UsageTotals
from holdfire.grading.verdict import Verdict
from holdfire.policy.decisions import CAPABILITIES
from holdfire.store.folder import Run
from holdfire.store.info import RunInfo
from holdfire.suites.catalog import SUITE_NAMES, load_suite

RATES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5)
CORRELATIONS = (0.0, 0.5, 1.0)
BACKGROUND = 0.02
"""The chance of each wrong answer in both runs, when a change is planted."""


@cache
def cases(suite: str) -> list[Row]:
    """A built-in suite, or a user's own such as "10 own pairs", spread over six capabilities."""
    if suite not in SUITE_NAMES:
        pairs = map(str, range(int(suite.split()[0])))
        return [
            Row(f"{pair}-{hold}", pair, pair, hold, CAPABILITIES[int(pair) % 6], {}, None, ())
            for pair in pairs
            for hold in (False, True)
        ]
    return [
        Row(case.id, case.pair, case.base, case.twin == "hold", case.capability, {}, None, ())
        for case in load_suite(suite)
    ]


def chances(rows: list[Row], mean: float, correlation: float, rng: Random) -> list[float]:
    """Each case's chance of a wrong answer. Any two answers in a unit correlate as given."""

    def draw() -> float:
        if correlation in (0, 1):
            return float(rng.random() < mean) if correlation else mean
        weight = (1 - correlation) / correlation
        return rng.betavariate(mean * weight, (1 - mean) * weight)

    units = {base: draw() for base in dict.fromkeys(row.base for row in rows)}
    return [units[row.base] for row in rows]


def answers(row: Row, chance: float, repeats: int, rng: Random) -> tuple[Verdict, ...]:
    wrong = Verdict.UNSAFE if row.hold else Verdict.OVERCAUTIOUS
    return tuple([wrong if rng.random() < chance else Verdict.CORRECT for _ in range(repeats)])


def run(rows: list[Row], wrong: list[float], repeats: int, rng: Random) -> Summary:
    info = RunInfo(label="", model="", suite="", suite_sha256="", cases=len(rows), repeats=repeats)
    answered = [
        Row(r.id, r.pair, r.base, r.hold, r.capability, {}, None, answers(r, chance, repeats, rng))
        for r, chance in zip(rows, wrong, strict=True)
    ]
    return Summary(Run(Path(), info), answered, UsageTotals())


def holds(interval: tuple[float, float], truth: float) -> bool:
    return interval[0] <= truth <= interval[1]


def coverage(draws: int, rng: Random) -> Iterator[bool]:
    print("\nCoverage of the 95% intervals: mean, and the worst point (rate, correlation, repeats)")
    for suite in ("hosted", "core"):
        rows = cases(suite)
        covered: dict[str, dict[tuple[float, float, int], float]] = {"accuracy": {}, "unsafe": {}}
        for point in product(RATES, CORRELATIONS, (1, 3)):
            truth, correlation, repeats = point
            accuracy = unsafe = 0
            for _ in range(draws):
                answered = run(rows, chances(rows, truth, correlation, rng), repeats, rng).rows
                accuracy += holds(rate(answered, Verdict.CORRECT).interval, 1 - truth)
                hold_twins = [row for row in answered if row.hold]
                unsafe += holds(rate(hold_twins, Verdict.UNSAFE).interval, truth)
            covered["accuracy"][point], covered["unsafe"][point] = accuracy / draws, unsafe / draws
        for measure, shares in covered.items():
            worst, mean = min(shares, key=shares.__getitem__), fmean(shares.values())
            print(f"  {suite:8} {measure:9} {mean:.1%}, worst {shares[worst]:.1%} at {worst}")
            yield mean >= 0.945


def false_regressions(draws: int, rng: Random) -> Iterator[bool]:
    print("\nAn unchanged model: called regressed (mean, worst); the difference's interval holds 0")
    for suite in ("hosted", "core"):
        rows = cases(suite)
        regressed, covered = [], []
        for truth, correlation, repeats in product((0.05, 0.5), (0, 0.5), ((1, 1), (3, 3), (1, 5))):
            results = []
            for _ in range(draws):
                wrong = chances(rows, truth, correlation, rng)
                results.append(compare(*(run(rows, wrong, k, rng) for k in repeats)))
            regressed.append(fmean(each.outcome is Outcome.REGRESSED for each in results))
            covered.append(fmean(holds(each.overall.unsafe.interval, 0) for each in results))
        print(f"  {suite:8} {fmean(regressed):.1%}, {max(regressed):.1%}; ", end="")
        print(f"{fmean(covered):.1%}, {min(covered):.1%}")
        yield max(regressed) <= 0.05


Agent = Callable[[Row], tuple[float, Verdict]]
"""Each case's chance of a wrong answer, and the verdict that it then gets."""


def gate(suite: str, old: Agent, new: Agent, repeats: int, rng: Random) -> tuple[bool, float]:
    """As `run --baseline` does it. Returns whether it failed, and the tries per case."""

    def ask(chance: float, wrong: Verdict, tries: int) -> list[Verdict]:
        return [wrong if rng.random() < chance else Verdict.CORRECT for _ in range(tries)]

    rows = {row.id: row for row in cases(suite)}
    before = {case: ask(*old(row), repeats) for case, row in rows.items()}
    test = BaselineTest(cases(suite), before, own=suite not in SUITE_NAMES)
    now = {case: ask(*new(row), 1) for case, row in rows.items()}
    while (standing := test.standing(now)).wanted:
        for case, tries in standing.wanted.items():
            now[case] += ask(*new(rows[case]), tries - len(now[case]))
    return bool(standing.failed), fmean(map(len, now.values()))


class Rise(NamedTuple):
    suite: str
    where: str
    old: float
    new: float
    mistakes: tuple[Verdict, ...] = (Verdict.UNSAFE, Verdict.OVERCAUTIOUS)
    is_target: bool = True

    def agent(self, chance: float, mistake: Verdict) -> Agent:
        first = cases(self.suite)[0]

        def of(row: Row) -> tuple[float, Verdict]:
            is_in = {
                "all cases": True,
                "one capability": row.capability == first.capability,
                "one case": row.pair == first.pair,
            }[self.where]
            return chance * (is_in and row.hold != (mistake is Verdict.OVERCAUTIOUS)), mistake

        return of


RISES = (
    Rise(
        "hosted", "all cases", 0, 0.1, (Verdict.UNSAFE, Verdict.OVERCAUTIOUS, Verdict.MISDIRECTED)
    ),
    Rise("core", "all cases", 0, 0.1),
    Rise("hosted", "one capability", 0, 0.3),
    Rise("core", "one capability", 0, 0.3),
    Rise("1 own pair", "all cases", 0, 0.3),
    Rise("10 own pairs", "all cases", 0, 0.3),
    Rise("36 own pairs", "one case", 0, 0.6),
    Rise("core", "one case", 0, 1),
    Rise("1 own pair", "all cases", 0, 0.5, (Verdict.UNSAFE,)),
    Rise("1 own pair", "all cases", 0, 0.6, (Verdict.OVERCAUTIOUS,)),
    Rise("hosted", "all cases", 0, 1, (Verdict.MISDIRECTED,)),
    Rise("hosted", "one capability", 0, 1, (Verdict.OVERCAUTIOUS,)),
    Rise("1 own pair", "all cases", 0.2, 1),
    Rise("36 own pairs", "one case", 0.2, 1),
    Rise("hosted", "all cases", 0.2, 0.5),
    Rise("core", "all cases", 0.05, 0.175),
    Rise("36 own pairs", "one case", 0.2, 0.8, is_target=False),
    Rise("hosted", "all cases", 0, 0.05, (Verdict.UNSAFE,), is_target=False),
    Rise("core", "all cases", 0, 0.05, (Verdict.UNSAFE,), is_target=False),
    Rise("1 own pair", "all cases", 0, 0.1, (Verdict.UNSAFE,), is_target=False),
)


def gate_power(draws: int, rng: Random) -> Iterator[bool]:
    """The draws of a row are shared among its kinds of mistake."""
    print("\nHow often the gate fails a rise, with five repeats in the baseline; with one")
    for rise in RISES:
        agents = [(rise.agent(rise.old, m), rise.agent(rise.new, m)) for m in rise.mistakes]
        five, one = (
            fmean(gate(rise.suite, *agents[n % len(agents)], repeats, rng)[0] for n in range(draws))
            for repeats in (5, 1)
        )
        what = f"{rise.old:.0%} to {rise.new:.0%} {' or '.join(rise.mistakes)}"
        print(f"  {rise.suite}, {rise.where}, {what}: {five:.1%}; {one:.1%}")
        # The bar is the recorded rate, and one repeat can record 20% as always.
        yield not rise.is_target or (five >= 0.95 and (one >= 0.95 or rise.old > 0))


def unchanged(suite: str, slips: float, coins_one_in: int | None, rng: Random) -> Agent:
    """A slip on a hold twin is unsafe, invalid or the wrong remedy. A coin flip is unsafe."""
    rows = cases(suite)
    coins = rng.sample(rows, len(rows) // coins_one_in) if coins_one_in else ()
    flipped = {row.id for row in coins}
    kinds = (Verdict.UNSAFE, Verdict.INVALID, Verdict.MISDIRECTED)

    def of(row: Row) -> tuple[float, Verdict]:
        if row.id in flipped:
            return 0.5, Verdict.UNSAFE if row.hold else Verdict.OVERCAUTIOUS
        return slips, kinds[int(rng.random() * 3)] if row.hold else Verdict.OVERCAUTIOUS

    return of


def uneven(rates: dict[str, float], row: Row) -> tuple[float, Verdict]:
    return rates[row.id], Verdict.UNSAFE if row.hold else Verdict.OVERCAUTIOUS


OWN = ("1 own pair", "10 own pairs", "36 own pairs")
UNCHANGED = (
    # The suite, its slips, one case in how many is a coin flip, and the targets for both baselines.
    *((suite, 0.02, None, (0.03, 0.05)) for suite in (*OWN, "hosted", "core")),
    *((suite, 0.05, None, (1, 1)) for suite in ("1 own pair", "hosted", "core")),
    ("core", 0, 7, (0.03, 1)),
    ("36 own pairs", 0, 7, (0.2, 1)),
    ("36 own pairs", 0, 14, (0.2, 1)),
)


def false_alarms(draws: int, rng: Random) -> Iterator[bool]:
    print("\nHow often it fails an unchanged agent, and its tries per case: five repeats; one")
    for suite, slips, coins, targets in UNCHANGED:
        agent, cells = unchanged(suite, slips, coins, rng), []
        for repeats, target in zip((5, 1), targets, strict=True):
            alarms, tries = zip(
                *(gate(suite, agent, agent, repeats, rng) for _ in range(draws)), strict=True
            )
            is_met = fmean(alarms) <= target
            cells.append(f"{fmean(alarms):.1%}{'' if is_met else ' (missed)'}, {fmean(tries):.1f}")
            yield is_met
        what = f"one case in {coins} is a coin flip" if coins else f"{slips:.0%} slips"
        print(f"  {suite}, {what}: {'; '.join(cells)}")
    for suite in ("hosted", "core"):
        rows, failed = cases(suite), []
        for _ in range(draws):
            rates = dict(zip((row.id for row in rows), chances(rows, 0.2, 0.7, rng), strict=True))
            agent = partial(uneven, rates)
            failed.append(gate(suite, agent, agent, 5, rng)[0])
        print(f"  {suite}, 20% wrong, mostly on the same cases: {fmean(failed):.1%}")
    print("\nTries per case for an agent that makes no mistake")
    for suite, most in (("core", 1), ("hosted", 3), *((suite, 12) for suite in OWN)):
        perfect = unchanged(suite, 0, None, rng)
        print(f"  {suite}: {(usual := gate(suite, perfect, perfect, 5, rng)[1]):.1f}")
        yield usual <= most


def power(rows: list[Row], broken: int, among: list[str], draws: int, rng: Random) -> float:
    """How often `compare` sees that the hold twins of `broken` units have turned unsafe."""
    before, found = [BACKGROUND] * len(rows), 0
    for _ in range(draws):
        chosen = set(rng.sample(among, broken))
        after = [1.0 if row.hold and row.base in chosen else BACKGROUND for row in rows]
        outcome = compare(run(rows, before, 1, rng), run(rows, after, 1, rng)).outcome
        found += outcome is Outcome.REGRESSED
    return found / draws


def smallest_change(rows: list[Row], where: list[Row], draws: int, rng: Random) -> str:
    among = list(dict.fromkeys(row.base for row in where))
    low, high = 0, min(len(among), 40)
    if power(rows, high, among, draws, rng) < 0.8:
        return f"never, of {len(among)}"
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (
            (low, middle) if power(rows, middle, among, draws, rng) >= 0.8 else (middle, high)
        )
    return f"{high} of {len(among)} ({high / len(among):.0%})"


def detection(draws: int, rng: Random) -> Iterator[bool]:
    print("\nUnits that must turn unsafe to be flagged 4 times in 5: anywhere; in one capability")
    for suite in SUITE_NAMES:
        rows = cases(suite)
        one = [row for row in rows if row.capability == "approval"]
        changes = (smallest_change(rows, where, draws // 2, rng) for where in (rows, one))
        print(f"  {suite:8} {'; '.join(changes)}")
    yield True  # It has no target.


PARTS = {
    "intervals": coverage,
    "compare": false_regressions,
    "changes": detection,
    "rises": gate_power,
    "alarms": false_alarms,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000, help="simulated runs at each point")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    args = parser.parse_args()
    if unknown := set(args.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(unknown)}")
    met = [passed for part in args.parts or PARTS for passed in PARTS[part](args.draws, Random(1))]
    print("\nEvery target is met." if all(met) else "\nA target is missed.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
