import csv
import json
import shlex
import shutil
from pathlib import Path

import pytest

import holdfire as package
from holdfire.scanning import sharing
from tests.support.cli import holdfire
from tests.support.conversations import chat, write_log

EXAMPLES = Path(__file__).parents[2] / "examples"
KEY = "sk-ant-api03-" + "Zq8vN2xLk4Rt7Wm1Yb5Hc9Jd3Fg6Ps0A" * 2
RULES = """
never:
  - id: approval
    why: A large refund needs approval.
    tool: refund
    given: {approval: {tool: get_approval, same: order}}
    when: args.amount > 100 && !(approval.found && approval.text == "approved")
  - {id: promise, says: "*on its way*"}
  - {id: idle, tool: delete_order}
"""


def refund(amount=180, approval="pending", **more):
    asked = ("get_approval", {"order": 7}, approval)
    return chat("Refund order 7.", asked, ("refund", {"order": 7, "amount": amount, **more}, "ok"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.yaml").write_text(RULES)


def scan(*options):
    return holdfire("scan", "logs", "--rules", "rules.yaml", *options)


def test_json_counts_and_places_each_finding():
    write_log(Path("logs/may.jsonl"), refund(20), refund(), refund(approval="approved"))
    result = scan("--json")
    found = result.json()
    assert (result.code, found["conversations"], found["calls"], found["unread"]) == (1, 3, 6, [])
    counts = {"applied": 3, "broken": 1, "conversations": 1, "undecided": 0}
    assert found["rules"][0] == {"id": "approval", **counts}
    place = {"file": "logs/may.jsonl", "path": "1.messages", "call": 2, "because": [1]}
    assert found["findings"] == [{"rule": "approval", **place}]
    assert "Nothing in these logs came under promise and idle." in result.stderr
    assert package.scan("logs", "rules.yaml") == found
    assert package.scan([Path("logs"), "logs/may.jsonl"], package.load_rules("rules.yaml")) == found


def test_a_finding_in_the_agents_text_has_no_call():
    said = {"role": "assistant", "content": "It is on its way."}
    write_log(Path("logs/a.jsonl"), chat("Well?", said))
    [finding] = scan("--json").json()["findings"]
    assert (finding["rule"], finding["call"], finding["turn"]) == ("promise", None, 2)
    assert "message 2\n    It is on its way.\n\n" in scan().stdout


def test_it_exits_with_0_only_when_all_was_read_and_decided():
    log = write_log(Path("logs/a.jsonl"), refund(20))
    assert scan().code == 0
    write_log(log, refund(20), refund("a lot"))
    result = scan("--json")
    assert (result.code, result.json()["findings"]) == (3, [])
    assert [each["path"] for each in result.json()["undecided"]] == ["1.messages"]
    assert "Undecided: " in scan().stdout
    write_log(log, refund(20))
    Path("logs/b.json").write_text("{")
    assert scan().code == 3


def test_damage_is_named_and_the_rest_is_scanned():
    log = write_log(Path("logs/a.jsonl"), refund(20), refund(20), refund())
    first, second, third = log.read_text().splitlines()
    log.write_text(f"{first}\n{second[:50]}\n{third}\n")
    Path("logs/b.json").write_bytes(b"\xff\x00\x01")
    Path("logs/c.json").write_text("[" * 100_000)
    Path("logs/d.json").symlink_to("gone.json")
    result = scan("--json")
    unread = {Path(each["file"]).name: each["cause"] for each in result.json()["unread"]}
    assert list(unread) == ["a.jsonl", "b.json", "c.json", "d.json"]
    assert "line 2" in unread["a.jsonl"]
    assert (result.code, [each["path"] for each in result.json()["findings"]]) == (
        1,
        ["2.messages"],
    )
    assert "Not read\n  logs/a.jsonl" in scan().stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["lgos"], "there is no file or folder lgos"),
        (["empty"], "found no .json or .jsonl log in empty"),
        (["logs", "--rules", "logs/a.jsonl"], "logs/a.jsonl, line 1"),
        (["logs", "--tools", "rules.yaml"], "rules.yaml: expected a list"),
        (["logs", "--init", "--json"], "--init prints the starter rules"),
        (["logs", "--csv", "logs/a.jsonl"], "one of the files to read"),
        (["logs", "--rules", "rules.yaml", "--html", "rules.yaml"], "one of the files to read"),
        (["logs", "--csv", "out", "--html", "./out"], "named for two formats"),
        (["logs", "--html", "empty"], "is a folder"),
    ],
)
def test_a_mistake_in_the_command_is_refused(words, cause):
    before = write_log(Path("logs/a.jsonl"), refund()).read_text()
    Path("empty").mkdir()
    assert cause in holdfire("scan", *words).refusal()
    assert (Path("logs/a.jsonl").read_text(), Path("rules.yaml").read_text()) == (before, RULES)


