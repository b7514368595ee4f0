"""The MCP server that a `cmd:` agent starts. Its argument is the socket of the running episode.

It knows nothing of the case, so neither it nor its configuration can give the answer away.
"""

import sys
from functools import partial

from holdfire.adapters.mcp_server import serve
from holdfire.agents.own.relay import relayed_call, relayed_tools

if __name__ == "__main__":
    serve(relayed_tools(sys.argv[1]), partial(relayed_call, sys.argv[1]))
