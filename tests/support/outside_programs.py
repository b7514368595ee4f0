"""The manual's commands other than holdfire's, kept on this machine. Each gets a line and a URL."""

import json
import os
import shlex
import sys
import tomllib
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from holdfire import load_suite
from tests.support.conversations import chat
from tests.support.manual import shell


def venv(line, url):
    return shell(f"{line} --without-pip")


def make_demo(line, url):
    """It uses the environment of the tests, so there is nothing to install."""
    installed = f"BIN={shlex.quote(str(Path(sys.executable).parent))} -o .venv/base.installed"
    printed = shell(f"{line} {installed} INSTALL=false MODEL=openai:NAME BASE_URL={url}")
    assert list(Path("runs").glob("demo-*/report.html"))
    return printed


def git(line, url):
    """The folder is a clone with a local origin, and GitHub is a folder that holds τ-bench."""
    github = Path.cwd().parent / "github"
    log = github / "sierra-research/tau-bench/historical_trajectories/gpt-4o-airline.json"
    log.parent.mkdir(parents=True)
    run = chat("Cancel.", ("cancel_reservation", {"reservation_id": "AB12"}, "{}"))
    log.write_text(json.dumps([{"task_id": 0, "reward": 1.0, "traj": run}]))
    settings = github / "config"
    settings.write_text(
        f'[user]\nname = reader\nemail = reader@example.com\n[url "{github}/"]\n'
        "insteadOf = https://github.com/\n"
    )
    env = os.environ | {"GIT_CONFIG_GLOBAL": str(settings), "GIT_ALLOW_PROTOCOL": "file"}
    shell("git init && git add . && git commit -m Logs", cwd=log.parents[1], env=env)
    shell("git init --bare ../origin && git init && git remote add origin ../origin", env=env)
    return shell(line, env=env)


def inspect(line, url):
    """In this process, on two samples. The server on loopback does not stream."""
    logs = pytest.importorskip("inspect_ai.log")
    [program] = entry_points(group="console_scripts", name="inspect")
    flags = "--limit 2 --display none --max-retries 0 --max-tokens 1000 -M streaming=false"
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit, match="0"):
        for name in ("HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
            patch.setenv(name, str(Path.cwd()))
        patch.setenv("PYTHON_DOTENV_DISABLED", "1")
        patch.setenv("ANTHROPIC_BASE_URL", url.removesuffix("/v1"))
        patch.setattr(sys, "argv", shlex.split(f"{line} {flags}"))
        patch.setattr(sys, "excepthook", sys.excepthook)  # Inspect sets its own.
        program.load()()
    [file] = Path("logs").glob("*.eval")
    assert logs.read_eval_log(str(file), header_only=True).results.completed_samples == 2


def check_make(line, url):
    assert "pytest" in shell(f"{line} --dry-run")


def check_pip(line, url):
    _, _, requirement = shlex.split(line)
    folder, _, extras = requirement.removesuffix("]").partition("[")
    project = tomllib.loads(Path(folder, "pyproject.toml").read_text("utf-8"))["project"]
    assert {*filter(None, extras.split(","))} <= {*project["optional-dependencies"]}


def check_kaggle(line, url):
    """The task is one that was exported. A download gives a run file in Kaggle's layout."""
    _, _, _, action, task, _, value, *_ = shlex.split(line)
    file = value if action == "push" else f"tasks/{task}.py"
    assert f"name={task!r}" in Path(file).read_text("utf-8")
    if action == "download":
        reply = {"role": "CONTENT_ROLE_ASSISTANT", "parts": [{"text": "verify"}]}
        chats = [
            {"id": f"{case.id}-0", "requests": [{"contents": [reply]}]}
            for case in load_suite(task.removeprefix("holdfire-"))
        ]
        run = Path(value, task, "1/MODEL/1.run.json")
        run.parent.mkdir(parents=True)
        run.write_text(json.dumps({"taskVersion": {"name": task}, "conversations": chats}))
