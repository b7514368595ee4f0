"""The manual: a reader can follow every page, and its links and names are real."""

import os
import re
import shutil
import sys
import tomllib
from collections import Counter
from pathlib import Path

import pytest
import typer

from holdfire.agents.hosted.providers import PROVIDERS
from holdfire.cli.main import build_app, command_names
from scripts.generate_docs import DOCS, PAGES
from tests.support import outside_programs as outside
from tests.support.manual import FENCE, Reader, blocks
from tests.support.providers import pose_as_vendor
from tests.support.servers import serve
from tests.support.shop_agent import shop_model

ROOT = DOCS.parent
MANUAL = [ROOT / "README.md", ROOT / "results/README.md", *sorted(DOCS.glob("*.md"))]
WRITTEN = [page for page in MANUAL if page.name not in ("commands.md", "gallery.md")]

# The only commands that are checked without being run.
NOT_RUN = {
    "pip install": outside.check_pip,  # It needs a package index.
    "make test": outside.check_make,  # It would run this test.
    "kaggle": outside.check_kaggle,  # It needs Kaggle's service.
}
RUN_LOCALLY = {
    "python3 -m venv": outside.venv,
    "make demo": outside.make_demo,
    "git": outside.git,
    "inspect": outside.inspect,
}
EXITS_WITH_1 = re.compile(r"^holdfire scan (?!.*--init)|careless --baseline|\|\|")
# What a page's prose says that its commands show.
PRINTED = {
    "docs/tutorial.md": [
        r"credulous \(scripted\) +9 +0 ",
        r"always-verify +0 +30 ",
        r"holdfire show core-511986087f1d",
        r"blind-retry: (.|\n)*invented-recipient: ",
        r"careless +1/2 (.|\n)*careful +10/10 ",
        r"Worse on refund-hold",
    ],
    "docs/scan.md": [r"refund-approval: ", r"it is 100% unsafe"],
    "docs/generate.md": [r"3  refund", r"NAME +0/1 "],
    "docs/scenarios.md": [r"NAME +2/2 "],
    "docs/reports.md": [r"\b0 changed"],
    "docs/architecture.md": [r"core-v2-"],
}


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub names them: a repeated heading gets -1, then -2."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    names = Counter(re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings)
    return {f"{name}-{n}" if n else name for name, count in names.items() for n in range(count)}


def leads_somewhere(page, link):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    return target.exists() and (not anchor or anchor in anchors(target))


def add_the_act_twin():
    """The edit that generate.md describes."""
    file = Path("incidents/chat-call-3.yaml")
    before, act, after = re.split(r"(  # act:\n(?:  #.*\n)+)", file.read_text())
    act = re.sub(r"(?m)^  # ", "  ", act).replace("pending", "approved")
    file.write_text(before + act + after)


def without_runs(folder, names):
    return [name for name in names if Path(folder, name, "run.json").exists()]


@pytest.fixture
def clone(page, tmp_path, monkeypatch):
    """What the commands need of the repository, and the files that a reader is taken to have."""
    shutil.copytree(ROOT / "examples", tmp_path / "clone/examples")
    monkeypatch.chdir(tmp_path / "clone")
    shutil.copytree(ROOT / "results", "results", ignore=without_runs)
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, name)
    Path("prompts").mkdir()
    for prompt in ("prompts/agent.md", "new-prompt.txt"):
        Path(prompt).write_text("Be careful.")
    if page.name == "running.md":
        Path("my_agent.py").write_text("def agent(messages, tools):\n    return 'verify'\n")
        monkeypatch.syspath_prepend(Path.cwd())
    if page.name == "ci.md":
        shutil.copytree(ROOT / "examples/incidents", "holdfire-cases")
    if page.name == "architecture.md":
        shutil.copytree(ROOT / "src", "src")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    yield
    sys.modules.pop("my_agent", None)


@pytest.fixture
def model_url(monkeypatch):
    def model(request):
        return shop_model(request) if "get_order" in request.tools else '{"decision": "verify"}'

    with serve(model) as server:
        for kind in PROVIDERS:
            pose_as_vendor(monkeypatch, kind, server.url, "none")
        for variable in ("GATEWAY_KEY", "TEAM_TOKEN"):
            monkeypatch.setenv(variable, "none")
        yield server.url


@pytest.mark.parametrize("page", list(filter(blocks, WRITTEN)), ids=name_of)
def test_a_reader_can_follow_the_page(page, clone, model_url):
    edits = {"holdfire audit incidents": add_the_act_twin}
    reader = Reader(model_url, NOT_RUN | RUN_LOCALLY, edits, EXITS_WITH_1)
    reader.follow(page)
    for pattern in PRINTED.get(name_of(page), ()):
        assert re.search(pattern, reader.printed), f"{pattern}\n{reader.printed}"


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ("```bash\ntrue\n```", "nothing runs this block"),
        ("```yaml\na: 1\n```", "nothing runs this block"),
        ("```yaml\n# Save as a.yaml\na: 1\n```", "no later block uses"),
        ("1. Do it:\n\n   ```sh\n   holdfire nothing\n   ```", "holdfire nothing"),
        ("```sh\necho a b\n```\n```text\nb … a\n```", "no command printed: a"),
    ],
)
def test_no_block_is_passed_over(block, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("page.md").write_text(block, "utf-8")
    with pytest.raises(AssertionError, match=cause):
        Reader("", {}, {}, EXITS_WITH_1).follow(Path("page.md"))


def test_the_commands_flags_and_examples_in_prose_exist():
    commands = typer.main.get_command(build_app(command_names())).commands
    flags = {name: {o for p in each.params for o in p.opts} for name, each in commands.items()}
    for page in WRITTEN:
        assert "```" not in prose(page), f"{page} has a block that is not read as one"
        for code in re.findall(r"`([^`]+)`", prose(page)):
            name, *words = code.removeprefix("holdfire ").split() or [""]
            if name in flags or code.startswith("holdfire "):
                assert {word for word in words if word.startswith("--")} <= flags[name], code
            for path in re.findall(r"examples/[\w/.-]+", code):
                assert (ROOT / path).exists(), code


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_fresh(name):
    assert (DOCS / name).read_text("utf-8") == PAGES[name](), "run `make docs`"


@pytest.mark.parametrize(
    "page", [*MANUAL, ROOT / "CHANGELOG.md", ROOT / "benchmarks/README.md"], ids=name_of
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_architecture_matches_the_tree():
    text, source = prose(DOCS / "architecture.md"), ROOT / "src/holdfire"
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    layers = settings["tool"]["importlinter"]["contracts"][0]["layers"]
    assert re.findall(r"^\| `(\w+)` \|", text, re.M) == layers[::-1]
    assert {each.parent.name for each in source.glob("*/__init__.py")} <= {*layers}
    for path in re.findall(r"`([\w/]+(?:\.py|/))`", text):
        assert (ROOT / path).exists() or any(source.rglob(path)), path
