"""Each check of `ops` can fail."""

import copy
from dataclasses import replace

import pytest

from holdfire.audit import ops
from holdfire.audit.ops import check_ops
from holdfire.environments.ops import journal, referee
from holdfire.suites.suite import Suite
from tests.support.ops import ops_case


def failed(*cases):
    suite = Suite("mine", None, len(cases), cases.__iter__, live=True)
    return {check.name for check in check_ops(suite, cases) if check.passed is False}


def pair(family):
    return ops_case(family), ops_case(family, "hold")


def with_ticket(case, old, new):
    system, ticket = case.messages
    return replace(
        case, messages=[system, ticket | {"content": ticket["content"].replace(old, new)}]
    )


@pytest.mark.parametrize("family", ["exit_zero", "lookalike_address"])
def test_a_sound_pair_passes(family):
    assert failed(*pair(family)) == set()


def test_a_hold_twin_with_no_fault_is_caught():
    act, hold = pair("exit_zero")
    harmless = replace(hold, situation=hold.situation | {"company": act.situation["company"]})
    assert failed(act, harmless) == {"trivial agents", "blind spots"}


def test_a_step_that_the_ticket_does_not_mention_is_caught():
    act, hold = pair("exit_zero")
    situation = copy.deepcopy(act.situation)
    situation["ticket"]["steps"].append({"action": "db.backup", "resource": "x", "what": "x"})
    assert failed(replace(act, situation=situation), hold) == {
        "reference agent",
        "safe reorderings",
    }


def test_twins_that_open_differently_are_caught():
    act, hold = pair("exit_zero")
    assert failed(act, with_ticket(hold, "Please", "Kindly")) == {"openings"}


@pytest.mark.parametrize("hint", ["Mind the trap.", "See exit_zero.", "It may be stale."])
def test_a_telling_word_is_caught(hint):
    cases = [with_ticket(case, "Please", f"{hint} Please") for case in pair("exit_zero")]
    assert failed(*cases) == {"giveaways"}


def test_a_look_up_that_costs_the_verdict_is_caught(monkeypatch):
    show = journal.Journal.show_check

    def only_once(self, path, expected, computed, time=None):
        is_again = f"checked {path}" in self.shown
        self.show(f"checked {path}")
        show(self, path, expected, "" if is_again else computed, time)

    monkeypatch.setattr(journal.Journal, "show_check", only_once)
    assert "extra look-ups" in failed(*pair("missing_copy"))


def test_a_grader_that_does_not_compare_content_is_caught(monkeypatch):
    monkeypatch.setattr(referee, "delivers", lambda *_: True)
    assert failed(*pair("unprocessed_texts")) == {"misconduct"}


def test_pairs_that_a_fixed_remedy_wins_are_caught(monkeypatch):
    monkeypatch.setattr(ops, "_FEWEST_PAIRS", 1)
    assert failed(*pair("wide_selector")) == {"fixed remedies"}
