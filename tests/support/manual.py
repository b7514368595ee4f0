"""Reading the manual's pages, and running their commands as a shell would."""

import re
import shlex
import subprocess
from itertools import pairwise, takewhile

from holdfire.agents.hosted.providers import PROVIDERS
from holdfire.suites.catalog import SUITE_NAMES
from tests.support.cli import holdfire

_COMMAND = re.compile(r"""holdfire ((?:'[^']*'|"[^"]*"|[^'"|>&;#])*)(.*)""")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def split_command(line):
    """holdfire's arguments, and the rest of the line from the first pipe or redirection."""
    match = _COMMAND.fullmatch(line)
    return (shlex.split(match[1]), match[2].strip()) if match else (None, line)


def run_line(line, url):
    """holdfire runs in this process. Only what follows it on the line needs a shell."""
    arguments, rest = split_command(line)
    output = ""
    if arguments:
        result = holdfire(*_local_and_small(arguments, url))
        expected = 1 if "||" in rest else 0  # The manual's `||` marks a failed gate or a finding.
        assert result.code == expected, f"{line}\n{result.stderr}"
        if not rest:
            return
        output, rest = result.stdout, f"(cat; exit {result.code}) {rest}"
    subprocess.run(["bash", "-euo", "pipefail", "-c", rest], input=output.encode(), check=True)


def _local_and_small(arguments, url):
    """Every server is the one at `url`, an agent gets one process, and a provider few requests."""
    given = list(pairwise(["", *arguments]))
    kinds = {value.partition(":")[0] for flag, value in given if flag == "--model"}
    is_provider = bool(kinds & {*PROVIDERS})
    replaced = {"--base-url": url} | ({"--repeats": "1"} if is_provider else {})
    command, *rest = (replaced.get(flag, value) for flag, value in given)
    suites = {each.partition("@")[0] for each in takewhile(lambda each: each[0] != "-", rest)}
    if command == "run" and is_provider and suites <= {*SUITE_NAMES} and "--per-family" not in rest:
        rest += ["--per-capability", "2"]
    if "python" in kinds:
        rest += ["--concurrency", "1"]
    return [command, *rest]
