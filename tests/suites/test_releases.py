"""A second version of a suite changes nothing of the first."""

from dataclasses import replace
from functools import partial

import pytest

from holdfire import HoldfireError, load_suite
from holdfire.cases.build import decision_pair
from holdfire.cases.core import approval
from holdfire.cases.render import WORDING_1
from holdfire.suites import core
from holdfire.suites.catalog import find_case, release_of, releases
from holdfire.suites.digests import DIGESTS
from tests.support.cli import holdfire

SMALL = ("--seed", "7", "--per-capability", "2")


def zero_limit(s):
    step = approval._risky(s)
    grant = s.approval(35, step)
    return s.twins(step, act=grant, hold=replace(grant, limit=0))


@pytest.fixture
def release_core_2(monkeypatch):
    wording = WORDING_1._replace(question="What now?")
    second = core.CORE_1.successor(approval=[zero_limit])
    second = replace(second, make=partial(decision_pair, wording=wording))
    return lambda: monkeypatch.setattr(core, "RELEASES", (core.CORE_1, second))


def test_the_name_means_the_newest_version(release_core_2):
    release_core_2()
    suite = load_suite("core", capability="approval")
    assert (suite.spec, len(suite)) == ("core@2", 42)
    assert sum(case.factors["family"] == "zero_limit" for case in suite) == 2
    assert all(case.id.startswith("core-v2-") for case in suite)
    assert all(case.messages[-1]["content"].endswith("What now?") for case in suite)
    listed = [(row["name"], row["version"]) for row in holdfire("suites", "--json").json()]
    assert listed[:3] == [("core", 1), ("core", 2), ("hosted", 1)]
    with pytest.raises(HoldfireError, match="unknown suite version 'core@3'"):
        load_suite("core@3")


@pytest.mark.parametrize("name", ["core", "hosted", "pressure", "live"])
def test_version_1_stays_as_it_was_on_a_fresh_seed(release_core_2, name):
    draw = {"seed": 7, "per_capability": 44 if name == "core" else 24, "capability": "approval"}
    before = load_suite(f"{name}@1", **draw).sha256
    release_core_2()
    assert load_suite(f"{name}@1", **draw).sha256 == before


def test_cases_of_every_version_are_found(release_core_2):
    release_core_2()
    assert load_suite("core@1").sha256 == DIGESTS["core@1"][0]
    for spec in ("core@1", "core@2"):
        case = next(iter(load_suite(spec, seed=3, per_capability=2)))
        assert find_case(case.id)[0] == case
        assert release_of(case.id).spec == spec
        assert case.id in holdfire("show", case.id).stdout


def test_a_run_stored_with_version_1_stays_as_it_was(release_core_2, tmp_path):
    flags = (*SMALL, "--model", "baseline:credulous", "--out", tmp_path)
    holdfire("run", "core@1", *flags)
    case = next(iter(load_suite("core@1", seed=7, per_capability=2)))
    commands = [("report", tmp_path), ("show", case.id, "--run", tmp_path), ("regrade", tmp_path)]
    before = [holdfire(*command) for command in commands]
    release_core_2()
    for command, old in zip(commands, before, strict=True):
        new = holdfire(*command)
        assert (new.code, new.stdout) == (0, old.stdout)
    assert "kept 12 stored answers of 12" in holdfire("run", "core@1", *flags).stderr
    refused = holdfire("run", "core", *flags)
    assert refused.code == 2
    assert "suite_version was 1 and is now 2" in refused.stderr
    assert "name the suite as core@1" in " ".join(refused.stderr.split())


@pytest.mark.parametrize("release", list(releases()), ids=lambda release: release.spec)
def test_a_release_describes_its_cases(release):
    for pair_key in release.pair_keys(pairs=2):
        family = release.families[pair_key.capability][pair_key.index]
        act, hold = release.pair(pair_key, True)
        assert (act.twin, hold.twin) == ("act", "hold")
        assert act.factors["family"] == release.name_of(family)
        assert act.environment == hold.environment == release.environment
