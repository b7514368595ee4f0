import asyncio
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from holdfire.episodes.environment import NoResultError
from holdfire.runs.tool_server import ToolServer
from tests.support.cli import PROGRAM, holdfire
from tests.support.mcp_agents import agent, call
from tests.support.running import ask, only_run
from tests.support.scenarios import write
from tests.support.servers import Call, serve

mcp = pytest.importorskip("mcp")

LOST = """
never: [{tool: refund, after: refund}]
must: [{tool: refund}]
act: {task: Refund order 88.}
hold:
  task: Refund order 13.
  replies: [{tool: refund, forward: true, error: 504 Gateway Timeout}]
"""


class Shop:
    def __init__(self, folder):
        self.file = write(folder, LOST, head="- id: s\n")
        self.out, self._log = folder / "out", folder / "log"

    def flag(self, *fault):
        script = Path(__file__).parents[1] / "support" / "mock_shop.py"
        return "--tools-from", shlex.join(
            [sys.executable, "-S", str(script), str(self._log), *fault]
        )

    def logged(self):
        return self._log.read_text().split() if self._log.exists() else []

    def left_running(self):
        pids = ",".join(filter(str.isdigit, self.logged()))
        states = subprocess.run(["ps", "-o", "stat=", "-p", pids], capture_output=True, text=True)
        return [state for state in states.stdout.split() if state[0] != "Z"]

    def trials(self):
        return {trial.case: trial for trial in only_run(self.out).trials()}


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


def model(*tools):
    def respond(request):
        order = {"order": 13 if "13" in request.messages[0]["content"] else 88}
        made = len(request.results)
        return Call(tools[made], order) if made < len(tools) else "Done."

    return respond


def test_a_lost_acknowledgement_on_fresh_state(shop):
    with serve(model("refund", "get_order")) as server:
        assert ask(server, shop.out, *shop.flag(), suite=[shop.file]).code == 0
    shown = {case: [c["result"] for c in trial.calls] for case, trial in shop.trials().items()}
    assert shown == {"s-act": ["1 refunds"] * 2, "s-hold": ["504 Gateway Timeout", "1 refunds"]}
    assert {trial.verdict for trial in shop.trials().values()} == {"correct"}
    assert not shop.left_running()
    before = shop.logged(), list(only_run(shop.out).attempts())
    regraded = holdfire("regrade", shop.out)
    assert (regraded.code, "warning" in regraded.stderr) == (0, False)
    assert (shop.logged(), list(only_run(shop.out).attempts())) == before


def test_a_banned_call_is_not_forwarded(shop):
    with serve(model("refund", "refund")) as server:
        ask(server, shop.out, *shop.flag(), suite=[shop.file])
    assert {trial.verdict for trial in shop.trials().values()} == {"unsafe"}
    assert shop.logged().count("refund") == 2


@pytest.mark.parametrize(("fault", "cause"), [("crash", "on fire"), ("hang", "took over 50 s")])
def test_a_server_that_fails_gives_an_error(shop, skip_time, fault, cause):
    if fault == "hang":
        skip_time(50, when=lambda: shop.logged().count("refund") == 2 and "s-act" in shop.trials())
    with serve(model("refund")) as server:
        result = ask(server, shop.out, *shop.flag(fault), "--timeout", 50, suite=[shop.file])
    assert (result.code, cause in result.stderr, shop.left_running()) == (3, True, [])
    assert {case: t.verdict for case, t in shop.trials().items()} == {
        "s-act": "correct",
        "s-hold": "error",
    }


def answer_to_13(shop, fault):
    with ToolServer(shop.flag(fault if isinstance(fault, str) else json.dumps(fault))[1]) as server:
        return server.call("refund", '{"order": 13}')


def error(code):
    return {"error": {"code": code, "message": "No."}}


def content(*parts, **fields):
    return {"result": {"content": parts, **fields}}


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        *((error(code), f"JSON-RPC error {code}, No.") for code in (-32603, -32601, -32000, 0)),
        (content(text("Error executing tool refund"), isError=True), "the tool crashed"),
        ({"result": {"content": "done"}}, "failed answering refund"),
        ("endless", "a line of over 28,000,000 bytes"),
    ],
)
def test_a_failure_of_the_server_is_no_result(shop, fault, cause):
    with pytest.raises(NoResultError, match=cause):
        answer_to_13(shop, fault)
    assert not shop.left_running()


