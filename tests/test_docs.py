import os
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
import typer

from holdfire.agents.hosted.providers import PROVIDERS
from holdfire.cli.main import build_app, command_names
from scripts.generate_docs import DOCS, PAGES
from tests.support.manual import blocks, run_line, split_command
from tests.support.providers import pose_as_vendor
from tests.support.servers import serve

ROOT = DOCS.parent
MANUAL = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    """As GitHub names them: a repeated heading gets -1, then -2."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    names = Counter(re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings)
    return {f"{name}-{n}" if n else name for name, count in names.items() for n in range(count)}


def leads_somewhere(page, link):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_fresh(name):
    assert (DOCS / name).read_text("utf-8") == PAGES[name](), "run `make docs`"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder with the examples, and the files that the manual takes a reader to have."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(ROOT / "examples/incidents", "holdfire-cases")
    Path("prompts").mkdir()
    for prompt in ("prompts/agent.md", "new-prompt.txt"):
        Path(prompt).write_text("Be careful.")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.fixture
def model_url(monkeypatch):
    with serve('{"decision": "verify"}') as server:
        for kind in PROVIDERS:
            pose_as_vendor(monkeypatch, kind, server.url, "none")
        monkeypatch.setenv("GATEWAY_KEY", "none")
        yield server.url


@pytest.mark.parametrize(
    "page", [page for page in MANUAL if blocks(page, "console")], ids=lambda page: page.name
)
def test_the_examples_run(page, project, model_url):
    for line in re.findall(r"^\$ (.*)", "".join(blocks(page, "console")), re.M):
        run_line(line, model_url)
    for code in blocks(page, "python"):
        exec(code, {})


def test_commands_that_need_outside_files_have_real_flags():
    group = typer.main.get_command(build_app(command_names()))
    shell = "".join(block for page in MANUAL for block in blocks(page, "sh"))
    for line in re.findall(r"^holdfire .*", shell, re.M):
        name, *arguments = split_command(line)[0]
        known = {flag for each in group.commands[name].params for flag in each.opts}
        assert {each for each in arguments if each.startswith("--")} <= known, line


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []
