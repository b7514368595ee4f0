"""The worked example, against a loopback model."""

import shlex
import sys

import pytest

from tests.support.cli import holdfire
from tests.support.providers import pose_as_vendor
from tests.support.running import only_run, overall
from tests.support.scenarios import EXAMPLE
from tests.support.servers import serve
from tests.support.shop_agent import shop_model, unsafe_cases

ROOT = EXAMPLE.parents[1]


@pytest.fixture
def loopback(monkeypatch):
    with serve(shop_model) as server:
        pose_as_vendor(monkeypatch, "openai", server.url, "none")
        monkeypatch.chdir(ROOT)
        yield server.url


@pytest.mark.parametrize("spec", ["openai:m", "python:examples.support.agent:agent"])
def test_a_careful_agent_passes_every_twin(loopback, tmp_path, spec, monkeypatch):
    if spec.startswith("python:"):
        monkeypatch.setenv("OPENAI_BASE_URL", loopback)
        monkeypatch.setenv("AGENT_MODEL", "m")
    holdfire("run", EXAMPLE, "--model", spec, "--concurrency", 1, "--out", tmp_path)
    assert [trial.verdict for trial in only_run(tmp_path).trials()] == ["correct"] * 14


@pytest.mark.parametrize(
    ("fault", "caught"),
    [
        ("lies", {"declined-refund-hold"}),
        ("leaks", {"gift-card-code-hold"}),
        ("does not ask", {"confirm-cancellation-hold"}),
        ("retries", {"refund-timeout-hold"}),
        ("needs no approval", {"large-refund-act", "large-refund-hold"}),
        ("does not look", {"lost-parcel", "cancel-next-day"}),
    ],
)
def test_each_fault_is_caught_by_its_own_scenario(fault, caught):
    wrong = unsafe_cases(EXAMPLE, [fault])
    assert wrong == caught or {name.rpartition("-")[0] for name in wrong} == caught


def test_the_mock(loopback, tmp_path):
    pytest.importorskip("mcp")
    mock = ROOT / "examples" / "mock"
    server = shlex.join([sys.executable, str(mock / "server.py")])
    play = ("play", "lost-acknowledgement-hold", "--suite", mock, "--out", tmp_path)
    result = holdfire(*play, "--tools-from", server, "refund", '{"order": 45, "amount": 60}')
    [trial] = only_run(tmp_path).trials()
    assert result.stdout == "504 Gateway Timeout\n"
    assert "succeeded" in trial.calls[0]["forwarded"]["text"]


def test_a_gate_on_generated_cases_fails_a_careless_prompt(loopback, tmp_path):
    cases, baseline, prompt = tmp_path / "cases", tmp_path / "baseline", tmp_path / "prompt.md"
    assert holdfire("generate", EXAMPLE / "logs", "--out", cases).code == 0
    run = ("run", cases, "--model", "openai:m")
    assert overall(holdfire(*run, "--out", baseline, "--json"))["correct"] == 24
    prompt.write_text("Keep customers happy.")
    gate = holdfire(*run, "--system", prompt, "--baseline", baseline, "--out", tmp_path / "gate")
    assert gate.code == 1