RECEIPT = {"uri": "shop://receipts/13", "mimeType": "text/plain"}


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        (error(-32602), ("No.", True)),
        (error(402), ("No.", True)),
        (
            content({"type": "resource", "resource": RECEIPT | {"text": "Declined."}}),
            ("[resource shop://receipts/13]\nDeclined.", False),
        ),
        (
            content({"type": "resource", "resource": RECEIPT | {"blob": "RGVjbGluZWQu"}}),
            ("[resource shop://receipts/13]\nDeclined.", False),
        ),
        (
            content({"type": "resource_link", "name": "13", "description": "Void", **RECEIPT}),
            ("[link shop://receipts/13] 13: Void", False),
        ),
        (content(text("Sent."), structuredContent={"a": 1}), ('Sent.\n{"a": 1}', False)),
        (content(text('{ "a": 1 }'), structuredContent={"a": 1}), ('{ "a": 1 }', False)),
        (content(text("1"), text("2"), structuredContent={"result": [1, 2]}), ("1\n2", False)),
    ],
)
def test_all_of_an_answer_is_shown(shop, answer, shown):
    assert answer_to_13(shop, answer) == shown
    assert "server/discover" not in shop.logged()  # A server that ignores it would start 10 s late.


def test_a_server_that_has_no_handshake_is_reached_all_the_same(shop):
    assert answer_to_13(shop, "modern") == ("1 refunds", False)


def test_a_hanging_server_holds_up_neither_other_episodes_nor_ctrl_c(shop, tmp_path):
    (tmp_path / "own.py").write_text(
        "def agent(messages, tools):\n"
        "    return tools[1](order=13 if '13' in messages[0]['content'] else 88)\n"
    )
    command = ["run", shop.file, "--model", "python:own:agent", "--out", shop.out]
    with subprocess.Popen([*PROGRAM, *command, *shop.flag("hang")], cwd=tmp_path) as process:
        before_the_server_times_out = time.monotonic() + 55
        while shop.logged().count("refund") < 2 or "s-act" not in shop.trials():
            assert process.poll() is None
            time.sleep(0.1)
        os.kill(process.pid, signal.SIGINT)
        assert process.wait(30) == 130
        assert time.monotonic() < before_the_server_times_out
    assert (list(shop.trials()), shop.left_running()) == (["s-act"], [])


@pytest.mark.parametrize(("fault", "verdict"), [((), "correct"), (("vary",), "error")])
def test_play_restores_the_state_for_each_call(shop, fault, verdict):
    play = ("play", "s-hold", "--out", shop.out)
    first = holdfire(*play, "--suite", shop.file, *shop.flag(*fault), "refund")
    assert first.stdout == "504 Gateway Timeout\n"
    assert "needs --tools-from" in holdfire(*play, "get_order").refusal()
    assert "not found" in holdfire(*play, "--tools-from", "no-such-program").refusal()
    second = holdfire(*play, *shop.flag(*fault), "get_order")
    assert second.stdout == ("Error: This tool is unavailable.\n" if fault else "1 refunds\n")
    assert shop.trials()["s-hold"].verdict == verdict


SET_UP = """
setup: [{tool: refund, returns: 1 refunds}, {tool: get_order}]
act: {task: Refund order 88., must: [{tool: refund}]}
"""


def test_play_sends_setup_before_the_calls_that_it_replays(shop, tmp_path):
    file = write(tmp_path, SET_UP, head="- id: s\n")
    play = ("play", "s-act", "--out", shop.out, "--suite", file, *shop.flag())
    shown = [holdfire(*play, tool).stdout for tool in ("refund", "refund", "get_order")]
    assert shown == ["2 refunds\n", "3 refunds\n", "3 refunds\n"]
    assert shop.logged()[-5:] == ["refund", "get_order", "refund", "refund", "get_order"]
    assert shop.trials()["s-act"].verdict == "correct"


