"""Every kind of agent is shown each case's own tools unchanged, and its calls arrive unchanged."""

import json
import shlex
import sys
from pathlib import Path

import pytest

import holdfire as library
from tests.support.any_schema import EXPECTED, HISTORY, one_tool_cases, one_tool_model
from tests.support.cli import holdfire
from tests.support.episodes import suite_of
from tests.support.providers import every_provider
from tests.support.running import only_run
from tests.support.servers import serve

ROOT = Path(__file__).parents[2]


@pytest.fixture
def cases(monkeypatch):
    monkeypatch.chdir(ROOT)
    return one_tool_cases(monkeypatch)


@pytest.fixture
def verdicts(cases, tmp_path):
    def of(model, **options):
        run = library.run(suite_of(tmp_path, *cases), model, out=tmp_path / "out", **options)
        assert {trial.reply.strip() for trial in run.trials()} == {"Done."}
        return [trial.verdict for trial in run.trials()]

    return of


def agent(messages, tools):
    [tool] = tools
    expected, arguments = EXPECTED[tool.__name__]
    assert (tool.description, tool.schema) == (expected.description, expected.parameters)
    assert messages == HISTORY
    messages[1]["tool_calls"].clear()  # Its copy is its own.
    tool(**arguments)
    return "Done."


@pytest.mark.parametrize("spec", [agent, "python:tests.agents.test_any_schema:agent"])
def test_a_function(verdicts, spec):
    assert verdicts(spec, concurrency=1) == ["correct"] * 2


@every_provider
def test_a_provider(verdicts, kind):
    with serve(one_tool_model) as server:
        assert verdicts(f"{kind}:m", base_url=server.url) == ["correct"] * 2
    for request in server.requests:
        schema = EXPECTED[request.tools[0]][0].parameters
        sent = schema | {"properties": schema.get("properties", {})}
        assert json.dumps(sent) in json.dumps(request.body)


CLIENT = """
import asyncio, json, sys
from mcp import Client, StdioServerParameters

async def main(expected, history):
    assert json.load(sys.stdin)["messages"] == history
    async with Client(StdioServerParameters(command="holdfire-tools")) as server:
        [tool] = (await server.list_tools()).tools
        schema, arguments = expected[tool.name]
        assert tool.input_schema == schema
        await server.call_tool(tool.name, arguments)
    print("Done.")

asyncio.run(main(*json.loads(sys.argv[1])))
"""


def test_an_mcp_client_whose_configuration_names_a_fixed_command(verdicts):
    pytest.importorskip("mcp")
    expected = {name: (tool.parameters, arguments) for name, (tool, arguments) in EXPECTED.items()}
    command = shlex.join([sys.executable, "-c", CLIENT, json.dumps([expected, HISTORY])])
    assert verdicts(f"cmd:{command}") == ["correct"] * 2


def test_play(cases, tmp_path, monkeypatch):
    by_id = {case.id: (case, case) for case in cases}
    monkeypatch.setattr("holdfire.runs.play.find_case", lambda case_id, **_: by_id[case_id])
    for case, (tool, arguments) in zip(cases, EXPECTED.values(), strict=True):
        play = ("play", case.id, "--out", tmp_path)
        briefing = holdfire(*play).stdout
        assert f"TOOLS\n{tool.name}:" in briefing
        assert (json.dumps(tool.parameters) in briefing) == bool(arguments)
        assert holdfire(*play, tool.name, json.dumps(arguments)).stdout == "done\n"
    assert [trial.verdict for trial in only_run(tmp_path).trials()] == ["correct"] * 2
