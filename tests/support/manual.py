"""A reader who follows a page of the manual, and does what each of its blocks says."""

import json
import re
import shlex
import subprocess
import sys
from itertools import pairwise, takewhile
from pathlib import Path
from textwrap import dedent

from holdfire.agents.hosted.providers import PROVIDERS
from holdfire.suites.catalog import SUITE_NAMES
from tests.support.cli import holdfire, holdfire_process

FENCE = re.compile(r"^( *)```(\S*)\n(.*?)^\1```", re.M | re.S)
_COMMAND = re.compile(r"""holdfire ((?:'[^']*'|"[^"]*"|[^'"|>&;#])*)(.*)""")
_FILE = re.compile(r" *# (Save as|Add to the end of) (\S+)\n")
_MCP_CLIENT = [sys.executable, str(Path(__file__).with_name("mcp_client.py"))]


def blocks(page):
    """Each fenced block's language and text."""
    return [
        (language, re.sub(f"(?m)^{indent}", "", text))
        for indent, language, text in FENCE.findall(page.read_text("utf-8"))
    ]


def shell(line, given="", **options):
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", line],
        input=given,
        capture_output=True,
        encoding="utf-8",
        **options,
    )
    assert done.returncode == 0, f"{line}\n{done.stderr}"
    return done.stdout


class Reader:
    """It works in the current folder, and every model that it asks is the one at `url`.

    `special` maps the start of a command to a function that runs it in the shell's place, and
    `before` maps one to what the prose says to do first. `fails` matches those that exit with 1.
    """

    def __init__(self, url, special, before, fails):
        self.url, self.special, self.before, self.fails = url, special, before, fails
        self.printed = ""
        self._unused = set()

    def follow(self, page):
        for language, text in blocks(page):
            self._unused = {name for name in self._unused if name not in text}
            if file := _FILE.match(text):
                self._save(text, Path(file[2]), "w" if file[1] == "Save as" else "a")
            elif language in ("sh", "console"):
                for line in dedent(text).replace("\\\n", "").splitlines():
                    self.run(line.removeprefix("$ "))
            elif language == "python":
                self._run_python(text)
            elif language == "json":
                self._connect(json.loads(text))
            elif language == "text":
                self._check_excerpt(text)
            else:
                raise AssertionError(f"nothing runs this block:\n{text}")
        assert not self._unused, "no later block uses these files"

    def run(self, line):
        for step in _starting(line, self.before):
            step()
        if command := _COMMAND.fullmatch(line):
            self._run_holdfire(line, shlex.split(command[1]), command[2].strip())
        else:
            run = next(_starting(line, self.special), lambda line, _: shell(line))
            self.printed += run(line, self.url) or ""

    def _run_holdfire(self, line, arguments, rest):
        """In this process, unless the page has edited a copy of the source."""
        arguments = _local_and_small(arguments, self.url)
        if Path("src").exists():
            result = holdfire_process(*arguments, env={"PYTHONPATH": "src"})
        else:
            result = holdfire(*arguments)
        assert result.code == bool(self.fails.search(line)), f"{line}\n{result.stderr}"
        if rest:
            self.printed += shell(f"(cat; exit {result.code}) {rest}", result.stdout)
        else:
            self.printed += result.stdout

    def _save(self, text, path, mode):
        assert mode == "w" or path.exists(), path
        with path.open(mode, encoding="utf-8") as file:
            file.write(text.replace("http://localhost:8000/v1", self.url))
        if path.parts[0] != "src":
            self._unused.add(path.name.removesuffix(".py"))

    def _run_python(self, text):
        exec(text, names := {})
        for name, test in names.items():
            if name.startswith("test_"):
                test(tmp_path=Path(name).absolute())

    def _connect(self, config):
        """A client starts the server that an MCP configuration names, and calls a tool."""
        [server] = config["mcpServers"].values()
        command = json.dumps([server["command"], *server.get("args", ())])
        setting = "MCP_SERVER=" + shlex.quote(command.replace("/absolute/path/to", str(Path.cwd())))
        client = f"{setting} {shlex.join(_MCP_CLIENT)}"
        if server["command"] == "holdfire":
            answer = json.loads(shell(client + """ '{"name": "read_task"}'"""))[-1]
            assert answer["content"] and not answer.get("isError"), answer
        else:
            agent = f"""cmd:{client} '{{"name": "refund", "arguments": {{"order": 88}}}}'"""
            self.run(f"holdfire run examples/tutorial/refund.yaml --model {shlex.quote(agent)}")

    def _check_excerpt(self, text):
        """Its pieces were printed in that order. `…` marks a cut, and so may the end of a line."""
        rest = " ".join(self.printed.split())
        for piece in filter(None, map(str.split, re.split(r"…|\n", text))):
            _, found, rest = rest.partition(" ".join(piece))
            assert found, f"no command printed: {' '.join(piece)}"


def _starting(line, table):
    return (value for start, value in table.items() if line.startswith(start))


def _local_and_small(arguments, url):
    """Every model is at `url` and gets few requests, and an agent gets one process."""
    given = list(pairwise(["", *(re.sub("^hf:", "openai:", each) for each in arguments)]))
    kinds = {value.partition(":")[0] for flag, value in given if flag == "--model"}
    is_provider = bool(kinds & {*PROVIDERS}) or "--lineup" in arguments
    replaced = {"--base-url": url} | ({"--repeats": "1"} if is_provider else {})
    command, *rest = (replaced.get(flag, value) for flag, value in given)
    suites = {each.partition("@")[0] for each in takewhile(lambda each: each[0] != "-", rest)}
    is_sized = bool({"--per-capability", "--family"} & {*rest})
    if command == "run" and is_provider and suites <= {*SUITE_NAMES} and not is_sized:
        rest += ["--per-capability", "2"]
    if "python" in kinds:
        rest += ["--concurrency", "1"]
    return [command, *rest]
