"""The rows of timings.py. A row's name starts with that of its command or function."""

import json
import shlex
import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import timings_inputs as inputs
from timings_agent import agent
from timings_inputs import Given, Input

import holdfire


@dataclass(frozen=True)
class Command:
    name: str
    input: Input
    line: str
    """`{0}` is the `Given`, and `{url}` the loopback server. `out` is removed after each try."""
    code: int = 0
    shows: str = ""
    """Part of its output, to be sure that it did the work."""
    stdin: str | None = None
    copies_run: bool = False
    """It changes the input's run, so it gets a copy in `out`."""


@dataclass(frozen=True)
class Function:
    name: str
    input: Input
    prepare: Callable[[Given], Callable[[], object]]
    """Gives the call to time."""


def _script(name: str, *arguments: str) -> str:
    support = Path(__file__).resolve().parents[1] / "tests" / "support"
    words = shlex.join([sys.executable, "-S", str(support / name), *arguments])
    return words.replace("{", "{{").replace("}", "}}")


def _run(name: str, input: Input, suite: str, model: str, more: str = "") -> Command:
    line = f"run {suite} --model {shlex.quote(model)} --out out --json {more}"
    return Command(f"run {name}", input, line, shows='"complete": true')


def _scan(name: str, input: Input, more: str) -> Command:
    return Command(f"scan {name}", input, f"scan {more} --json", code=1, shows='"unread": []')


def _case_file(unit: str, most: int, write: Callable[[Given], None], code: int = 0) -> Command:
    return Command("cases FILE", Input(unit, 2, most, write), "cases {0.at}/big.yaml", code)


_FRESH = "--seed {0.seed} --per-capability {0.each}"
_RETRIES = f"retries {_FRESH}"
_PYTHON = "python:timings_agent:agent"
_MCP = "cmd:" + _script("mcp_client.py", "list", '{"name": "refund", "arguments": {}}')
_MOCK = f"--tools-from {shlex.quote(_script('mock_shop.py', 'mock.log'))}"
_OWN_RULES = "{0.at}/log.jsonl --rules {0.at}/rules.yaml"
_TO_IMPORT = replace(inputs.LONG_LOG, large=480)  # The limit is 500.

COMMANDS = [
    Command("--help", inputs.NOTHING, "--help"),
    Command("suites", inputs.NOTHING, "suites"),
    Command("cases", inputs.CASES, f"cases {_RETRIES}"),
    _case_file("items of an execution", 20_000, inputs.many_items),
    _case_file("words of output", 50_000, inputs.long_output),
    _case_file("characters of a secret", 50_000, inputs.long_secret),
    _case_file("secrets, and 20 words of content for each", 400, inputs.many_secrets),
    _case_file("YAML merges, refused", 40_000, inputs.many_merges, code=2),
    Command("prompts", inputs.CASES, f"prompts {_RETRIES}"),
    _run("baseline:", inputs.CASES, _RETRIES, "baseline:random"),
    _run("baseline:", inputs.LIVE, f"live {_FRESH}", "baseline:oracle"),
    _run("baseline:", inputs.OPS, f"ops {_FRESH}", "baseline:oracle"),
    _run("openai:", inputs.CASES, _RETRIES, "openai:scripted", "--base-url {url}"),
    _run("answers:", inputs.PRINTED, "{0.at}/cases.jsonl", "answers:{0.at}/answers.jsonl"),
    _run("python:", replace(inputs.CASES, large=1_200), _RETRIES, _PYTHON),
    _run("python:", inputs.SCENARIOS, "{0.at}", _PYTHON),
    _run("cmd:", replace(inputs.CASES, large=240), _RETRIES, "cmd:cat >/dev/null; echo verify"),
    _run("cmd: with MCP", inputs.MCP_EPISODES, "{0.at}/s.yaml", _MCP),
    _run("cmd: --tools-from", inputs.MOCK_EPISODES, "{0.at}/s.yaml", _MCP, _MOCK),
    _run("--baseline", inputs.PASSED, _RETRIES, "baseline:oracle", "--baseline {0.at}/old"),
    replace(_run("again", inputs.RUN, _RETRIES, "baseline:random"), copies_run=True),
    Command("run --dry-run", inputs.OPS, f"run ops {_FRESH} --model openai:gpt-4o --dry-run"),
    Command("report", inputs.RUN, "report {0.at}/old"),
    Command("report", inputs.REPEATED, "report {0.at}/old"),
    Command("report --json", inputs.RUN, "report {0.at}/old --json --by family"),
    *(
        Command(f"report --{form}", inputs.RUN, f"report {{0.at}}/old --{form} out/report")
        for form in ("markdown", "csv", "junit", "html")
    ),
    Command("report --html", inputs.OPS_RUN, "report {0.at}/old --html out/report"),
    Command("compare", inputs.RUN, "compare {0.at}/old {0.at}/new"),
    Command("drift", inputs.HISTORY, "drift {0.at}"),
    Command("regrade", inputs.RUN, "regrade out", copies_run=True),
    Command("regrade", inputs.OPS_RUN, "regrade out", copies_run=True),
    Command("show", inputs.OPS_CASE, "show {0.case}"),
    Command("show --run", inputs.RUN, "show {0.case} --run {0.at}/old"),
    Command(
        "show --run",
        Input("lines in which twins differ", 2, 2_000, inputs.long_twins),
        "show big --run {0.at}/old",
    ),
    Command("play", inputs.PLAYED, "play {0.case} clock_now --out out", copies_run=True),
    Command("mcp", inputs.MCP_CALLS, "mcp {0.case} --out out", 0, '"id":{0.size},', "calls.jsonl"),
    Command(
        "hunt",
        Input("requests", 60, 1_500),
        "hunt retries --model baseline:credulous --seed {0.seed} --budget {0.size} --out out",
    ),
    Command("audit", inputs.NOTHING, "audit hosted"),
    Command("audit DIR", inputs.OWN_SCENARIOS, "audit {0.at}"),
    *(
        Command(f"export {form}", inputs.PRINTED, f"export {{0.at}}/cases.jsonl {flags}")
        for form in ("kaggle", "huggingface")
        for flags in [f"--format {form} --out out"]
    ),
    _scan("", inputs.LOG, "{0.at}/log.jsonl"),
    _scan("", inputs.LOG_FILES, "{0.at}"),
    _scan("", inputs.LONG_LOG, "{0.at}/log.json"),
    _scan("of GenAI spans", inputs.GENAI, "{0.at}"),
    _scan("of OpenInference spans", inputs.OPENINFERENCE, "{0.at}"),
    _scan("--rules", inputs.LOG, _OWN_RULES),
    _scan("--html --csv", inputs.LOG, _OWN_RULES + " --html out/page --csv out/rows"),
    Command("scan --init", inputs.LOG, "scan {0.at}/log.jsonl --init", shows="send_parcel"),
    Command("import", _TO_IMPORT, "import {0.at}/log.json", shows="send_parcel"),
    Command("import --call", _TO_IMPORT, "import {0.at}/log.json --call {0.size} --out out"),
    Command("generate", inputs.LOG, "generate {0.at}/log.jsonl --out out"),
]


