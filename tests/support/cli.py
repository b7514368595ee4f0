"""Running the command line, in this process or in one of its own."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

from holdfire.cli.main import dispatch

PROGRAM = [sys.executable, "-m", "holdfire"]


@dataclass(frozen=True)
class Result:
    code: int
    stdout: str
    stderr: str

    def json(self):
        return json.loads(self.stdout)

    def json_lines(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    def refusal(self) -> str:
        """The message of a usage error, having checked that it is one line with exit 2."""
        assert (self.code, self.stdout, self.stderr.count("\n")) == (2, "", 1), self
        return self.stderr


def holdfire(*args) -> Result:
    """Quick, since nothing is imported twice. Arguments may be paths or numbers."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        code = dispatch([str(arg) for arg in args])
    return Result(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def holdfire_process(*args, env=None, **options) -> Result:
    """As a user runs it. `env` adds to the environment; the rest goes to `subprocess.run`."""
    done = subprocess.run(
        [*PROGRAM, *map(str, args)],
        env=os.environ | (env or {}),
        capture_output=True,
        encoding="utf-8",
        check=False,
        **options,
    )
    return Result(done.returncode, done.stdout, done.stderr)
