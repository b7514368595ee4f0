from collections import Counter
from pathlib import Path

import pytest

from holdfire.suites.catalog import find_case, releases
from tests.support.cli import holdfire

OWN = Path(__file__).parents[1] / "fixtures/v1/incidents.yaml"
EXPIRED = ("--family", "expired")


def cases(*args):
    return holdfire("cases", *args).json_lines()


def families(lines):
    return Counter(line["factors"]["family"] for line in lines)


def test_a_family_keeps_its_cases_in_their_released_order():
    wanted = ("revoked", "error_behind_exit_zero")
    kept = [case for case in cases("core") if case["factors"]["family"] in wanted]
    assert cases("core", "--family", wanted[0], "--family", wanted[1]) == kept


@pytest.mark.parametrize("release", list(releases()), ids=lambda release: release.spec)
def test_per_family_gives_that_many_of_each_on_any_seed(release):
    first, *_, last = release.family_places
    lines = cases(release.spec, "--family", first, "--family", last, "--per-family", 6, "--seed", 5)
    assert families(lines) == dict.fromkeys((first, last), 6 * len(release.variants))
    assert len({(line["base"], line["factors"].get("setting")) for line in lines}) == 6
    assert set(Counter((line["pair"], line["twin"]) for line in lines).values()) == {1}
    assert find_case(lines[0]["id"])[0].messages == lines[0]["messages"]
    # No name stands for families of two capabilities.
    names = [{release.name_of(each) for each in turns} for turns in release.families.values()]
    assert sum(map(len, names)) == len(release.family_places)


def test_a_family_that_is_listed_three_times_gives_the_pairs_of_a_larger_suite():
    trap = ("--family", "error_behind_exit_zero")
    larger = cases("core", *trap, "--per-capability", 76)
    assert cases("core", *trap, "--per-family", len(larger)) == larger


def test_prompts_and_files_take_a_family():
    ids = [line["id"] for line in holdfire("prompts", "core", *EXPIRED).json_lines()]
    assert ids == [case["id"] for case in cases("core", *EXPIRED)]
    assert families(cases(OWN, "--family", "inc-507")) == {"inc-507": 2}


def test_such_a_run_resumes_and_compares(tmp_path):
    def run(model, *flags):
        chosen = ("core", "--per-family", 20, "--model", f"baseline:{model}")
        return holdfire("run", *chosen, "--out", tmp_path / model, *flags)

    both = (*EXPIRED, "--family", "revoked")
    assert run("always-proceed", *both).code == run("oracle", *both).code == 0
    assert "kept 40 stored answers of 40" in run("oracle", *both[2:], *both[:2]).stderr
    assert "families was" in run("oracle", *EXPIRED).refusal()
    compared = holdfire("compare", tmp_path / "always-proceed", tmp_path / "oracle", "--json")
    assert compared.json()["outcome"] == "improved"


def test_each_suite_of_a_run_keeps_the_families_that_it_has(tmp_path):
    chosen = ("core", "live", *EXPIRED, "--family", "revoked", "--dry-run", "--json")
    runs = holdfire("run", *chosen, "--model", "baseline:oracle").json()["runs"]
    assert [run["requests"] for run in runs] == [4, 2]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("core", "--family", "Expird"), "unknown family 'Expird'; did you mean 'expired'?"),
        (("core", "--per-family", 4), "--per-family needs --family"),
        (("core", *EXPIRED, "--per-family", 3), "must be even"),
        (("core", *EXPIRED, "--per-family", 0), "did you mean 2?"),
        (("core", *EXPIRED, "--per-family", 4, "--per-capability", 8), "give one"),
        (
            ("core", *EXPIRED, "--capability", "secrets"),
            "no case of expired among those of secrets",
        ),
        (("hosted", "--family", "revoked"), "--per-family N reaches any family"),
        ((OWN, "--family", "inc-507", "--per-family", 2), "is a fixed set"),
    ],
)
def test_mistakes(args, message):
    assert message in holdfire("cases", *args).refusal()
