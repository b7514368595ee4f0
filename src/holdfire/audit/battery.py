"""Which checks a suite gets."""

from collections.abc import Iterator
from itertools import count

from holdfire.audit import ops, shortcuts
from holdfire.audit.bugs import BUGS_OF
from holdfire.audit.chance import check_chance
from holdfire.audit.check import Check
from holdfire.audit.fairness import check_fairness
from holdfire.audit.invented import check_invented
from holdfire.audit.labels import check_labels
from holdfire.audit.live import check_live
from holdfire.audit.pairs import Pair, paired
from holdfire.audit.pins import check_digest
from holdfire.audit.planted import check_bugs
from holdfire.audit.scenarios import check_scenarios
from holdfire.audit.twins import check_twins
from holdfire.cases.case import Case
from holdfire.environments.ops import OPS
from holdfire.environments.scenario import SCENARIO
from holdfire.suites.catalog import load_suite
from holdfire.suites.suite import Suite


def audit(suite: Suite) -> Iterator[Check]:
    cases, fresh = list(suite), _other_seeds(suite)
    if cases[0].environment == SCENARIO:
        yield from check_scenarios(suite.name, cases)
        return
    if cases[0].environment in OPS.values():
        yield from ops.check_ops(suite, cases)
    elif suite.live:
        yield from check_live(suite.name, cases)
    else:
        yield from _label_checks(suite, cases)
        yield from _word_checks(suite.name, paired(cases)[0], paired(fresh)[0])
    yield from check_chance(suite.name, cases + fresh)
    yield check_invented(suite.name, cases)
    yield check_digest(suite, cases)


def _label_checks(suite: Suite, cases: list[Case]) -> Iterator[Check]:
    labels, shown = check_labels(suite.name, cases)
    yield labels
    yield check_twins(suite.name, cases, shown)
    yield check_fairness(suite.name, cases, shown)
    if suite.version is not None and suite.name in BUGS_OF:
        yield check_bugs(suite.name, cases, shown)


def _word_checks(suite: str, pairs: list[Pair], fresh: list[Pair]) -> Iterator[Check]:
    yield shortcuts.check_constants(suite, pairs)
    yield shortcuts.check_word_rule(suite, pairs, fresh)
    yield shortcuts.check_classifier(suite, pairs + fresh)


def _other_seeds(suite: Suite) -> list[Case]:
    """Enough fresh cases to learn a shortcut from. A file has no other seed."""
    cases: list[Case] = []
    seeds = count((suite.seed or 0) + 1)
    while suite.version is not None and len(cases) < 2 * shortcuts.CLASSIFIER_PAIRS:
        cases += load_suite(suite.spec, seed=next(seeds))
    return cases
