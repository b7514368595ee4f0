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

    def holdfire(self, *args: object) -> Cost:
        return self._measure(PROGRAMS / "holdfire", *args)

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
        suite = [self._printed("cases", cases)] if printed else core(cases)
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
        return self._measure(PROGRAMS / "holdfire", *command, "--max-retries=0", code=_INCOMPLETE)

    def sdk(self, cases: int, at_once: int = AT_ONCE, delay: int = 0) -> Cost:
        prompts = self._printed("prompts", cases)
        script = (sys.executable, HERE / "speed_sdk.py")
        return self._asked(cases, self._measure(*script, prompts, self._url(delay), at_once))

    def inspect(self, cases: int, at_once: int = AT_ONCE, delay: int = 0) -> Cost:
        cost = self._measure(
            *(PROGRAMS / "inspect", "eval", "holdfire/core", "--display=none"),
            *("--model=openai-api/loopback/scripted", f"--model-base-url={self._url(delay)}"),
            f"--max-connections={at_once}",
            *(f"-T{name}={value}" for name, value in draw(cases).items()),
        )
        return self._asked(cases, cost)

    def _run(
        self, suite: list[str], at_once: int, delay: int | str, api: str = "openai"
    ) -> list[str]:
        model = (f"--model={api}:scripted", f"--base-url={self._url(delay)}")
        return ["run", *suite, *model, f"--concurrency={at_once}", "--out=run"]

    def _url(self, delay: int | str) -> str:
        return f"http://127.0.0.1:{self.port}/{delay}/v1"

    def _printed(self, command: str, cases: int) -> str:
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

    def _measure(self, *command: object, code: int = 0) -> Cost:
        words, errors = [str(word) for word in command], self.folder / "stderr"
        with (self.folder / "stdout").open("w") as out, errors.open("w") as err:
            began = time.perf_counter()
            child = subprocess.Popen(
                words, cwd=self.folder, env=self._env(), stdout=out, stderr=err
            )
            _, status, used = os.wait4(child.pid, 0)
            wall = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != code:
            sys.exit(f"{' '.join(words)} failed:\n{errors.read_text()}")
        return Cost(used.ru_utime + used.ru_stime, wall, used.ru_maxrss / _RSS_PER_MB)

    def _env(self) -> dict[str, str]:
        """No proxy and no real key; and compiled bytecode for all, however each was installed."""
        return {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "PYTHONPYCACHEPREFIX": str(self.folder / "bytecode"),
            "LOOPBACK_API_KEY": "none",
        }


@contextmanager
def bench() -> Iterator[Bench]:
    command = (sys.executable, HERE / "speed_server.py")
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdout=subprocess.PIPE) as server,
    ):
        try:
            yield Bench(Path(folder), int(server.stdout.readline()))
        finally:
            server.terminate()
