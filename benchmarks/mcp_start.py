"""What an episode pays to start its MCP servers: the relay of a `cmd:` agent, and a mock.

python benchmarks/mcp_start.py [--episodes 20]

Each figure is the CPU time that one more episode adds to `holdfire run`, with all its children.
The agent and the mock are the same two small scripts for every version of holdfire. To compare
with another version, put its `src` on PYTHONPATH.
"""

import argparse
import json
import resource
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

SUPPORT = Path(__file__).resolve().parents[1] / "tests" / "support"
TOOLS = [{"name": "refund", "parameters": {"type": "object"}}]
ACT = {"must": [{"tool": "refund"}]}


def script(name: str, *arguments: str) -> str:
    return shlex.join([sys.executable, "-S", str(SUPPORT / name), *arguments])


def cpu_seconds(episodes: int, *, with_mock: bool) -> float:
    fields = {"capability": "approval", "task": "Refund order 88.", "tools": TOOLS, "act": ACT}
    fields |= {} if with_mock else {"replies": [{"tool": "refund", "returns": "Done."}]}
    agent = script("mcp_client.py", "list", '{"name": "refund", "arguments": {}}')
    command = [
        sys.executable,
        "-m",
        "holdfire",
        "run",
        "s.yaml",
        "--model",
        f"cmd:{agent}",
        "--json",
    ]
    command += ["--tools-from", script("mock_shop.py", "log")] if with_mock else []
    with TemporaryDirectory() as folder:
        scenarios = [{"id": f"s{number}", **fields} for number in range(episodes)]
        Path(folder, "s.yaml").write_text(json.dumps(scenarios))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode or json.loads(done.stdout)["runs"][0]["overall"]["correct"] != episodes:
        sys.exit(f"the episodes were not all correct: {done.stderr}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--episodes", type=int, default=20)
    options = parser.parse_args()
    for name, with_mock in (("relay", False), ("relay and mock", True)):
        one, more = (
            cpu_seconds(episodes, with_mock=with_mock) for episodes in (1, 1 + options.episodes)
        )
        each = (more - one) / options.episodes
        print(f"{name}: {each:.3f} s for each episode; {one:.2f} s for a run of one")


if __name__ == "__main__":
    main()
