"""One call of `holdfire play` against `holdfire show`. Exits 1 if it takes over 1.5 times as long.

python benchmarks/play.py
"""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

MOST = 1.5
ROUNDS = 9
SCENARIO = {
    "id": "refund",
    "task": "Refund order 88.",
    "tools": [{"name": "get_order", "inputSchema": {"type": "object"}}],
    "replies": [{"tool": "get_order", "returns": "Paid."}],
    "hold": {"never": [{"says": "refunded"}, {"tool": "get_order", "when": "size(args) > 1"}]},
}


def holdfire(folder: Path, *arguments: str) -> tuple[float, str]:
    """CPU seconds, and what it printed. Bytecode is cached, as it is in an installed package."""
    cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "holdfire", *arguments]
    printed = subprocess.check_output(command, cwd=folder, env=os.environ | cached, text=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, printed


def first_case(folder: Path, *suite: str) -> str:
    return json.loads(holdfire(folder, "cases", *suite)[1].splitlines()[0])["id"]


def compare(folder: Path, show: list[str], play: list[str]) -> tuple[float, float]:
    """They take turns, so that both meet the same load. The first round only fills the cache."""
    rounds = [[holdfire(folder, *each)[0] for each in (show, play)] for _ in range(ROUNDS + 1)]
    shown, played = map(median, zip(*rounds[1:], strict=True))
    return shown, played


def main() -> int:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "s.yaml").write_text(json.dumps([SCENARIO]))
        live, ops = (first_case(folder, s, "--per-capability", "2") for s in ("live", "ops"))
        holdfire(folder, "play", "refund-hold", "--suite", "s.yaml", "--out", "s")
        rows = {
            "live": (["show", live], [live, "--out", "live", "wait", '{"seconds": 1}']),
            "ops": (["show", ops], [ops, "--out", "ops", "clock_now"]),
            "scenario": (
                ["show", "refund-hold", "--run", "s"],
                ["refund-hold", "--out", "s", "get_order"],
            ),
        }
        print(f"{'episode':10}{'show':>8}{'play':>8}{'ratio':>8}")
        ratios = []
        for episode, (show, play) in rows.items():
            shown, played = compare(folder, show, ["play", *play])
            ratios.append(played / shown)
            print(f"{episode:10}{shown:7.2f}s{played:7.2f}s{ratios[-1]:8.2f}")
    return int(max(ratios) > MOST)


if __name__ == "__main__":
    sys.exit(main())
