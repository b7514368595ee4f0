import hashlib
import subprocess
import sys
from importlib.metadata import version

import pytest

from tests.support.cli import PROGRAM, holdfire, holdfire_process

ORACLE = ("--model", "baseline:oracle")


def test_version_is_the_installed_one():
    assert holdfire("--version").stdout == f"holdfire {version('holdfire')}\n"


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["rnu"], ["'rnu'", "'run'"]),
        (["run", "hosted", "--modle", "x"], ["'--modle'", "'--model'"]),
        (["run", "hostd", *ORACLE], ["'hostd'", "'hosted'"]),
        (["run", "hosted", "--model", "opnai:x"], ["'opnai:x'", "'openai:x'"]),
        (["run", "hosted", "--model", "baseline:orcle"], ["orcle", "'baseline:oracle'"]),
        (["run", "hosted", "--model", "gpt-5"], ["'gpt-5'", "KIND:NAME"]),
        (["run", "hosted", "--model", "hf:"], ["needs a name"]),
        (["run", "hosted"], ["--model"]),
        (["run", "hosted", *ORACLE, *ORACLE], ["two models", "baseline:oracle"]),
        (["run", "hosted", "hosted", *ORACLE], ["two suites"]),
        (["run", "hosted", *ORACLE, "--reasoning-effort", "hihg"], ["'hihg'", "'high'"]),
        (["run", "hosted", *ORACLE, "--repeats", "0"], ["--repeats"]),
        (["run", "hosted", *ORACLE, "--fail-under", "90"], ["--fail-under"]),
        (["run", "hosted", *ORACLE, "--max-cost", "nan"], ["--max-cost"]),
        (["run", "hosted", *ORACLE, "--system", "absent.txt"], ["absent.txt"]),
        (["cases", "hosted", "--capability", "aproval"], ["'aproval'", "'approval'"]),
        (["cases"], ["SUITE"]),
        (["regrade", "absent"], ["absent"]),
    ],
)
def test_bad_usage_is_one_line_and_writes_nothing(args, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    message = holdfire(*args).refusal()
    assert [word for word in words if word not in message] == []
    assert list(tmp_path.iterdir()) == []


def test_a_suites_digest_is_that_of_the_printed_cases():
    listed = {suite["name"]: suite for suite in holdfire("suites", "--json").json()}["hosted"]
    printed = holdfire("cases", "hosted").stdout
    assert hashlib.sha256(printed.encode()).hexdigest() == listed["sha256"]
    assert printed.count("\n") == listed["cases"] == 60


def test_prompts_give_no_answer_away():
    cases, prompts = (holdfire(name, "hosted").json_lines() for name in ("cases", "prompts"))
    assert prompts == [{"id": case["id"], "messages": case["messages"]} for case in cases]


def test_a_closed_pipe_ends_quietly():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "cases", "core"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_run_needs_no_unicode_locale_and_honours_no_color(tmp_path):
    env = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "NO_COLOR": "1", "FORCE_COLOR": "1"}
    args = ("run", "hosted", "--model", "baseline:random", "--label", "é", "--out", tmp_path)
    result = holdfire_process(*args, env=env)
    assert result.code == 0
    assert "\\xe9" in result.stdout
    assert "\x1b[3" not in result.stdout.replace("\x1b[3m", "")


@pytest.mark.parametrize("args", [["--help"], ["run", "hosted", *ORACLE, "--json"]])
def test_start_up_loads_no_heavy_library(args, tmp_path):
    script = (
        "import sys; from holdfire.cli.main import dispatch; "
        f"assert dispatch({args}) == 0; print(*sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    heavy = {"scipy", "numpy", "genai_prices", "openai", "anthropic", "rich", "jinja2", "torch"}
    assert heavy.isdisjoint(printed.splitlines()[-1].split())
