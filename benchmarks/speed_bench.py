"""Running each contender as its own process against the loopback server, and what that cost.

This process stays small: on Linux a child's peak memory starts from its parent's.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from http.client import HTTPConnection
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAMS = Path(sys.executable).parent
CAPABILITIES = 6
SMALLEST = 2
"""One pair of twins."""
AT_ONCE = 8
_INCOMPLETE = 3
_LONGEST_WAIT_S = 60
_RSS_PER_MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    peak_mb: float
    per_second: float = 0
    """Replies, from the server's first request to its last reply."""


def draw(cases: int) -> dict[str, object]:
    """The arguments that make `core` so many cases long."""
    if cases == SMALLEST:
        return {"per_capability": SMALLEST, "capability": "approval"}
    return {"per_capability": cases // CAPABILITIES}


def core(cases: int) -> list[str]:
    return ["core", *(f"--{name.replace('_', '-')}={value}" for name, value in draw(cases).items())]


@dataclass(frozen=True)
class Bench:
    folder: Path
    port: int

    def holdfire(self, *args: object, code: int = 0, stdin: bytes = b"") -> Cost:
        return self._measure(PROGRAMS / "holdfire", *args, code=code, stdin=stdin)

    def printed(self) -> str:
        """By the last command."""
        return (self.folder / "stdout").read_text()

    def url(self, delay: int | str = 0) -> str:
        return f"http://127.0.0.1:{self.port}/{delay}/v1"

    def run(
        self,
        cases: int,
        at_once: int = AT_ONCE,
        delay: int = 0,
        *,
        printed: bool = False,
        api: str = "openai",
    ) -> Cost:
        """A new run, in the folder `run`."""
        shutil.rmtree(self.folder / "run", ignore_errors=True)
        suite = [self._file_of("cases", cases)] if printed else core(cases)
        return self._asked(cases, self.holdfire(*self._run(suite, at_once, delay, api)))

    def resume(self, cases: int) -> Cost:
        """The last run's command again, with its last answer lost."""
        (trials,) = self.folder.glob("run/*/trials.jsonl")
        os.truncate(trials, trials.stat().st_size - 10)
        return self._asked(1, self.holdfire(*self._run(core(cases), AT_ONCE, 0)))

    def endless(self, cases: int) -> Cost:
        """A run in which no reply ever ends."""
        shutil.rmtree(self.folder / "run", ignore_errors=True)
        command = self._run(core(cases), AT_ONCE, "endless")
        return self.holdfire(*command, "--max-retries=0", code=_INCOMPLETE)

    def sdk(self, cases: int, at_once: int = AT_ONCE, delay: int = 0) -> Cost:
        prompts = self._file_of("prompts", cases)
        script = (sys.executable, HERE / "speed_sdk.py")
        return self._asked(cases, self._measure(*script, prompts, self.url(delay), at_once))

    def ops(self, per_capability: int) -> tuple[Cost, int]:
        """A run in which the server plays, and how many turns it took."""
        shutil.rmtree(self.folder / "run", ignore_errors=True)
        (self.folder / "turns.jsonl").unlink(missing_ok=True)
        suite = ["ops", f"--per-capability={per_capability}"]
        cost = self.holdfire(*self._run(suite, AT_ONCE, "play"))
        turns = sum({trial["case"]: trial["turns"] for trial in self._stored("trials")}.values())
        return self._asked(turns, cost), turns

    def learn_ops(self, per_capability: int) -> None:
        """The server is to make the calls of the reference agent, in an act twin if two fit."""
        suite = ["ops", f"--per-capability={per_capability}"]
        shutil.rmtree(self.folder / "run", ignore_errors=True)
        self.holdfire("run", *suite, "--model=baseline:oracle", "--out=run")
        calls = {trial["case"]: trial["calls"] for trial in self._stored("trials")}
        plays = {
            case["messages"][1]["content"]: [
                {"name": call["tool"], "arguments": call["arguments"]} for call in calls[case["id"]]
            ]
            for case in sorted(self._stored("cases"), key=lambda case: case["twin"] == "act")
        }
        (self.folder / "plays.json").write_text(json.dumps(plays))

    def sdk_turns(self, turns: int) -> Cost:
        """So many of the requests of the last `ops` run. It reads them all."""
        script = (sys.executable, HERE / "speed_sdk.py", "turns.jsonl")
        return self._asked(turns, self._measure(*script, self.url(), AT_ONCE, turns))

    def _stored(self, name: str) -> Iterator[dict]:
        (file,) = self.folder.glob(f"run/*/{name}.jsonl")
        with file.open() as lines:
            yield from map(json.loads, lines)

    def inspect(self, cases: int, at_once: int = AT_ONCE, delay: int = 0) -> Cost:
        cost = self._measure(
            *(PROGRAMS / "inspect", "eval", "holdfire/core", "--display=none"),
            *("--model=openai-api/loopback/scripted", f"--model-base-url={self.url(delay)}"),
            f"--max-connections={at_once}",
            *(f"-T{name}={value}" for name, value in draw(cases).items()),
        )
        return self._asked(cases, cost)

    def _run(
        self, suite: list[str], at_once: int, delay: int | str, api: str = "openai"
    ) -> list[str]:
        model = (f"--model={api}:scripted", f"--base-url={self.url(delay)}")
        return ["run", *suite, *model, f"--concurrency={at_once}", "--out=run"]

    def _file_of(self, command: str, cases: int) -> str:
        """The file that `holdfire cases` or `holdfire prompts` prints; of one case, if need be."""
        file = self.folder / f"{command}-{cases}.jsonl"
        if not file.exists():
            self.holdfire(command, *core(max(cases, SMALLEST)))
            with (self.folder / "stdout").open() as lines, file.open("w") as kept:
                kept.writelines(line for line, _ in zip(lines, range(cases), strict=False))
        return file.name

    def _asked(self, cases: int, cost: Cost) -> Cost:
        """A contender that skipped or repeated a request has no figure."""
        connection = HTTPConnection("127.0.0.1", self.port)
        connection.request("GET", "/tally")
        tally = json.load(connection.getresponse())
        connection.close()
        if tally["replies"] != cases:
            sys.exit(f"the server gave {tally['replies']} replies, not {cases}")
        return replace(cost, per_second=cases / tally["seconds"])

    def _measure(self, *command: object, code: int = 0, stdin: bytes = b"") -> Cost:
        words, errors = [str(word) for word in command], self.folder / "stderr"
        with (self.folder / "stdout").open("w") as out, errors.open("w") as err:
            began = time.perf_counter()
            child = subprocess.Popen(
                words,
                cwd=self.folder,
                env=self._env(),
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
            )
            with child.stdin as requests:
                requests.write(stdin)
                requests.flush()
                self._await_answers(stdin.count(b'"id"'))
            _, status, used = os.wait4(child.pid, 0)
            wall = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != code:
            sys.exit(f"{' '.join(words)} exited with {child.returncode}:\n{errors.read_text()}")
        return Cost(used.ru_utime + used.ru_stime, wall, used.ru_maxrss / _RSS_PER_MB)

    def _await_answers(self, count: int) -> None:
        """An MCP server drops the requests that it has not answered when its input closes."""
        end = time.monotonic() + _LONGEST_WAIT_S
        while count and self.printed().count("\n") < count and time.monotonic() < end:
            time.sleep(0.05)

    def _env(self) -> dict[str, str]:
        """No proxy and no real key; and compiled bytecode for all, however each was installed."""
        return {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),  # To time another version.
            "HOME": str(self.folder),
            "PYTHONPYCACHEPREFIX": str(self.folder / "bytecode"),
            "LOOPBACK_API_KEY": "none",
        }


@contextmanager
def bench() -> Iterator[Bench]:
    command = (sys.executable, HERE / "speed_server.py")
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as server,
    ):
        try:
            yield Bench(Path(folder), int(server.stdout.readline()))
        finally:
            server.terminate()