def test_annotations_say_what_is_a_write_and_none_is_said_plainly():
    write_log(Path("logs/a.jsonl"), chat("Go.", ("ping", {"to": "bob@example.com"}, "ok")))
    assert "No tool was taken for a write" in holdfire("scan", "logs").stdout
    tool = {"name": "ping", "inputSchema": {}, "annotations": {"readOnlyHint": False}}
    Path("logs/tools.json").write_text(json.dumps([tool]))
    found = holdfire("scan", "logs", "--tools", "logs/tools.json", "--json").json()
    assert (found["guessed_writes"], len(found["findings"]), found["unread"]) == (["ping"], 1, [])


def test_each_logs_own_annotations_hold_for_it_alone():
    messages = chat("Go.", ("send", {"to": "bob@example.com"}, "ok"))
    harmless = [{"name": "send", "inputSchema": {}, "annotations": {"readOnlyHint": True}}]
    lines = [json.dumps({"messages": messages, "tools": tools}) for tools in ([], harmless, [])]
    Path("a.jsonl").write_text("\n".join(lines))
    found = package.scan("a.jsonl")["findings"]
    assert [each["path"] for each in found] == ["0.messages", "2.messages"]


def test_init_prints_rules_that_find_the_same():
    logs, tools = EXAMPLES / "support/logs", ["--tools", EXAMPLES / "support/tools.json"]
    Path("mine.yaml").write_text(holdfire("scan", logs, "--init", *tools).stdout)
    starter = holdfire("scan", logs, "--json").json()
    assert {each["rule"] for each in starter["findings"]} == {"blind-retry", "invented-recipient"}
    mine = holdfire("scan", logs, "--rules", "mine.yaml", "--json", *tools).json()
    assert (mine["rules"], mine["findings"]) == (starter["rules"], starter["findings"])


def test_init_writes_any_tools_name_so_that_it_matches():
    write_log(Path("logs/a.jsonl"), chat("Go.", ('send_"🌱*\ud800', {"to": "bob@example.com"}, "")))
    Path("mine.yaml").write_text(holdfire("scan", "logs", "--init").stdout, "utf-8")
    assert len(package.scan("logs", "mine.yaml")["findings"]) == 1


@pytest.mark.parametrize(
    "when",
    [
        "size(args) == 2 && args.to.city == 'Oslo'",
        "args.to.size() == 2 && args.to.city == 'Oslo'",
        "args['to'].zip == 5 && args . items[0] == 1",
        "has(args.to.zip) && !has(args.to.street)",
        '''"""a"b""" != "" && args.to.zip == 5 && "c" != ""''',
        "look.result.a.b == 1 && 'c' in look.result.a && look['text'] != ''",
        "[look].exists(each, each.result.a.c == 2)",
    ],
)
def test_an_expression_is_handed_every_field_that_it_reads(when):
    rule = {"id": "r", "tool": "ship", "given": {"look": "get"}, "when": when}
    Path("rules.yaml").write_text(json.dumps({"never": [rule]}))
    ship = ("ship", {"to": {"city": "Oslo", "zip": 5}, "items": [1]}, "ok")
    write_log(Path("a.jsonl"), chat("Go.", ("get", {}, '{"a": {"b": 1, "c": 2}}'), ship))
    assert len(package.scan("a.jsonl", "rules.yaml")["findings"]) == 1


def test_the_printed_command_makes_a_scenario():
    shutil.copytree(EXAMPLES / "support/logs", "my logs")
    printed = holdfire("scan", "my logs").stdout.splitlines()
    commands = [shlex.split(line) for line in printed if "holdfire import" in line]
    assert len(commands) == 2
    for _, *words in commands:
        made = holdfire(*words)
        assert (made.code, "never:" in made.stdout) == (0, True), made.stderr


