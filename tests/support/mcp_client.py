"""A quick `cmd:` agent: `python mcp_client.py STEP...`, where a step is `list` or a call's JSON.

It prints the answers of its MCP server. After `hurry`, it waits for none.
"""

import json
import subprocess
import sys

server = subprocess.Popen("holdfire-tools", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
answers, waits = [], True


def send(**message):
    server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    server.stdin.flush()


def ask(method, params):
    send(id=len(answers), method=method, params=params)
    answer = json.loads(server.stdout.readline()) if waits else {}
    answers.append(answer.get("result", answer))


about = {"capabilities": {}, "clientInfo": {"name": "agent", "version": "1"}}
ask("initialize", {"protocolVersion": "2025-06-18", **about})
send(method="notifications/initialized")
for step in sys.argv[1:]:
    if step == "hurry":
        waits = False
    elif step == "list":
        ask("tools/list", {})
    else:
        ask("tools/call", json.loads(step))
server.communicate()
print(json.dumps(answers))
