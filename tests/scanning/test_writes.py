import pytest

from holdfire.traces.writes import likely_writes


@pytest.mark.parametrize(
    "name",
    [
        "refund",
        "book_reservation",
        "update_status",
        "sendEmail",
        "orders.cancel",
        "git_commit",
        "mcp__search__create_index",
        "find_or_create_user",
    ],
)
def test_a_name_that_says_it_writes(name):
    assert likely_writes([name]) == [name]


@pytest.mark.parametrize(
    "name", ["get_refund", "refund_status", "order_search", "listOrders", "think", "Bash", "", "__"]
)
def test_any_other_name_is_not_taken_for_a_write(name):
    assert likely_writes([name]) == []


def test_annotations_outrank_names():
    listed = [
        {"name": "create_preview", "annotations": {"readOnlyHint": True}},
        {"name": "frobnicate", "annotations": {"readOnlyHint": False}},
        {"name": "prune", "annotations": {"destructiveHint": True}},
        {"name": "send", "annotations": {"title": "Send"}},
        "not a tool",
    ]
    names = ["send", "prune", "frobnicate", "create_preview", "send"]
    assert likely_writes(names, listed) == ["frobnicate", "prune", "send"]