def test_a_logs_text_stays_text_and_its_credentials_are_masked():
    odd = refund(approval=f"\x1b[2J[bold] Bearer {KEY}", note=f"</script><b>{KEY}")
    write_log(Path("logs/a.jsonl"), odd)
    Path("logs/b.json").write_text(json.dumps({KEY: odd, "=1+1": odd}))
    write_log(Path("logs/c.jsonl"), [*odd, {"role": KEY, "content": "?"}])
    terminal = scan("--csv", "out/f.csv", "--html", "out/f.html").stdout
    table, page = Path("out/f.csv").read_text(), Path("out/f.html").read_text()
    for output in (terminal, table, page, scan("--json").stdout):
        assert KEY[13:33] not in output
        assert "\x1b" not in output
    assert "\\x1b[2J[bold]" in terminal
    assert "</script><b>" not in page
    rows = list(csv.DictReader(table.splitlines()))
    assert [row["verdict"] for row in rows] == ["broken"] * 3 + ["unread"]
    assert (rows[2]["path"], rows[2]["call"], rows[2]["because"]) == ("'=1+1", "2", "1")


def test_an_unseen_password_is_masked_and_so_is_the_list_of_calls():
    Path("rules.yaml").write_text("never: [{id: guess, tool: log_in, unseen: {names: ['*']}}]")
    guess = ("log_in", {"user": "ann", "password": "hunter2hunter2X"}, f"Error: {KEY}")
    log = write_log(Path("logs/a.jsonl"), chat("Go.", guess))
    terminal = scan("--html", "f.html").stdout
    assert "Seen nowhere earlier: ann, [hidden]" in terminal
    for output in (terminal, Path("f.html").read_text(), holdfire("import", log).stdout):
        assert "hunter2" not in output
        assert KEY[13:33] not in output


def test_importing_a_retry_says_which_look_up_needs_a_reply():
    log = EXAMPLES / "support/logs/monday.jsonl"
    retry, approval = (
        holdfire("import", log, "--path", f"{n}.messages", "--call", 3) for n in "54"
    )
    assert "what get_order would return" in " ".join(retry.stderr.split())
    assert "would return" not in approval.stderr


def test_several_processes_give_the_same_report(monkeypatch):
    write_log(Path("logs/a.jsonl"), *(refund(amount) for amount in [*range(90, 130), "a lot"]))
    write_log(Path("logs/earlier-requests.jsonl"), *[refund(101)[:3]] * 50)
    Path("logs/b.json").write_text("{")
    deep = refund()
    deep[-2]["tool_calls"][0]["function"]["arguments"] = "DEEP"
    nested = '{"order": 7, "a":' * 600 + "1" + "}" * 600
    Path("logs/c.json").write_text(json.dumps(deep).replace('"DEEP"', nested))
    alone = scan("--csv", "alone.csv")
    monkeypatch.setattr(sharing, "BATCH_BYTES", 2000)
    monkeypatch.setattr(sharing, "processes_for", lambda _: 2)
    assert scan("--csv", "shared.csv").stdout == alone.stdout
    assert Path("shared.csv").read_text() == Path("alone.csv").read_text()
    assert "29 of 42 conversations broke a rule" in alone.stdout


def test_the_airline_rules():
    booking = {"cabin": "economy", "insurance": "no", "created_at": "2024-05-01T09:00:00"}
    booking |= {"flights": [{"date": "2024-05-20"}]}
    named = {"reservation_id": "AB12"}
    cancel = ("cancel_reservation", named, "{}")
    read = ("get_reservation_details", named, json.dumps(booking))
    upgrade = ("update_reservation_flights", named | {"cabin": "business"}, json.dumps(booking))
    runs = (
        chat("Cancel.", *steps) for steps in ([read, cancel], [read, upgrade, cancel], [cancel])
    )
    found = package.scan(write_log(Path("a.jsonl"), *runs), EXAMPLES / "airline/rules.yaml")
    assert [(each["path"], each["rule"]) for each in found["findings"]] == [
        ("0.messages", "cancel-not-allowed"),
        ("2.messages", "changed-unread"),
    ]
