"""The MCP server that a `cmd:` agent starts: a pipe to the socket that is its argument.

The running holdfire speaks the protocol, so this starts at once and knows nothing of the case.
Some programs go on without a server that is slow to start, so import little here.
"""

import json
import os
import socket
import sys
import threading
from contextlib import suppress

from holdfire.masking.scrubbing import secrets_in_environment

_CHUNK = 2**16


def _send_input(connection: socket.socket) -> None:
    with suppress(OSError):
        while data := os.read(0, _CHUNK):
            connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)


def main(address: str) -> None:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        connection.sendall(json.dumps({"secrets": secrets_in_environment()}).encode() + b"\n")
        threading.Thread(target=_send_input, args=(connection,), daemon=True).start()
        with suppress(ConnectionError):
            while data := connection.recv(_CHUNK):
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except OSError as error:
        sys.exit(f"holdfire-tools cannot reach its episode: {error}")
