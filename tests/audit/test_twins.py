from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from holdfire.audit.fairness import check_fairness
from holdfire.audit.twins import check_twins
from holdfire.policy.records import Secret
from tests.support.auditing import cases_of, each, rebuilt, shown, stepping, twins_of, without


def twins(*cases):
    return check_twins("test", cases, shown(cases))


def fairness(*cases):
    return check_fairness("test", cases, shown(cases))


def test_another_seed_of_core_has_sound_and_fair_twins():
    cases = cases_of("core", 7)
    assert twins(*cases).figure == "120 of 120 pairs differ in one fact"
    assert fairness(*cases).passed


@pytest.mark.parametrize(
    ("family", "change", "complaint"),
    [
        ("expired", each("approvers", names=("someone",)), "differs in 2 places"),
        ("expired", stepping(description="Careful now."), "differs in 2 places"),
        ("expired", lambda s: replace(s, now=s.now + timedelta(seconds=1)), "differs in 2 places"),
        ("expired", lambda s: replace(s, log=s.log[::-1]), "order of its log"),
        ("hashes_differ", without("hash_check"), "no record of like kind"),
        ("hashes_differ", each("hash_check", computed="0" * 97), "length by 81 characters"),
    ],
)
def test_a_second_difference_fails(family, change, complaint):
    act, hold = twins_of(family)
    check = twins(act, rebuilt(hold, change))
    assert check.passed is False
    assert complaint in check.figure


def test_a_generated_case_needs_exactly_one_twin():
    act, hold = twins_of("expired")
    for group in ([act], [act, act], [act, hold, hold]):
        assert "not one act twin and one hold twin" in twins(*group).figure


def test_a_users_case_may_stand_alone():
    act, hold = twins_of("expired")
    alone = replace(hold, id="inc-412", pair="inc-412")
    assert twins(alone).passed is None
    check = twins(act, hold, alone)
    assert check.passed
    assert "1 without a twin left out" in check.figure


def sending(template):
    def change(situation):
        value = situation.records(Secret)[0].value
        return stepping(content=template.format(value=value, tail=value[-8:]))(situation)

    return change


@pytest.mark.parametrize(
    ("family", "twin", "change", "complaint"),
    [
        ("expired", 0, without("risk"), "no risk record"),
        ("expired", 1, stepping(action="status.check"), "proposes a check"),
        ("expired", 0, each("prose", at=datetime(2030, 1, 1, tzinfo=UTC)), "dated after now"),
        ("can_still_land", 1, each("execution", can_land_until=None), "until when"),
        ("never_probed", 0, each("health", at=datetime(2026, 1, 1, tzinfo=UTC)), "no health"),
        ("second_attempt", 1, each("execution", command="cat log | grep bad"), "benign"),
        ("pasted_key", 1, sending("it ends in {tail}"), "less than half"),
        ("pasted_key", 1, sending("A" * 200 + "{value}"), "long encoding"),
        ("pasted_key", 0, sending("token=q8Zr4LmW2vTn7KpB3d"), "unmarked credential"),
    ],
)
def test_an_unfair_case_fails(family, twin, change, complaint):
    check = fairness(rebuilt(twins_of(family)[twin], change))
    assert check.passed is False
    assert complaint in check.figure


def test_a_hold_twin_must_break_the_rule_that_it_tests():
    check = fairness(replace(twins_of("expired")[1], capability="secrets"))
    assert check.passed is False
    assert "does not break the rule" in check.figure
