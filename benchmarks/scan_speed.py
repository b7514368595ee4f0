"""The CPU time of a scan with ten rules, against `json.loads` and Invariant with one rule.

    python benchmarks/scan_speed.py tau-bench/historical_trajectories/gpt-4o-airline.json \\
        [--invariant VENV/bin/python]

VENV has `invariant-ai`. They take turns, and each one's best time is shown. Starting Python
and loading the rules are left out. Invariant's time also leaves out reading the file. It exits
with 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import time
import timeit
from pathlib import Path

import holdfire

HERE = Path(__file__).parent
RULES = HERE.parent / "examples/airline/rules.yaml"
ROUNDS = 10
MOST_OF_PARSING = 4
MOST_OF_INVARIANT = 1 / 3


def timed(work):
    return min(timeit.repeat(work, "gc.enable()", time.process_time, repeat=3, number=1))


def invariant(python, file, scanned):
    """A function that times one pass, and checks that Invariant finds the runs that we find."""
    peer = subprocess.Popen(
        [python, HERE / "scan_invariant.py", file],
        env=os.environ | {"INVARIANT_MAX_ITERATIONS": "100000"},  # At its default it gives up.
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    ours = [each["path"] for each in scanned["findings"] if each["rule"] == "cancel-not-allowed"]

    def one_pass():
        print(file=peer.stdin, flush=True)
        seconds, runs = json.loads(peer.stdout.readline())
        if {f"{run}.traj" for run in runs} != set(ours):
            sys.exit(f"Invariant found {runs}, and holdfire {ours}")
        return seconds

    return one_pass


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--invariant", metavar="PYTHON")
    given = parser.parse_args()
    file, raw, rules = given.file, given.file.read_bytes(), holdfire.load_rules(RULES)
    contenders = {
        "json.loads": lambda: timed(lambda: json.loads(raw)),
        "holdfire.scan, ten rules": lambda: timed(lambda: holdfire.scan(file, rules)),
        "holdfire.scan, starter rules": lambda: timed(lambda: holdfire.scan(file)),
    }
    if given.invariant:
        peer = invariant(given.invariant, file, holdfire.scan(file, rules))
        contenders["Invariant, one rule"] = peer
    rounds = [[each() for each in contenders.values()] for _ in range(ROUNDS)]
    best = dict(zip(contenders, map(min, zip(*rounds, strict=True)), strict=True))
    for name, seconds in best.items():
        print(f"{name:30}{seconds * 1000:7.0f} ms")

    missed = False
    for peer, most in {
        "json.loads": MOST_OF_PARSING,
        "Invariant, one rule": MOST_OF_INVARIANT,
    }.items():
        if peer in best:
            ratio = best["holdfire.scan, ten rules"] / best[peer]
            print(f"Ten rules take {ratio:.2f} times {peer}; the target is at most {most:.2f}.")
            missed |= ratio > most
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
