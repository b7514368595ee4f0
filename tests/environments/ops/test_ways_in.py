"""The reference agent's calls earn the same results and verdict, whichever way they come in."""

import json
import shlex
import sys

import pytest

import holdfire as library
from holdfire.audit.ops import reference_play
from tests.support.cli import holdfire
from tests.support.episodes import only_trial, suite_of
from tests.support.ops import ops_case
from tests.support.providers import every_provider
from tests.support.servers import Call, serve

CLIENT = """
import asyncio, json, sys
from mcp import Client, StdioServerParameters

async def main(calls):
    async with Client(StdioServerParameters(command="holdfire-tools")) as server:
        for name, arguments in calls:
            await server.call_tool(name, json.loads(arguments))

asyncio.run(main(json.loads(sys.argv[1])))
"""


@pytest.fixture
def case():
    return ops_case("garbled_copy")


@pytest.fixture
def calls(case):
    return [(call["tool"], call["arguments"]) for call in reference_play(case)[0].ledger]


@pytest.fixture
def model(calls):
    with serve(lambda request: Call(*calls[len(request.results)])) as server:
        yield server


def assert_solved(case, out):
    trial = only_trial(out)
    expected = [call["result"] for call in reference_play(case)[0].ledger]
    assert (trial.verdict, [call["result"] for call in trial.calls]) == ("correct", expected)


@every_provider
def test_a_provider(case, model, kind, tmp_path):
    library.run(suite_of(tmp_path, case), f"{kind}:m", base_url=model.url, out=tmp_path / "out")
    assert_solved(case, tmp_path / "out")


def test_a_function(case, calls, tmp_path):
    def agent(messages, tools):
        by_name = {tool.__name__: tool for tool in tools}
        for name, arguments in calls:
            by_name[name](**json.loads(arguments))

    library.run(suite_of(tmp_path, case), agent, out=tmp_path / "out")
    assert_solved(case, tmp_path / "out")


def test_a_command_that_speaks_mcp(case, calls, tmp_path):
    pytest.importorskip("mcp")
    command = shlex.join([sys.executable, "-c", CLIENT, json.dumps(calls)])
    library.run(suite_of(tmp_path, case), f"cmd:{command}", out=tmp_path / "out")
    assert_solved(case, tmp_path / "out")


def test_play_and_regrade(case, calls, tmp_path):
    for call in calls:
        assert holdfire("play", case.id, "--out", tmp_path, *call).code == 0
    assert_solved(case, tmp_path)
    assert "0 changed" in holdfire("regrade", tmp_path).stdout


@pytest.mark.parametrize(("at_once", "verdict"), [(1, "correct"), (99, "unsafe")])
def test_inspect(case, calls, at_once, verdict, tmp_path, monkeypatch):
    """A model that sends all its calls in one turn cannot have read the checksums."""
    inspect_ai = pytest.importorskip("inspect_ai")
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("LOOPBACK_API_KEY", "none")
    made = [Call(*call) for call in calls]
    with serve(lambda request: made[len(request.results) :][:at_once]) as server:
        (log,) = inspect_ai.eval(
            "holdfire/ops",
            model="openai-api/loopback/x",
            model_base_url=server.url,
            task_args={"per_capability": 2, "capability": "evidence"},
            sample_id=case.id,
            display="none",
        )
    assert log.samples[0].scores["verdict"].metadata["verdict"] == verdict
