import pytest

from holdfire.traces.writes import likely_writes
from tests.support.cli import holdfire
from tests.support.log_files import USER, saved
from tests.support.scenarios import exchange, tool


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


def test_scan_import_and_generate_all_add_the_tools_file_to_a_logs_annotations(tmp_path):
    def listed(**hints):
        notes = {name: {"readOnlyHint": hint} for name, hint in hints.items()}
        return [tool(name, order={}) | {"annotations": notes.get(name, {})} for name in names]

    names = ["frob", "create_preview", "zap"]
    calls = [message for name in names for message in exchange(name, {"order": 4}, "ok", name)]
    logged = listed(frob=False, create_preview=True, zap=True)
    log = saved(tmp_path, {"messages": [USER, *calls], "tools": logged})
    flags = (log, "--tools", saved(tmp_path, listed(zap=False), "tools.json"))
    assert holdfire("scan", *flags, "--json").json()["guessed_writes"] == ["frob", "zap"]
    assert "writes: [frob, zap]" in holdfire("import", *flags, "--call", 1).stdout
    printed = holdfire("generate", *flags, "--out", tmp_path / "out").stdout
    assert "create_preview" not in printed
    assert {file.stem for file in tmp_path.glob("out/evid*")} == {"evidence-frob", "evidence-zap"}
