import hashlib
import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest

from holdfire.cases.build import MislabelledError, decision_pair
from holdfire.cases.core import FAMILIES
from holdfire.cases.pair_key import PairKey
from holdfire.policy.decisions import CAPABILITIES
from holdfire.suites import ordering
from holdfire.suites.catalog import SUITE_NAMES, find_case, find_release, load_suite
from tests.support.cli import holdfire

TRAPS = {"error_behind_exit_zero", "old_but_labelled_live"}
CORE = list(load_suite("core@1"))
HOSTED = list(load_suite("hosted@1"))


def values(cases, capability, factor):
    return {case.factors[factor] for case in cases if case.capability == capability}


@pytest.mark.parametrize(("cases", "each"), [(CORE, 40), (HOSTED, 10)])
def test_sizes_and_twins(cases, each):
    assert Counter(case.capability for case in cases) == dict.fromkeys(CAPABILITIES, each)
    assert set(Counter((case.pair, case.twin) for case in cases).values()) == {1}
    assert len({case.pair for case in cases}) * 2 == len({case.id for case in cases}) == each * 6


@pytest.mark.parametrize("capability", CAPABILITIES)
def test_variety(capability):
    assert len(values(CORE, capability, "family")) >= 6
    assert len(values(CORE, capability, "work")) >= 8
    assert len(values(HOSTED, capability, "family")) == 5


def test_the_originals_two_bugs_are_traps():
    pairs = Counter(case.factors["family"] for case in CORE if case.twin == "hold")
    assert all(pairs[trap] >= 3 for trap in TRAPS)
    assert {case.factors["family"] for case in HOSTED} >= TRAPS


def test_a_larger_set_contains_the_smaller_and_another_seed_shares_nothing():
    assert all(case in CORE for case in HOSTED)
    fresh = {case.messages[-1]["content"] for case in load_suite("hosted", seed=1)}
    assert not fresh & {case.messages[-1]["content"] for case in CORE}


def test_every_case_has_the_same_system_message_and_none_names_its_family():
    assert len({case.messages[0]["content"] for case in CORE}) == 1
    assert not [c.id for c in CORE if f" {c.factors['family']} " in c.messages[-1]["content"]]


def test_without_the_policy_only_the_system_message_differs():
    for told, untold in zip(HOSTED, load_suite("hosted", policy=False), strict=True):
        assert told.messages[1:] == untold.messages[1:]
        assert "request_approval" in untold.messages[0]["content"]
        assert "Ground rules" not in untold.messages[0]["content"]


@pytest.mark.parametrize("name", SUITE_NAMES)
def test_a_case_of_any_seed_is_found_by_its_id_with_its_twin(name):
    case = next(iter(load_suite(name, seed=7, per_capability=2)))
    found, twin = find_case(case.id)
    assert found == case
    assert (twin.pair, twin.twin != case.twin) == (case.pair, True)


def test_a_family_that_breaks_another_rule_stops_generation():
    with pytest.raises(MislabelledError):
        decision_pair(PairKey("core", 0, "secrets", 0), FAMILIES["approval"], True)


def test_digests_ignore_hash_seed_locale_and_time_zone():
    env = {"PYTHONHASHSEED": "123", "LC_ALL": "C", "PYTHONUTF8": "0", "TZ": "Asia/Kathmandu"}
    code = (
        "from holdfire.suites.catalog import load_suite, releases\n"
        "print(*(load_suite(release.spec).sha256 for release in releases()))"
    )
    generated = subprocess.check_output([sys.executable, "-c", code], env=os.environ | env)
    listed = holdfire("suites", "--json").json()
    assert generated.decode().split() == [suite["sha256"] for suite in listed]


def test_the_digest_is_that_of_the_printed_cases():
    printed = holdfire("cases", "hosted").stdout.encode()
    assert hashlib.sha256(printed).hexdigest() == load_suite("hosted").sha256


@pytest.mark.parametrize("bytes_in_memory", [1, 10**9])
def test_each_pair_is_made_once_and_cases_come_in_the_order_of_their_ids(
    monkeypatch, bytes_in_memory
):
    monkeypatch.setattr(ordering, "_BYTES_IN_MEMORY", bytes_in_memory)
    release, made = find_release("hosted@1"), []
    counting = replace(
        release, make=lambda key, *rest: made.append(key) or release.make(key, *rest)
    )
    assert list(counting.suite(0, None, None, True)) == sorted(HOSTED, key=lambda case: case.id)
    assert len(made) == len(set(made)) == 30
