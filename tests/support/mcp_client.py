"""A quick `cmd:` agent: `python mcp_client.py STEP...`, where a step is `list` or a call's JSON.

It prints the answers of its MCP server. After `hurry`, it waits for none. The server is
`holdfire-tools`, unless MCP_SERVER holds another command as a JSON list.
"""

import json
import os
import subprocess
import sys

command = json.loads(os.environ.get("MCP_SERVER", '["holdfire-tools"]'))
server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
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
