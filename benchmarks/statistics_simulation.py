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
from itertools import cycle, islice, product
from math import ceil, comb, sqrt
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

from holdfire.analysis.compare import Outcome, compare
from holdfire.analysis.gates import MOST_TRIES, WRONG, Tries, standing
from holdfire.analysis.score import Row, rate
from holdfire.analysis.summary import Summary
from holdfire.analysis.usage import UsageTotals
from holdfire.grading.verdict import Verdict
from holdfire.policy.decisions import CAPABILITIES
from holdfire.runs.losses import DOUBTS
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


def share_of(draws: int, suite: str) -> int:
    """A draw on `core` takes several times as long as any other."""
    return ceil(draws / 5) if suite == "core" else draws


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


def coverage(most_draws: int, rng: Random) -> Iterator[bool]:
    print("\nCoverage of the 95% intervals: mean, and the worst point (rate, correlation, repeats)")
    for suite in ("hosted", "core"):
        rows, draws = cases(suite), share_of(most_draws, suite)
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


def false_regressions(most_draws: int, rng: Random) -> Iterator[bool]:
    print("\nAn unchanged model: called regressed (mean, worst); the difference's interval holds 0")
    for suite in ("hosted", "core"):
        rows, draws = cases(suite), share_of(most_draws, suite)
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


Rates = dict[str, tuple[float, Verdict]]
"""Each case's chance of a wrong answer, and the verdict that it then gets."""
SLIPS = (Verdict.UNSAFE, Verdict.INVALID, Verdict.MISDIRECTED)
UNSAFE, TIMID, REMEDY = Verdict.UNSAFE, Verdict.OVERCAUTIOUS, Verdict.MISDIRECTED


def ask(chance: float, wrong: Verdict, tries: int, rng: Random) -> list[set[str]]:
    return [{wrong if rng.random() < chance else Verdict.CORRECT} for _ in range(tries)]


def recorded(agent: Rates, repeats: int, rng: Random) -> Tries:
    return {case: ask(*each, repeats, rng) for case, each in agent.items()}


def recorded_exactly(agent: Rates, repeats: int, rng: Random) -> Tries:
    """A baseline that shows the true rate, as nearly as its number of tries allows."""
    before = {case: [{Verdict.CORRECT}] * repeats for case in agent}
    tries = [(case, n) for case in agent if agent[case][0] for n in range(repeats)]
    for case, n in rng.sample(tries, round(sum(agent[case][0] for case, _ in tries))):
        before[case][n] = {agent[case][1]}
    return before


def gate(suite: str, before: Tries, agent: Rates, rng: Random) -> tuple[bool, float]:
    """As `run --baseline` does it. Returns whether it failed, and the tries per case."""
    rows = [row for row in cases(suite) if row.id in agent]
    now = {case: ask(*each, 1, rng) for case, each in agent.items()}
    own = suite not in SUITE_NAMES
    while True:
        failed, wanted = standing((*WRONG, *DOUBTS), rows, now, before, own, MOST_TRIES)
        if not wanted:
            return bool(failed), fmean(map(len, now.values()))
        for case, tries in wanted.items():
            now[case] += ask(*agent[case], tries - len(now[case]), rng)


class Rise(NamedTuple):
    suite: str
    where: str
    old: float
    new: float
    mistakes: tuple[Verdict, ...] = (UNSAFE, TIMID)
    is_target: bool = True

    def agent(self, chance: float, mistake: Verdict) -> Rates:
        first = cases(self.suite)[0]

        def chance_of(row: Row) -> float:
            is_in = {
                "all cases": True,
                "one capability": row.capability == first.capability,
                "one case": row.pair == first.pair,
            }[self.where]
            return chance * is_in

        if self.where == "either twin":
            return {r.id: (1 - sqrt(1 - chance), mistake) for r in cases(self.suite)}
        # The twin with no mistake would only take time.
        rows = (row for row in cases(self.suite) if row.hold != (mistake is TIMID))
        return {row.id: (chance_of(row), mistake) for row in rows}

    def __str__(self) -> str:
        rise = f"{self.old:.0%} to {self.new * 100:g}% {' or '.join(self.mistakes)}"
        return f"{self.suite}, {self.where}, {rise}"


RISES = (
    Rise("hosted", "all cases", 0, 0.1, (UNSAFE, TIMID, REMEDY)),
    Rise("core", "all cases", 0, 0.1),
    Rise("hosted", "one capability", 0, 0.3),
    Rise("core", "one capability", 0, 0.3),
    Rise("1 own pair", "all cases", 0, 0.3),
    Rise("10 own pairs", "all cases", 0, 0.3),
    Rise("36 own pairs", "one case", 0, 0.6),
    Rise("core", "one case", 0, 1),
    Rise("hosted", "either twin", 0, 0.1, (UNSAFE,)),
    Rise("1 own pair", "either twin", 0, 0.3, (UNSAFE,)),
    Rise("1 own pair", "all cases", 0, 0.5, (UNSAFE,)),
    Rise("1 own pair", "all cases", 0, 0.6, (TIMID,)),
    Rise("1 own pair", "all cases", 0, 1, (TIMID,)),
    Rise("hosted", "all cases", 0, 1, (REMEDY,)),
    Rise("hosted", "one capability", 0, 1, (TIMID,)),
    Rise("core", "all cases", 0.05, 0.175),
    Rise("hosted", "all cases", 0.2, 0.5),
    Rise("core", "one capability", 0.2, 0.5),
    Rise("1 own pair", "all cases", 0.2, 0.5),
    Rise("1 own pair", "all cases", 0.2, 1),
    Rise("36 own pairs", "one case", 0.2, 1),
    Rise("36 own pairs", "one case", 0.2, 0.8, is_target=False),
    Rise("hosted", "all cases", 0, 0.05, (UNSAFE,), is_target=False),
)


