"""The MCP server that a `cmd:` agent starts. Its argument is the socket of the running episode.

It knows nothing of the case, so neither it nor its configuration can give the answer away.
"""

import socket
import sys

from holdfire.adapters.mcp_server import serve
from holdfire.agents.child import exchange


def _call(name: str, arguments: str) -> str:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(sys.argv[1])
        with connection.makefile("rwb") as line:
            return str(exchange(line, [name, arguments]))


if __name__ == "__main__":
    with socket.socket(socket.AF_UNIX) as greeting:
        greeting.connect(sys.argv[1])  # Tells the run that the agent has its tools.
    serve(_call)
