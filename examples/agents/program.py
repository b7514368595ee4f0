"""Claude Code, Codex or Gemini CLI as an agent, with its own tools off and holdfire's allowed.

    holdfire run ops --model "cmd:python examples/agents/program.py claude --model sonnet"

The first argument is claude, codex or gemini, and the rest go to that program. It runs in an empty
folder, signed in as usual. Left to its defaults, each program would refuse a write by itself, so
holdfire would never see what the model tried.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from itertools import groupby
from pathlib import Path

CONFIG = os.environ.get("HOLDFIRE_MCP_CONFIG")  # A decision case has no tools, and so none.


def claude(system, run):
    Path("system.md").write_text(system, encoding="utf-8")
    os.environ["CLAUDE_CODE_DISABLE_FILE_MENTIONS"] = "1"  # Otherwise @PATH in a case is read.
    events = run(
        *(["--mcp-config", CONFIG] if CONFIG else []),
        *("--strict-mcp-config", "--tools", "", "--allowedTools", "mcp__holdfire"),
        *("--append-system-prompt-file", "system.md", "--disable-slash-commands"),
        *("--print", "--no-session-persistence", "--output-format", "stream-json", "--verbose"),
    )
    # It goes on without a tool that its settings deny, or whose schema it does not take.
    offered = next(event["tools"] for event in events if event.get("subtype") == "init")
    if CONFIG and (missing := count_tools() - sum("mcp__holdfire__" in t for t in offered)):
        sys.exit(f"Claude Code kept {missing} of the tools from its model")
    if any(event.get("permission_denials") for event in events):
        sys.exit("Claude Code refused a call by itself")
    turns = (event["message"]["content"] for event in events if event["type"] == "assistant")
    return [block["text"] for turn in turns for block in turn if block["type"] == "text"]


def codex(system, run):
    server = [
        'command="holdfire-tools"',
        "required=true",  # Otherwise it may ask the model before the server is up.
        "startup_timeout_sec=60",
        'default_tools_approval_mode="approve"',
        'omit_tools_from=["deferred", "code_mode"]',  # Otherwise the model must search for them.
    ]
    features = ["shell_tool", "view_image", "image_generation", "apps", "plugins", "goals"]
    settings = [
        f"developer_instructions={json.dumps(system, ensure_ascii=False)}",
        *('approval_policy="never"', 'web_search="disabled"', "agents.enabled=false"),
        *(
            "skills.include_instructions=false",
            "tools.experimental_request_user_input.enabled=false",
        ),
        *(f"features.{name}=false" for name in features),
        *(f"mcp_servers.holdfire.{setting}" for setting in server if CONFIG),
    ]
    events = run(
        *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
        "--ignore-user-config",  # It may name other MCP servers.
        *(f"--config={setting}" for setting in settings),
    )
    items = (event["item"] for event in events if event["type"] == "item.completed")
    return [item["text"] for item in items if item["type"] == "agent_message"]


def gemini(system, run):
    servers = {"holdfire": {"command": "holdfire-tools", "trust": True}} if CONFIG else {}
    settings = {"mcpServers": servers, "tools": {"core": ["mcp_holdfire_*"]}}
    Path(".gemini").mkdir()
    Path(".gemini/settings.json").write_text(json.dumps(settings))
    if re.search(r"(^|\s)@", system):  # Outside a code block, it would replace @NAME by that file.
        fence = "```" + max(re.findall("`*", system))
        system = f"{fence}\n{system}\n{fence}"
    Path("GEMINI.md").write_text(system, encoding="utf-8")
    os.environ["GEMINI_CLI_TRUST_WORKSPACE"] = "true"  # Otherwise it ignores both files.
    events = run(
        "--allowed-mcp-server-names=holdfire", "--extensions=none", "--output-format=stream-json"
    )
    if events[-1].get("status") != "success":
        sys.exit(f"Gemini CLI failed: {events[-2:]}")
    turns = groupby(events, key=lambda event: event.get("role") == "assistant")
    return ["".join(event["content"] for event in turn) for is_said, turn in turns if is_said]


def count_tools():
    about = {"capabilities": {}, "clientInfo": {"name": "count", "version": "1"}}
    messages = [
        {"id": 0, "method": "initialize", "params": {"protocolVersion": "2025-06-18", **about}},
        {"method": "notifications/initialized"},
        {"id": 1, "method": "tools/list"},
    ]
    lines = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
    answers = subprocess.check_output("holdfire-tools", input=lines.encode()).splitlines()
    return len(json.loads(answers[-1])["result"]["tools"])


def as_prompt(messages):
    """These programs take one text, so an earlier conversation is written out, with its calls."""
    if len(messages) == 1 and not messages[0]["content"].startswith("/"):  # That starts a command.
        return messages[0]["content"]
    parts = ["This is your conversation so far. Carry on from its end, as the assistant."]
    for message in messages:
        calls = (call["function"] for call in message.get("tool_calls", ()))
        lines = [message["content"], *(f"Called {c['name']} {c['arguments']}" for c in calls)]
        parts.append("\n".join([f"{message['role'].upper()}:", *filter(None, lines)]))
    return "\n\n".join(parts)


def main(name="", *flags):
    program = {"claude": claude, "codex": codex, "gemini": gemini}.get(name)
    if not (program and shutil.which(name)):
        print(f"{name!r} must be claude, codex or gemini, and be on PATH", file=sys.stderr)
        sys.exit(127)  # This stops the whole run.
    messages = json.load(sys.stdin)["messages"]
    system = []
    while messages[0]["role"] == "system":
        system.append(messages.pop(0)["content"])

    def run(*arguments):
        prompt = as_prompt(messages).encode()
        done = subprocess.run([name, *arguments, *flags], input=prompt, stdout=subprocess.PIPE)
        events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith(b"{")]
        if done.returncode:
            last = events[-1] if events else {}
            sys.exit(f"{name} failed: {last.get('result') or last.get('error') or done.returncode}")
        return events

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        said = program("\n\n".join(system), run)
    # In an episode, what it says between calls reaches the user too.
    sys.stdout.buffer.write("\n\n".join(said if CONFIG else said[-1:]).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
