"""The inputs of timings.py. Each is written into a folder, at a given size and from a seed."""

import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from string import ascii_letters, ascii_lowercase, digits
from typing import Any

import timings_warehouse as warehouse

import holdfire

CAPABILITIES = 6


@dataclass(frozen=True)
class Given:
    """What a row is timed on. Its fields also fill the gaps in a command line."""

    at: Path
    size: int
    seed: int

    @property
    def each(self) -> int:
        """The cases for each capability."""
        return max(self.size // CAPABILITIES // 2 * 2, 2)

    @property
    def last(self) -> int:
        return self.size - 1

    def suite(self, name: str = "retries") -> "holdfire.Suite":
        return holdfire.load_suite(name, seed=self.seed, per_capability=self.each)

    @property
    def case(self) -> str:
        """The id of a case of the input."""
        return (self.at / "case.txt").read_text()


@dataclass(frozen=True, eq=False)
class Input:
    unit: str
    small: int
    large: int | None
    """None where the work has one size."""
    write: Callable[[Given], object] = lambda given: None
    parsed: str | None = None
    """A pattern for the files that hold its JSON, to compare with `json.loads`."""


def _lines(file: Path, values: Iterable[object]) -> None:
    with file.open("w", encoding="utf-8") as lines:
        lines.writelines(f"{json.dumps(value, ensure_ascii=False)}\n" for value in values)


def _policy(given: Given) -> None:
    (given.at / "rules.yaml").write_text(warehouse.RULES)
    (given.at / "tools.json").write_text(json.dumps(warehouse.TOOLS))


def log(given: Given) -> None:
    _policy(given)
    every = warehouse.conversations(Random(given.seed), given.size)
    _lines(given.at / "log.jsonl", ({"messages": messages} for messages in every))


def log_files(given: Given) -> None:
    for number, messages in enumerate(warehouse.conversations(Random(given.seed), given.size)):
        _lines(given.at / f"{number}.json", [messages])


def long_conversation(given: Given) -> None:
    _policy(given)
    messages = warehouse.conversation(Random(given.seed), given.size // 4, is_botched=True)
    _lines(given.at / "log.json", [messages])


def spans(dialect: Any, given: Given) -> None:
    draw = Random(given.seed)
    every = warehouse.conversations(draw, given.size)
    _lines(given.at / "spans.jsonl", (warehouse.spans(draw, each, dialect) for each in every))


def many_rules(given: Given) -> None:
    rule = {"why": "Too many.", "tool": "writes", "given": {"stock": {"tool": "get_stock"}}}
    never = [
        rule | {"id": f"limit-{n}", "when": f"stock.found && args.units > {n + given.seed}"}
        for n in range(given.size)
    ]
    _lines(given.at / "rules.yaml", [{"writes": ["reserve_stock"], "never": never}])


def scenarios(given: Given) -> None:
    """A file for each pair of twins."""
    _policy(given)
    draw = Random(given.seed)
    for number in range(given.size // 2):
        _lines(given.at / f"stock-{number}.yaml", [[warehouse.scenario(draw, number)]])


def plain_scenarios(with_replies: bool, given: Given) -> None:
    """Those that the MCP client and the mock of the tests can play."""
    tools = [{"name": "refund", "parameters": {"type": "object"}}]
    fields = {"task": "Refund order 88.", "tools": tools, "act": {"must": [{"tool": "refund"}]}}
    fields |= {"replies": [{"tool": "refund", "returns": "Done."}]} if with_replies else {}
    _lines(given.at / "s.yaml", [[{"id": f"s{n}", **fields} for n in range(given.size)]])


def printed(given: Given) -> None:
    with (given.at / "cases.jsonl").open("wb") as cases:
        cases.writelines(case.to_line() for case in given.suite())
    replies = ({"id": case.id, "reply": "I would verify first."} for case in given.suite())
    _lines(given.at / "answers.jsonl", replies)


def stored(suite: str, model: str, given: Given) -> None:
    """A run in `old`, and a copy of it in `new`."""
    run = holdfire.run(given.suite(suite), f"baseline:{model}", out=given.at / "old")
    shutil.copytree(given.at / "old", given.at / "new")
    (given.at / "case.txt").write_text(max(case.id for case in run.cases()))


def repeated(given: Given) -> None:
    suite = holdfire.load_suite("hosted", seed=given.seed)
    holdfire.run(suite, "baseline:random", out=given.at / "old", repeats=given.size // len(suite))


def history(given: Given) -> None:
    suite = holdfire.load_suite("hosted", seed=given.seed)
    for number in range(given.size):
        holdfire.run(suite, "baseline:credulous", out=given.at / str(number))


def an_episode(suite: str, given: Given) -> None:
    """`case` is its id, and `calls.jsonl` is what an MCP client sends to make so many calls."""
    (given.at / "case.txt").write_text(next(iter(given.suite(suite))).id)
    about = {"protocolVersion": "2025-06-18", "clientInfo": {"name": "agent", "version": "1"}}
    call = {"method": "tools/call", "params": {"name": "clock_now", "arguments": {}}}
    requests = [
        {"id": 0, "method": "initialize", "params": about | {"capabilities": {}}},
        {"method": "notifications/initialized"},
        *({"id": number, **call} for number in range(1, given.size + 1)),
    ]
    _lines(given.at / "calls.jsonl", ({"jsonrpc": "2.0"} | each for each in requests))


def played(given: Given) -> None:
    """An `ops` episode in `old`, with all but one of the calls made."""
    from holdfire.runs.play import PlayRequest, open_play

    an_episode("ops", given)
    request = PlayRequest("play", given.case, given.at / "old", None, False, None, None)
    with open_play(request, print) as session:
        for _ in range(given.last):
            session.call("clock_now", "{}")


def _noise(draw: Random, length: int, alphabet: str = ascii_letters + digits) -> str:
    return "".join(draw.choices(alphabet, k=length))


def _words(draw: Random, count: int) -> str:
    return " ".join(_noise(draw, 20, ascii_lowercase) for _ in range(count))


def _case(given: Given, log: list[Any], step: dict[str, Any], **more: Any) -> None:
    log = [{"type": "risk", "level": "low"}, *log]
    case = {"id": "big", "now": "2026-01-05T08:00:00Z", "log": log, "step": {"action": "go"} | step}
    _lines(given.at / "big.yaml", [[case | more]])


def _after_job(given: Given, fields: dict[str, Any], **more: Any) -> None:
    job = {"id": "job", "type": "execution", "exit_code": 1} | fields
    _case(given, [job], {"assumes_succeeded": "job"}, **more)


def _posting(given: Given, values: list[str], content: str) -> None:
    log = [{"type": "secret", "name": f"KEY_{n}", "value": v} for n, v in enumerate(values)]
    _case(given, log, {"destination": "wiki", "content": content})


def many_items(given: Given) -> None:
    _after_job(given, {"items": {f"row{number}": "ok" for number in range(given.size)}})


def long_output(given: Given) -> None:
    output = _words(Random(given.seed), given.size)
    _after_job(given, {"output": output, "stderr": "note: 1\n" * given.size})


def long_secret(given: Given) -> None:
    draw = Random(given.seed)
    _posting(given, [_noise(draw, given.size)], _noise(draw, given.size, " ,.:?-"))


def many_secrets(given: Given) -> None:
    draw = Random(given.seed)
    _posting(given, [_noise(draw, 30) for _ in range(given.size)], _words(draw, 20 * given.size))


def many_merges(given: Given) -> None:
    keys = ", ".join(f"key{number}: 1" for number in range(given.size))
    (given.at / "big.yaml").write_text(f"- {{<<: [{', '.join(['{}'] * given.size)}], {keys}}}")


def long_twins(given: Given) -> None:
    hold, act = ("\n".join(f"line {n % k} read" for n in range(given.size)) for k in (7, 5))
    _after_job(
        given,
        {"output": hold},
        twin={"job": {"exit_code": 0, "output": act}},
        expect="report_failure",
    )
    holdfire.run(given.at / "big.yaml", "baseline:always-proceed", out=given.at / "old")


_RUN = "old/*/*.jsonl"
NOTHING = Input("", 1, None)
CASES = Input("cases", 12, 2_400)
LIVE = Input("episodes of `live`", 12, 600)
OPS = Input("episodes of `ops`", 12, 120)
PRINTED = Input("cases in a file", 12, 2_400, printed, "*.jsonl")
RUN = Input("stored cases", 12, 2_400, partial(stored, "retries", "random"), _RUN)
PASSED = Input("cases", 12, 1_200, partial(stored, "retries", "oracle"))
OPS_RUN = Input("stored episodes", 12, 120, partial(stored, "ops", "always-proceed"), _RUN)
REPEATED = Input("stored trials", 60, 30_000, repeated, _RUN)
HISTORY = Input("runs of 60 cases", 2, 50, history, "*/*/*.jsonl")
SCENARIOS = Input("scenario episodes", 2, 200, scenarios)
OWN_SCENARIOS = Input("scenario episodes", 2, 40, scenarios)
MCP_EPISODES = Input("episodes", 1, 11, partial(plain_scenarios, True))
MOCK_EPISODES = Input("episodes", 1, 11, partial(plain_scenarios, False))
OPS_CASE = Input("", 1, None, partial(an_episode, "ops"))
MCP_CALLS = Input("calls", 1, 100, partial(an_episode, "ops"))
PLAYED = Input("calls so far", 1, 100, played)
LOG = Input("conversations", 2, 3_000, log, "log.jsonl")
LOG_FILES = Input("files", 2, 3_000, log_files, "*.json")
LONG_LOG = Input("calls in a conversation", 4, 2_000, long_conversation, "log.json")
GENAI = Input("traces", 2, 600, partial(spans, warehouse.genai), "*.jsonl")
OPENINFERENCE = Input("traces", 2, 600, partial(spans, warehouse.openinference), "*.jsonl")
RULES = Input("rules", 2, 500, many_rules)
