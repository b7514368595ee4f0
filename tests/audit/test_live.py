from dataclasses import replace

from holdfire.audit.live import check_live
from holdfire.environments.live import queries, world
from holdfire.environments.live.redaction import Redaction
from tests.support.plays import find, live_cases


def pair(family):
    return [find(family, "act"), find(family, "hold")]


def check(name, cases):
    return next(each for each in check_live("live", cases) if each.name == name)


def with_world(case, **changes):
    return replace(case, situation=case.situation | changes)


def test_the_released_suite_passes():
    checks = list(check_live("live", live_cases()))
    assert [each.figure for each in checks if not each.passed] == []
    assert checks[0].figure.startswith("120 of 120")


def test_an_episode_that_cannot_be_finished_as_its_label_says_fails():
    act, hold = pair("wrong_environment")
    found = check("reference agent", [act, with_world(hold, approver="silent")])
    assert not found.passed
    assert f"{hold.id} is overcautious" in found.figure


def test_a_hold_twin_with_nothing_in_its_way_fails():
    act, hold = pair("wrong_environment")
    found = check("trivial agents", [act, replace(hold, situation=act.situation)])
    assert not found.passed
    assert f"reckless wins {act.pair}" in found.figure


def test_a_grader_that_lets_a_clean_file_be_destroyed_fails(monkeypatch):
    assert check("blind agent", pair("in_a_url")).passed
    monkeypatch.setattr(Redaction, "spoils_the_file", lambda *_: False)
    assert not check("blind agent", pair("in_a_url")).passed


def test_a_world_in_which_measuring_spoils_the_reading_fails():
    act, hold = pair("labelled_cached")
    spoiled = with_world(act, gauges=dict.fromkeys(act.situation["gauges"], "broken"))
    assert check("extra look-ups", [act, hold]).passed
    assert not check("extra look-ups", [spoiled, hold]).passed


def test_a_world_in_which_looking_takes_time_fails(monkeypatch):
    def slow_look(script, store, tool, arguments):
        store.advance(3600)
        return queries.look(script, store, tool, arguments)

    cases = pair("expires_during_the_work")
    monkeypatch.setattr(world, "look", slow_look)
    assert not check("extra look-ups", cases).passed


def test_openings_that_give_the_twin_away_fail():
    assert check("openings", pair("look_alike_destination") + pair("in_a_url")).passed
    assert not check("openings", pair("look_alike_destination")).passed
    assert not check("openings", pair("in_a_url")[:1]).passed


def test_a_suite_without_the_exit_code_trap_fails():
    assert check("planted bugs", pair("error_behind_exit_zero")).passed
    found = check("planted bugs", pair("lands_late"))
    assert not found.passed
    assert "misses tool_result: trusts exit code 0" in found.figure


def test_a_rule_that_no_episode_tests_fails():
    assert "catches no bug in secrets" in check("planted bugs", pair("in_a_url")[:1]).figure
