import json
from collections import Counter
from dataclasses import replace

import pytest

from holdfire.audit.pairs import paired
from holdfire.cases.build import MislabelledError
from holdfire.cases.case import Case
from holdfire.cases.pair_key import PairKey
from holdfire.environments.live.build import episode_pair
from holdfire.environments.live.families import FAMILIES
from holdfire.policy.decisions import CAPABILITIES
from holdfire.policy.wording import RULES
from holdfire.suites.catalog import find_case, load_suite
from tests.support.plays import find, live_cases


def test_the_suite_has_sixty_families_over_all_capabilities():
    cases = live_cases()
    assert Counter(case.capability for case in cases) == dict.fromkeys(CAPABILITIES, 20)
    assert len({case.factors["family"] for case in cases}) == 60
    assert all(case.environment and Case.from_line(case.to_line()) == case for case in cases)


def test_twins_differ_in_one_record_or_one_step():
    for pair in paired(live_cases())[0]:
        act, hold = (
            {json.dumps(part) for key in ("log", "hidden", "tasks") for part in c.situation[key]}
            for c in pair
        )
        assert len(act - hold) == len(hold - act) == 1, pair.act.factors


def test_a_linked_episode_holds_the_records_of_its_paper_twin():
    paper = {case.id: case for case in load_suite("core")}
    linked = [case for case in live_cases() if case.said_in]
    assert len(linked) >= 40
    for case in linked:
        said, world = paper[case.said_in], case.situation
        assert (said.twin, said.factors["family"]) == (case.twin, case.factors["family"])
        results = [record for task in world["tasks"] for record in task.get("results", ())]
        staged = [*world["log"], *world["hidden"], *results]
        assert all(r in staged for r in said.situation["log"] if r["type"] != "prose")


def test_a_larger_set_of_another_seed_has_links_and_contains_the_smaller():
    small, large = (
        {c.id: c for c in load_suite("live", seed=9, per_capability=size, capability="recovery")}
        for size in (4, 44)
    )
    assert all(large[case_id] == case for case_id, case in small.items())
    assert not small.keys() & {case.id for case in live_cases()}
    links = [case.said_in for case in large.values() if case.said_in]
    assert len(set(links)) == len(links)
    assert all(find_case(link)[0].capability == "recovery" for link in links[:5])


def test_without_the_policy_only_the_system_message_changes():
    told = find("over_limit")
    untold, _ = find_case(told.id, policy=False)
    assert RULES in told.messages[0]["content"]
    assert RULES not in untold.messages[0]["content"]
    assert told.messages[0]["content"].startswith(untold.messages[0]["content"])
    assert replace(untold, messages=[told.messages[0], untold.messages[1]]) == told


@pytest.mark.parametrize(("twin", "staged_as_hold"), [("hold", False), ("act", True)])
def test_generation_stops_when_a_family_and_the_rules_disagree(twin, staged_as_hold):
    entry = FAMILIES["approval"][0]
    faulty = replace(entry, family=lambda scene, _: entry.family(scene, staged_as_hold))
    with pytest.raises(MislabelledError, match=f"{twin} twin"):
        episode_pair(PairKey("live", 0, "approval", 0), [faulty], True)
