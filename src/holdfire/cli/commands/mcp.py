import signal
from contextlib import suppress
from functools import partial
from importlib.util import find_spec

from holdfire.cli import options
from holdfire.cli.output import note
from holdfire.episodes.tools import Call, ToolResult
from holdfire.errors import missing_extra


def command(
    case_id: options.EpisodeId,
    out: options.EpisodeOut,
    suite: options.EpisodeFile = None,
    tools_from: options.ToolsFrom = None,
    label: options.Label = None,
    no_policy: options.NoPolicy = False,
    no_call: options.NoCall = False,
) -> None:
    """Serve one episode over MCP, on stdio.

    The task is the server's instructions, its prompt `task` and the result of its tool `read_task`.
    A client that connects again finds the episode as it was left.
    """
    if not find_spec("mcp"):
        raise missing_extra("mcp", "holdfire mcp")
    from holdfire.adapters.mcp_server import serve
    from holdfire.runs.play import PlayRequest, open_play, record_no_call

    request = PlayRequest("mcp", case_id, out, label, no_policy, suite, tools_from)
    if no_call:
        record_no_call(request)
        return
    with open_play(request, note) as session:
        call = partial(_interruptible, session.call) if tools_from else session.call
        serve(session.environment.tools, call, session.opening)


def _interruptible(call: Call, name: str, arguments: str) -> ToolResult:
    """The event loop's own handler of Ctrl-C would wait for a server that hangs."""
    loops_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            return call(name, arguments)
    finally:
        signal.signal(signal.SIGINT, loops_handler)
    signal.raise_signal(signal.SIGINT)
    return ToolResult("The call was interrupted.", is_error=True)
