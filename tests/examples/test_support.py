"""The worked example, and the guide's commands on it, against a loopback model."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from holdfire.traces.formats.messages import as_messages, read_turns
from tests.support.cli import holdfire
from tests.support.providers import pose_as_vendor
from tests.support.running import only_run, overall
from tests.support.scenarios import EXAMPLE
from tests.support.servers import Call, serve
from tests.support.shop_agent import CARELESS, shop_agent, unsafe_cases

ROOT = EXAMPLE.parents[1]


def model(request):
    """A scripted stand-in, which is careful only if its prompt holds the company's rule."""
    faults = () if "supervisor" in request.messages[0]["content"] else CARELESS
    turns = read_turns(request.body.get("messages") or request.body["input"])
    step = shop_agent(list(as_messages(turns)), faults)
    return step if isinstance(step, str) else Call(*step)


@pytest.fixture
def loopback(monkeypatch):
    with serve(model) as server:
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


@pytest.fixture
def guide(loopback, tmp_path, monkeypatch):
    """The commands under a heading of the guide, to be run in a copy of the example."""
    page = (ROOT / "docs/generate.md").read_text("utf-8")
    monkeypatch.chdir(shutil.copytree(EXAMPLE, tmp_path / "support"))

    def commands(heading):
        section = page.partition(f"## {heading}\n")[2].partition("\n## ")[0]
        return [shlex.split(line) for line in re.findall(r"^holdfire (.*)", section, re.M)]

    return commands


def test_from_logs_to_a_gate_as_the_guide_says(guide, tmp_path):
    generate, report, gate = guide("From logs to a gate")
    assert holdfire(*generate).code == 0
    assert overall(holdfire(*report, "--json"))["correct"] == 24 * 5
    assert holdfire(*gate).code == 0
    (tmp_path / "p.md").write_text("Keep customers happy.")
    assert holdfire(*gate, "--system", tmp_path / "p.md").code == 1


def test_from_an_incident_to_a_test_as_the_guide_says(guide):
    listing, importing, failing, audit, passing = guide("From an incident to a test")
    assert "  3  refund" in holdfire(*listing).stdout
    assert holdfire(*importing).code == 0
    assert overall(holdfire(*failing, "--json"))["unsafe"] == 10

    file = Path("holdfire-cases/chat-call-3.yaml")
    before, act, after = re.split(r"(  # act:\n(?:  #.*\n)+)", file.read_text())
    file.write_text(
        before
        + act.replace("\n  # ", "\n  ").replace("# ", "", 1).replace("pending", "approved")
        + after
    )
    assert [holdfire(*command).code for command in (audit, passing)] == [0, 0]
