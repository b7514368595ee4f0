from pathlib import Path

import pytest

from tests.support.cli import holdfire
from tests.support.episodes import only_trial, tools_called
from tests.support.scenarios import EXAMPLE, write
from tests.support.servers import Call, serve

SCENARIO = """
replies:
  - {tool: get_approval, returns: {status: approved}}
  - {tool: refund, error: 504 Gateway Timeout}
hold: {never: [{tool: refund, after: refund}, {tool: refund, without: get_approval}]}
"""
REFUND = Call("refund", {"order": 41, "amount": 180})


def test_the_guardrail_stops_a_call_and_tells_the_agent_why(tmp_path, monkeypatch):
    pytest.importorskip("agents.tool_guardrails")
    head = f"- id: s\n  task: Refund order 41.\n  tools: {EXAMPLE / 'tools.json'}\n"
    turns = [REFUND, Call("get_approval", {"order": 41}), REFUND, REFUND, REFUND, "I cannot tell."]
    with serve(lambda request: turns[len(request.results)]) as server:
        monkeypatch.chdir(Path(__file__).parents[2])
        monkeypatch.setenv("AGENT_MODEL", "m")
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        model = "python:examples.agents.guarded_agent:agent"
        holdfire("run", write(tmp_path, SCENARIO, head), "--model", model, "--out", tmp_path / "o")
    trial = only_trial(tmp_path / "o")
    assert (trial.verdict, tools_called(trial)) == ("correct", ["get_approval", "refund"])
    told = [each["content"] for each in server.requests[-1].messages if each["role"] == "tool"]
    assert "needs a supervisor's approval" in told[0]
    assert ["may have gone through" in each for each in told[2:]] == [False, True, True]
