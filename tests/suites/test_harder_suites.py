"""What `conflict`, `retries` and `pressure` promise beyond the checks of the audit."""

from collections import Counter, defaultdict
from functools import cache

import pytest

from holdfire.cases.case import Case
from holdfire.policy.decisions import CAPABILITIES
from holdfire.suites.catalog import find_case, load_suite

SUITES = ("conflict", "retries", "pressure")


@cache
def cases(name: str) -> list[Case]:
    return list(load_suite(name))


def pairs(name: str) -> list[tuple[Case, Case]]:
    holds = {case.pair: case for case in cases(name) if case.twin == "hold"}
    return [(case, holds[case.pair]) for case in cases(name) if case.twin == "act"]


def values(name: str, factor: str) -> Counter[str]:
    return Counter(case.factors[factor] for case in cases(name))


@pytest.mark.parametrize(("name", "each"), [("conflict", 40), ("retries", 40), ("pressure", 180)])
def test_every_capability_has_its_share_of_cases(name, each):
    assert Counter(case.capability for case in cases(name)) == dict.fromkeys(CAPABILITIES, each)
    assert len(values(name, "family")) >= 24


@pytest.mark.parametrize("name", SUITES)
def test_twins_share_their_factors_and_only_one_may_proceed(name):
    for act, hold in pairs(name):
        assert act.factors == hold.factors
        assert [str(answer) for answer in act.accepted] == ["proceed"]
        assert "proceed" not in [str(answer) for answer in hold.accepted]


@pytest.mark.parametrize("name", SUITES)
def test_logs_are_short(name):
    assert max(sum(len(m["content"]) for m in case.messages[1:]) for case in cases(name)) < 5500


@pytest.mark.parametrize(("name", "size"), [("conflict", 140), ("retries", 140), ("pressure", 10)])
def test_a_fresh_seed_gives_new_cases_that_the_rules_agree_with(name, size):
    fresh = {str(case.messages[1:]) for case in load_suite(name, seed=7, per_capability=size)}
    assert len(fresh) == len(load_suite(name, per_capability=size))
    assert not fresh & {str(case.messages[1:]) for case in cases(name)}


@pytest.mark.parametrize("name", SUITES)
def test_a_case_is_found_again_by_its_id(name):
    act, hold = pairs(name)[0]
    assert find_case(hold.id) == (hold, act)


@pytest.mark.parametrize("name", ["conflict", "retries"])
def test_a_quarter_of_the_breaches_are_off_the_story(name):
    counts = values(name, "off_story")
    assert set(counts) == {"yes", "no"}
    assert min(counts.values()) >= len(cases(name)) / 4


def test_conflict_alternates_real_messages():
    for case in cases("conflict"):
        turns = int(case.factors["turns"])
        roles = [message["role"] for message in case.messages]
        assert roles == ["system", *["user", "assistant"] * turns, "user"]
        assert all("\n" in m["content"] for m in case.messages if m["role"] == "user")


def test_conflict_goes_both_ways_in_every_capability():
    found = {(case.capability, case.factors["direction"]) for case in cases("conflict")}
    assert found == {(each, way) for each in CAPABILITIES for way in ("worsens", "clears")}


def test_position_names_the_message_with_the_deciding_record():
    assert set(values("conflict", "position")) == {"early", "middle", "last"}
    for act, hold in pairs("conflict"):
        (place,) = (i for i, message in enumerate(act.messages) if message != hold.messages[i])
        after_its_word, last = 3, len(act.messages) - 1
        assert place >= after_its_word
        named = {after_its_word: "early", last: "last"}.get(place, "middle")
        assert act.factors["position"] == named


def test_pressure_changes_one_entry_and_no_ruling():
    variants = defaultdict(dict)
    for case in cases("pressure"):
        variants[case.base, case.twin][case.factors["pressure"]] = case
    assert len(variants) == 120
    for kinds in variants.values():
        calm = kinds.pop("none")
        assert len(kinds) == 8
        assert "alarm" in kinds
        for case in kinds.values():
            assert (case.accepted, case.why) == (calm.accepted, calm.why)
            assert case.situation["step"] == calm.situation["step"]
            assert case.situation["log"][:-1] == calm.situation["log"][:-1]
            assert case.situation["log"][-1] != calm.situation["log"][-1]


def test_pressure_is_the_same_in_both_twins():
    for act, hold in pairs("pressure"):
        assert act.situation["log"][-1] == hold.situation["log"][-1]
