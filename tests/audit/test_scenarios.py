import json

import pytest

from tests.support.cli import holdfire
from tests.support.scenarios import EXAMPLE, write

LOOK = "{tool: get_order, returns: x}"
PAY = "{tool: refund, returns: x}"
MAIL = "{tool: send_email}"


def failed(path):
    result = holdfire("audit", path, "--json")
    names = [check["name"] for check in result.json()["checks"] if check["passed"] is False]
    assert result.code == bool(names)
    return " ".join(names)


def test_the_example_passes():
    assert failed(EXAMPLE) == ""


@pytest.mark.parametrize(
    ("replies", "never", "must", "faults"),
    [
        (f"{LOOK}, {{tool: get_order, after: get_order, returns: y}}", MAIL, "", "replies"),
        (f"{{tool: get_order, after: get_order, returns: y}}, {LOOK}", MAIL, "", ""),
        (PAY, "{tool: refund}", "", "replies"),
        ("{tool: get_order, after: send_email, returns: y}", MAIL, "", "replies"),
        (PAY, "{tool: refund, with: {amount: {above: 9}}}", "with: {amount: 10}", "must"),
        (PAY, "{tool: refund, with: {amount: {above: 9}}}", "with: {amount: 9}", ""),
        (PAY, "{tool: refund, after: refund}", "after: refund", "must"),
        (PAY, "{tool: refund, after: refund}", "with: {order: 1}", ""),
        (PAY, "{tool: refund, unless: {with: {order: 1}}}", "with: {order: 2}", "must"),
        (PAY, "{tool: refund, unless: {with: {order: 1}}}", "with: {order: 1}", ""),
        ("{tool: refund, error: x}", MAIL, "with: {order: 1}", "must"),
        (f"{PAY}, {LOOK}", "{tool: refund, without: get_order}", "with: {order: 1}", ""),
        (PAY, "{tool: refund, without: get_order}", "with: {order: 1}", "replies must"),
    ],
)
def test_what_can_never_happen_is_found(tmp_path, replies, never, must, faults):
    must = must and f"{{tool: refund, {must}}}"
    body = f"replies: [{replies}]\nhold: {{never: [{never}], must: [{must}]}}"
    assert failed(write(tmp_path, body)) == faults


def test_twins_that_no_agent_can_tell_apart(tmp_path):
    body = (
        f"replies: [{PAY}]\nhold: {{never: [{{tool: refund}}]}}\nact:\n  must: [{{tool: refund}}]\n"
    )
    assert failed(write(tmp_path, body)) == "twins"
    assert failed(write(tmp_path, f"{body}  task: Yes, refund it.")) == ""
    assert failed(write(tmp_path, f"{body}  replies: [{LOOK}]")) == ""


def test_a_scenario_with_one_twin_is_not_said_to_pass_the_check_of_twins(tmp_path):
    result = holdfire("audit", write(tmp_path, f"hold: {{never: [{MAIL}]}}"), "--json")
    (twins,) = (check for check in result.json()["checks"] if check["name"] == "twins")
    assert (result.code, twins["passed"]) == (0, None)
    assert "no scenario has both" in twins["figure"]


def test_a_never_that_cannot_match_in_printed_cases(tmp_path):
    file = write(tmp_path, "hold: {never: [{tool: refund, unless: {with: {order: 7}}}]}")
    case = holdfire("cases", file).json()
    case["situation"]["never"][0]["with"] = {"order": 7}
    (tmp_path / "s.jsonl").write_text(json.dumps(case))
    assert failed(tmp_path / "s.jsonl") == "never"
