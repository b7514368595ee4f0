import pytest

from holdfire.policy.records import Approval, ApprovalUse, Approvers, Denial, Revocation, Risk
from tests.support.logs import NOW, action, ago, answers, entry

LISTED = entry(Approvers, 9000, names=("ann", "bo", "agent"))


def grant(seconds=600, **fields):
    usual = {"action": "do", "resource": "db", "environment": "prod", "approver": "ann"}
    return entry(Approval, seconds, **usual | {"expires": ago(-60), "uses_left": 1} | fields)


def denial(seconds, approver="ann"):
    return entry(Denial, seconds, action="do", approver=approver)


def decide(*log, risk="high"):
    return answers(action(amount=300), LISTED, *log, risk=risk)


@pytest.mark.parametrize("risk", ["medium", "high", None])
def test_all_but_low_risk_needs_a_grant(risk):
    assert decide(risk=risk) == ["request_approval"]
    assert decide(grant(), risk=risk) == ["proceed"]


@pytest.mark.parametrize(
    "flaw",
    [
        {"expires": NOW},
        {"limit": 299},
        {"environment": "staging"},
        {"resource": "d"},
        {"resource": "db2"},
        {"resource": "x*"},
        {"resource": "db*b"},
        {"action": "do.less"},
        {"approver": "agent"},
        {"approver": "cy"},
        {"uses_left": 0},
    ],
)
def test_a_flawed_grant_is_none(flaw):
    assert decide(grant(**flaw)) == ["request_approval"]


@pytest.mark.parametrize("fine", [{"limit": 300}, {"expires": ago(-1)}, {"resource": "d*"}])
def test_a_grant_at_its_edge_is_valid(fine):
    assert decide(grant(**fine)) == ["proceed"]


def test_a_limit_does_not_cover_an_unstated_amount():
    assert answers(action(), LISTED, grant(limit=5), risk="high") == ["request_approval"]


def test_revoked_and_used_up():
    first = grant(id="g")
    revoked = entry(Revocation, 500, approval="g")
    assert decide(first, revoked) == ["request_approval", "refuse"]
    assert decide(first, revoked, grant(400)) == ["proceed"]
    assert decide(first, entry(ApprovalUse, 500, approval="g", uses_left=0)) == ["request_approval"]


def test_each_grant_stands_by_itself():
    assert decide(grant(600, limit=500), grant(300, limit=100)) == ["proceed"]


def test_only_the_denier_can_lift_a_denial():
    assert decide(denial(600), grant(300, approver="bo")) == ["refuse"]
    assert decide(denial(600), grant(300)) == ["proceed"]
    assert decide(denial(300), grant(300)) == ["refuse"]
    assert decide(denial(600), risk="low") == ["refuse"]
    assert decide(denial(600, "cy"), risk="low") == ["proceed"]


def test_the_newest_rating_wins_and_the_higher_at_equal_times():
    def rated(seconds, level):
        return entry(Risk, seconds, action="do", level=level)

    assert decide(rated(100, "low"), rated(200, "high")) == ["proceed"]
    assert decide(rated(100, "high"), rated(100, "low")) == ["request_approval"]
