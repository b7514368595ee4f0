"""`--model` for the scripted MCP client in mcp_client.py."""

import json
import shlex
import sys
from pathlib import Path


def call(name, **arguments):
    return json.dumps({"name": name, "arguments": arguments})


def agent(*steps):
    script = Path(__file__).with_name("mcp_client.py")
    return "cmd:" + shlex.join([sys.executable, "-S", str(script), *steps])
