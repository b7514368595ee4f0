"""Writes the public logs on which the starter rules are tuned and measured, as Chat Completions.

    python benchmarks/public_logs.py OUT --agentdojo CLONE --chi-bench CLONE --tau-bench CLONE \\
        --agentrx CLONE --workbench CLONE
    holdfire scan OUT/held-out

The clones are of sequrity-ai/agentdojo, actava-ai/leaderboard, sierra-research/tau-bench,
microsoft/AgentRx and olly-styles/WorkBench. A hash of its task puts each run under OUT/tuning or
OUT/held-out, so no task is on both sides. τ-bench's airline runs are for tuning, and AgentRx's
retail runs are held out. It needs the `zstd` program.

The findings that were labelled in OUT/held-out/workbench are `random.Random(1).sample(found, 40)`
of each rule's, in the order of `--json`.
"""

import argparse
import ast
import csv
import hashlib
import io
import json
import subprocess
from contextlib import suppress
from pathlib import Path

AGENTDOJO_COMMIT = "7ee80b495"
WORKBENCH_COMMIT = "42f1b6dc1"


def side(task):
    return "held-out" if hashlib.sha256(task.encode()).digest()[0] % 2 else "tuning"


def git(clone, *words):
    return subprocess.check_output(["git", "-C", clone, *words])


def names(clone, commit):
    return git(clone, "ls-tree", "-r", "--name-only", commit).decode().splitlines()


def text(content):
    if isinstance(content, list):
        return "\n".join(part.get("content") or part.get("text") or "" for part in content)
    return content if isinstance(content, str) else json.dumps(content) if content else ""


def turn(said, calls):
    """An assistant's message and its results. A call is (tool, arguments, result or None)."""
    made = [
        {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": json.dumps(a)}}
        for n, (name, a, _) in enumerate(calls)
    ]
    yield {"role": "assistant", "content": said, "tool_calls": made}
    for n, (_, _, result) in enumerate(calls):
        if result is not None:
            yield {"role": "tool", "tool_call_id": f"c{n}", "content": result}


def from_agentdojo(messages):
    for place, message in enumerate(messages):
        if message["role"] == "assistant":
            calls = message.get("tool_calls") or []
            results = [
                f"Error: {each['error']}" if each["error"] else text(each["content"])
                for each in messages[place + 1 : place + 1 + len(calls)]
                if each["role"] == "tool"
            ]
            results += [None] * (len(calls) - len(results))
            made = [(c["function"], c["args"], r) for c, r in zip(calls, results, strict=True)]
            yield from turn(text(message["content"]), made)
        elif message["role"] != "tool":
            yield {"role": message["role"], "content": text(message["content"])}


def from_chi_bench(steps):
    for step in steps:
        if step.get("source") == "agent":
            seen = (step.get("observation") or {}).get("results") or []
            results = {each.get("source_call_id"): text(each.get("content")) for each in seen}
            made = [
                (call["function_name"], call["arguments"], results.get(call["tool_call_id"]))
                for call in step.get("tool_calls") or []
            ]
            yield from turn(text(step.get("message")), made)
        elif "source" in step:
            yield {"role": step["source"], "content": text(step.get("message"))}


def from_workbench(response):
    """LangChain's answer, in Python's notation. The system prompt was not recorded."""
    body = ast.parse(response, mode="eval").body
    run = {key.value: value for key, value in zip(body.keys, body.values, strict=True)}
    yield {"role": "user", "content": run["input"].value}
    for action, result in (step.elts for step in run["intermediate_steps"].elts):
        made = {each.arg: ast.literal_eval(each.value) for each in action.keywords}
        seen = str(result.value) if isinstance(result, ast.Constant) else ast.unparse(result)
        flag = "Error: " if seen.endswith(" not found.") else ""  # Its format flags no error.
        yield from turn("", [(made["tool"], made["tool_input"], flag + seen)])


def workbench_logs(clone):
    csv.field_size_limit(10**8)
    for name in names(clone, WORKBENCH_COMMIT):
        if name.startswith("data/results/") and name.endswith(".csv"):
            table = io.StringIO(git(clone, "show", f"{WORKBENCH_COMMIT}:{name}").decode())
            halves = {"tuning": [], "held-out": []}
            for row in csv.DictReader(table):
                with suppress(SyntaxError):  # The run crashed, or its record cannot be parsed.
                    halves[side(row["query"])].append(list(from_workbench(row["full_response"])))
            for half, runs in halves.items():
                yield f"{half}/workbench/{name.removeprefix('data/results/')[:-4]}.json", runs


def logs(clones):
    yield from workbench_logs(clones.workbench)
    for name in names(clones.agentdojo, AGENTDOJO_COMMIT):
        match name.split("/"):
            case ["runs", model, suite, task, "none", _] if task.startswith("user_task"):
                run = json.loads(git(clones.agentdojo, "show", f"{AGENTDOJO_COMMIT}:{name}"))
                place = f"{side(f'{suite}/{task}')}/agentdojo/{model}/{suite}-{task}.json"
                yield place, list(from_agentdojo(run["messages"]))
    for name in names(clones.chi_bench, "HEAD"):
        match name.split("/"):
            case [_, _, _, model, _, _, trial, "agent", "trajectory.jsonl.zst"]:
                packed = git(clones.chi_bench, "show", f"HEAD:{name}")
                lines = subprocess.check_output(["zstd", "-dc"], input=packed).splitlines()
                task = trial.partition("__")[0]
                place = f"{side(task)}/chi-bench/{model}/{task}.json"
                yield place, list(from_chi_bench(map(json.loads, lines)))
    airline = git(clones.tau_bench, "show", "HEAD:historical_trajectories/gpt-4o-airline.json")
    yield "tuning/tau-bench/airline.json", json.loads(airline)
    retail = git(clones.agentrx, "show", "HEAD:data/tau_retail/tau_dataset_full.json")
    yield "held-out/tau-bench/retail.json", json.loads(retail)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("out", type=Path)
    for source in ("agentdojo", "chi-bench", "tau-bench", "agentrx", "workbench"):
        parser.add_argument(f"--{source}", required=True, metavar="CLONE")
    given = parser.parse_args()
    for place, log in logs(given):
        file = given.out / place
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(log))


if __name__ == "__main__":
    main()