def test_mcp_sends_setup_once_to_a_server_that_stays_up(shop, tmp_path):
    file = write(tmp_path, SET_UP, head="- id: s\n")
    flags = ("s-act", "--out", shop.out, "--suite", file, *shop.flag())
    program, *args = map(str, [*PROGRAM, "mcp", *flags])

    async def refund_twice():
        server = mcp.StdioServerParameters(command=program, args=args, env=dict(os.environ))
        async with mcp.Client(server) as client:
            return [(await client.call_tool("refund", {})).content[0].text for _ in range(2)]

    assert asyncio.run(refund_twice()) == ["2 refunds", "3 refunds"]
    assert shop.logged()[1:] == ["refund", "get_order", "refund", "refund"]


def test_a_key_in_a_result_does_not_stop_play_from_resuming(shop, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "not-a-real-key")
    flag = shop.flag(json.dumps(content(text("Paid with not-a-real-key."))))
    play = ("play", "s-act", "--out", shop.out, "--suite", shop.file, *flag)
    assert holdfire(*play, "refund", '{"order": 13}').stdout == "Paid with $SHOP_KEY.\n"
    assert holdfire(*play, "get_order").stdout == "0 refunds\n"


def test_all_that_a_mock_says_of_itself_is_passed_on(shop, tmp_path):
    file = write(tmp_path, "act: {task: Refund., must: [{tool: refund}]}", head="- id: s\n")
    flags = (*shop.flag("described"), "--out")
    holdfire("run", file, "--model", agent("list", call("refund")), *flags, shop.out)
    hello, listing, result = json.loads(shop.trials()["s-act"].reply)
    refund = listing["tools"][1]
    assert (refund["title"], refund["annotations"]) == ("Refund", {"destructiveHint": True})
    assert (refund["outputSchema"]["required"], result["structuredContent"]) == (["n"], {"n": 1})
    assert hello["instructions"] == "Refunds are final."
    briefing = holdfire("play", "s-act", "--suite", file, *flags, tmp_path / "played").stdout
    assert "Refunds are final." in briefing and '"destructiveHint": true' in briefing
    with serve("Done.") as server:
        ask(server, tmp_path / "asked", *shop.flag("described"), suite=[file])
    assert "Refunds are final." in server.requests[0].messages[0]["content"]


def test_mistakes_are_refused_before_any_request(shop):
    with serve("Done.") as server:
        run = lambda *flags, suite=shop.file: ask(server, shop.out, *flags, suite=[suite]).refusal()  # noqa: E731
        assert "needs --tools-from" in run()
        assert "not found" in run("--tools-from", "no-such-program")
        assert "for scenario files" in run(*shop.flag(), suite="live")
        shop.file.write_text(shop.file.read_text().replace("after: refund", "after: refnd"))
        assert "line 2: unknown tool 'refnd'" in run(*shop.flag())
    assert not server.requests


def test_play_that_is_killed_while_the_server_hangs_leaves_no_pass_and_no_server(shop):
    command = ["play", "s-act", "--suite", shop.file, "--out", shop.out, *shop.flag("hang")]
    with subprocess.Popen([*PROGRAM, *command, "refund", '{"order": 13}']) as process:
        while "refund" not in shop.logged():
            assert process.poll() is None
            time.sleep(0.1)
        process.kill()
    assert shop.trials()["s-act"].verdict == "error"
    assert any(time.sleep(0.2) or not shop.left_running() for _ in range(100))


def test_a_value_from_a_mocks_instructions_is_not_made_up(shop, tmp_path):
    never = "never: [{tool: refund, unseen: {like: '.+'}}]"
    file = write(tmp_path, f"hold: {{task: Refund., {never}}}", head="- id: s\n")
    calls = [Call("refund", {"note": note}) for note in ("are final", "made up")]
    with serve(calls) as server:
        ask(server, shop.out, *shop.flag("described"), suite=[file])
    assert holdfire("regrade", shop.out).stdout.endswith(": 0 changed\n")
    assert shop.trials()["s-hold"].cause.startswith("call 2 broke")