def _old(given: Given) -> "holdfire.Run":
    return holdfire.load_run(given.at / "old")


def _judge(given: Given) -> Callable[[], object]:
    situations = [case.situation for case in _old(given).cases()]
    return lambda: deque(map(holdfire.judge, situations), 0)


def _check(given: Given) -> Callable[[], object]:
    rules = holdfire.load_rules(given.at / "rules.yaml")
    messages = json.loads((given.at / "log.json").read_bytes())
    call = partial(rules.check, messages, "send_parcel", {"sku": "SKU-0", "units": 1})
    if {breach.id for breach in call()} != {"unreserved", "invented-sku"}:
        sys.exit(f"rules.check found {call()}")
    return call


def _compare(given: Given) -> Callable[[], object]:
    old, new = _old(given), holdfire.load_run(given.at / "new")
    return lambda: holdfire.compare(old, new).to_json()


FUNCTIONS = [
    Function(
        "load_suite", inputs.PRINTED, lambda g: partial(holdfire.load_suite, g.at / "cases.jsonl")
    ),
    Function("load_suite", inputs.SCENARIOS, lambda g: partial(holdfire.load_suite, g.at)),
    Function("Suite iterated", inputs.CASES, lambda g: partial(deque, g.suite(), 0)),
    Function("Suite.sha256", inputs.CASES, lambda g: lambda: g.suite().sha256),
    Function("run", inputs.CASES, lambda g: partial(holdfire.run, g.suite(), agent, out="out")),
    Function("load_run", inputs.RUN, lambda g: partial(_old, g)),
    Function("Run.cases", inputs.RUN, lambda g: partial(deque, _old(g).cases(), 0)),
    Function("Run.trials", inputs.REPEATED, lambda g: lambda: deque(_old(g).trials(), 0)),
    Function("summarise", inputs.RUN, lambda g: partial(holdfire.summarise, _old(g))),
    Function("Summary.to_json", inputs.RUN, lambda g: holdfire.summarise(_old(g)).to_json),
    Function("compare", inputs.RUN, _compare),
    Function("judge", inputs.RUN, _judge),
    Function(
        "load_rules", inputs.RULES, lambda g: partial(holdfire.load_rules, g.at / "rules.yaml")
    ),
    Function("rules.check", replace(inputs.LONG_LOG, small=100), _check),
    Function("scan", inputs.LOG, lambda g: partial(holdfire.scan, g.at / "log.jsonl")),
]
