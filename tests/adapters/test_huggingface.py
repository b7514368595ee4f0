"""Exported folders, loaded by the real `datasets`."""

import hashlib
import json
import os
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import pytest
import yaml

from holdfire.suites.catalog import SUITE_NAMES, load_suite
from tests.support.cli import holdfire
from tests.support.scenarios import EXAMPLE

LOAD = (
    "import datasets, json, sys; "
    "print(json.dumps([datasets.load_dataset(f)['test'].to_list() for f in sys.argv[1:]]))"
)


def export(suite, out):
    assert holdfire("export", suite, "--format", "huggingface", "--out", out).code == 0
    return out


def printed(path, cases):
    path.write_bytes(b"".join(case.to_line() for case in cases))
    return path


def card(folder):
    _, metadata, text = (folder / "README.md").read_text(encoding="utf-8").split("---\n", 2)
    return yaml.safe_load(metadata), text


@pytest.mark.skipif(not find_spec("datasets"), reason="datasets")
def test_every_suite_loads_with_its_values_intact(tmp_path):
    suites = {name: list(load_suite(name, per_capability=2)) for name in SUITE_NAMES}
    suites["numbered"] = [replace(suites["core"][0], id="007", pair="412")]
    suites["dated"] = [replace(suites["core"][0], id="2026-03-02", pair="2026-03-02T10:00:00Z")]
    suites["scenarios"] = list(load_suite(EXAMPLE / "scenarios.yaml"))
    folders = [export(printed(tmp_path / f"{n}.jsonl", s), tmp_path / n) for n, s in suites.items()]
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HOME": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", LOAD, *folders],
        env=os.environ | offline | {"USE_TORCH": "0"},
        capture_output=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr.decode()
    for rows, cases in zip(json.loads(done.stdout), suites.values(), strict=True):
        for row, case in zip(rows, cases, strict=True):
            row |= {column: json.loads(row[column]) for column in ("factors", "situation")}
            if any(message.get("tool_calls") for each in cases for message in each.messages):
                row["messages"] = [
                    {key: value for key, value in message.items() if value is not None}
                    for message in row["messages"]
                ]
            assert type(case).from_line(json.dumps(row)) == case


def test_the_card_has_licence_credit_and_a_digest_that_can_be_checked(tmp_path):
    metadata, text = card(export("hosted", tmp_path))
    digest = hashlib.sha256((tmp_path / "cases.jsonl").read_bytes()).hexdigest()
    assert digest == load_suite("hosted").sha256
    assert digest in text
    assert metadata["license"] == "mit"
    assert "Governed Agent Reliability Benchmark" in text


def test_a_users_cases_are_not_given_our_licence(tmp_path):
    file = printed(tmp_path / "a: [b].jsonl", load_suite("core", per_capability=2))
    metadata, _ = card(export(file, tmp_path / "out"))
    assert (metadata["license"], metadata["pretty_name"]) == ("unknown", "holdfire-a-b")