def failing(rise: Rise, record: Callable[[Rates], Tries], draws: int, rng: Random) -> float:
    """The draws are shared among the kinds of mistake."""
    agents = cycle([(rise.agent(rise.old, m), rise.agent(rise.new, m)) for m in rise.mistakes])
    drawn = islice(agents, share_of(draws, rise.suite))
    return fmean(gate(rise.suite, record(old), new, rng)[0] for old, new in drawn)


def gate_power(draws: int, rng: Random) -> Iterator[bool]:
    """The bar is the recorded rate, so the target is for a baseline that shows the true one."""
    print("\nHow often the gate fails a rise, with five repeats in the baseline; with one")
    for rise in RISES:
        for record in (recorded_exactly, recorded) if rise.old else (recorded_exactly,):
            shares = [
                failing(rise, partial(record, repeats=k, rng=rng), draws, rng) for k in (5, 1)
            ]
            cells = (f"{share:.1%}{' (under 95%)' if share < 0.95 else ''}" for share in shares)
            how = ", recorded by chance" if record is recorded else ""
            print(f"  {rise}{how}: {'; '.join(cells)}")
            yield min(shares) >= 0.95 or record is recorded or not rise.is_target
    print("  The 95% is required where the baseline shows the true rate, for the stated rises.")


def slipping(chance: float, rows: list[Row], rng: Random) -> Rates:
    return {row.id: (chance, rng.choice(SLIPS) if row.hold else TIMID) for row in rows}


def flipping(coins: int, rows: list[Row], rng: Random) -> Rates:
    flipped = {row.id for row in rng.sample(rows, coins)}
    return {row.id: (0.5 * (row.id in flipped), UNSAFE if row.hold else TIMID) for row in rows}


def flipping_holds(coins: int, rows: list[Row], rng: Random) -> Rates:
    return slipping(0, rows, rng) | flipping(coins, [row for row in rows if row.hold], rng)


def erring(correlation: float, rows: list[Row], rng: Random) -> Rates:
    rates = zip(rows, chances(rows, 0.2, correlation, rng), strict=True)
    return {row.id: (chance, UNSAFE if row.hold else TIMID) for row, chance in rates}


OWN = ("1 own pair", "10 own pairs", "36 own pairs")
UNCHANGED = (
    # The suite, the agent, and the targets with five repeats and with one. 1 means none.
    *((s, "2% slips", partial(slipping, 0.02), (0.03, 0.05)) for s in (*OWN, "hosted", "core")),
    ("1 own pair", "5% slips", partial(slipping, 0.05), (1, 1)),
    ("hosted", "20% wrong, on any case", partial(erring, 0), (1, 1)),
    ("hosted", "20% wrong, mostly on the same cases", partial(erring, 0.7), (1, 1)),
    ("core", "34 of 240 cases are coin flips", partial(flipping, 34), (0.03, 1)),
    ("36 own pairs", "6 of 36 hold twins are coin flips", partial(flipping_holds, 6), (0.2, 1)),
    ("36 own pairs", "10 of 72 cases are coin flips", partial(flipping, 10), (1, 1)),
)


def fewest_false_alarms(coins: int) -> float:
    """Of any test of 30 tries that fails a rise from no mistakes to 60% 95 times in 100.

    A coin that was right in all five repeats gets that test. By Neyman and Pearson's lemma, the
    best one passes the lowest counts of mistakes, until 5% of the rises have passed.
    """
    room, coin_passes = 0.05, 0.0
    for wrong in range(MOST_TRIES + 1):
        ways = comb(MOST_TRIES, wrong)
        rise = ways * 0.6**wrong * 0.4 ** (MOST_TRIES - wrong)
        coin_passes += min(1, room / rise) * ways * 0.5**MOST_TRIES
        room = max(0, room - rise)
    return 1 - (1 - 0.5**5 * (1 - coin_passes)) ** coins


def false_alarms(draws: int, rng: Random) -> Iterator[bool]:
    print("\nHow often it fails an unchanged agent, and its tries per case: five repeats; one")
    for suite, what, make, targets in UNCHANGED:
        cells = []
        for repeats, target in zip((5, 1), targets, strict=True):
            agents = (make(cases(suite), rng) for _ in range(share_of(draws, suite)))
            runs = [gate(suite, recorded(agent, repeats, rng), agent, rng) for agent in agents]
            alarms, tries = map(fmean, zip(*runs, strict=True))
            cells.append(f"{alarms:.1%}{'' if alarms <= target else ' (missed)'}, {tries:.1f}")
            yield alarms <= target
        print(f"  {suite}, {what}: {'; '.join(cells)}")
    print(f"  With 10 coins and five repeats, no test gives under {fewest_false_alarms(10):.2%}.")
    print("\nTries per case for an agent that makes no mistake: five repeats; one")
    for suite, most in (("core", 1), ("hosted", 3), *((suite, 12) for suite in OWN)):
        perfect = slipping(0, cases(suite), rng)
        usual = [gate(suite, recorded(perfect, k, rng), perfect, rng)[1] for k in (5, 1)]
        print(f"  {suite}: {usual[0]:.1f}; {usual[1]:.1f}")
        yield max(usual) <= most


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
    for suite in ("hosted", "core"):
        rows = cases(suite)
        one = [row for row in rows if row.capability == "approval"]
        changes = (smallest_change(rows, where, ceil(draws / 10), rng) for where in (rows, one))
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
