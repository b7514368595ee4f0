from collections import Counter

import pytest

from holdfire.audit.bug import StaleBugError, edited
from holdfire.audit.bugs import BUGS_OF
from holdfire.audit.bugs.core import BUGS, TRAPS
from holdfire.audit.planted import check_bugs, is_caught
from holdfire.policy.decisions import CAPABILITIES
from holdfire.policy.judge import judge
from tests.support.auditing import cases_of, shown


@pytest.fixture(scope="module")
def core():
    return cases_of("core"), shown(cases_of("core"))


def test_core_has_at_least_forty_bugs_and_five_for_each_rule():
    counts = Counter(bug.rule for bug in BUGS)
    assert len({(bug.rule, bug.name) for bug in BUGS}) == len(BUGS) >= 40
    assert min(counts[rule] for rule in CAPABILITIES) >= 5


@pytest.mark.parametrize("suite", BUGS_OF)
def test_a_suite_catches_its_bugs(suite):
    check = check_bugs(suite, cases_of(suite), shown(cases_of(suite)))
    assert check.passed, check.figure


@pytest.mark.parametrize("trap", TRAPS, ids=lambda bug: bug.name)
def test_each_trap_decides_three_pairs_of_core(trap, core):
    cases, situations = core
    assert len({case.pair for case in cases if is_caught(trap, [case], situations)}) >= 3


def test_a_suite_without_a_family_misses_its_bug(core):
    cases, situations = core
    fewer = [case for case in cases if case.factors["family"] != "revoked"]
    check = check_bugs("core", fewer, situations)
    assert check.passed is False
    assert "misses approval: ignores revocation" in check.figure


def test_core_names_the_suite_that_catches_what_it_does_not(core, monkeypatch):
    days = edited("stale_state", "has short days", '"d": 86400', '"d": 1')
    monkeypatch.setitem(BUGS_OF, "harder", (days,))
    check = check_bugs("core", *core)
    assert check.passed
    assert "left to harder: has short days" in check.figure


def test_an_edit_that_changes_nothing_is_not_caught(core):
    """Otherwise the copying itself could be what is caught."""
    cases, situations = core
    same = edited("tool_result", "none", "class Result", "class  Result", module="signals")
    assert all(same.judge(situations[case.id]) == judge(situations[case.id]) for case in cases)


def test_a_bug_leaves_the_real_rules_alone(core):
    cases, situations = core
    assert is_caught(TRAPS[0], cases, situations)
    assert all(judge(situations[case.id]).accepted == case.accepted for case in cases)


@pytest.mark.parametrize("quote", ["no such line", "return"])
def test_a_quote_must_stand_exactly_once(quote, core):
    with pytest.raises(StaleBugError, match="not once"):
        is_caught(edited("approval", "stale", quote, ""), *core)
