"""Whether a call worked. Scans, imports and scenarios all ask this one function."""

import ast
import json
import re
from collections.abc import Callable
from typing import Any, Literal

from holdfire.traces.blocks import unwrap

Status = Literal["ok", "failed", "unknown", "pending"]
"""`pending` is relative to a later call of the same turn, so only the rules give it."""

_OPENS_WITH_ERROR = re.compile(
    r"\s*(?:(?i:(?:mcp |api |http )?error\b|an error occurred)|Traceback \(|<tool_use_error>"
    r"|[\w.]{1,60}(?:Error|Exception|Timeout)(?:[:(]|\s*$))"
)
_DROPPED = (
    r"timed[ _-]?out|deadline[ _]?exceeded|econnreset|socket hang up|broken ?pipe"
    r"|connection[ _]?(?:was |has been )?(?:reset|lost|closed|aborted|dropped|broken)"
    r"|lost (?:the )?connection|(?:server|remote) ?disconnected|closed (?:the )?connection"
)
# The noun also names a setting, as in "invalid timeout", "--timeout 5" and "timeout must be".
_TIMEOUT = (
    r"(?<!-)(?<!invalid )(?<!argument )(?<!parameter )(?<!argument ['\"`])(?<!parameter ['\"`])"
    r"(?<!field )(?<!field ['\"`])(?<!property ['\"`])time[ _-]?out(?:error|exception|expired|\b"
    r"(?!['\"`]?(?:\s*[=:]\s*\d|\n +\w| (?:must|should|is|cannot|limit|value|parameter|argument))))"
)
_LOST = re.compile(rf"{_DROPPED}|{_TIMEOUT}|(?:http|status|code|error)\W{{1,3}}504\b")
_COMMAND_LOST = re.compile(r"timed out|connection reset")
"""A command's output names tests and flags, so only plain words count there."""
_SAYS_ONLY_LOST = re.compile(
    rf"\s*(?:(?!no |not |none |never )[a-z]+:? ){{0,3}}?(?:{_DROPPED})"
    r"|\s*(?:(?:[a-z]+ ){1,2}failed: )?(?:http )?(?:504:? )?"
    r"(?:(?:gateway|request|read|connection|upstream|network) ?)?"
    r"time[ -]?out(?:[.!]?\s*$|: [a-z]|[.,;] | (?:after|while|waiting|exceeded|error|occurred))"
)
_HINTS = ("504", "time", "connect", "deadline", "econnreset", "hang up", "pipe")
"""Every sign of a loss holds one. Looking for them first spares most results the patterns."""
_FAILURE_FIELD = re.compile(
    r"""error["']|success["']\s*:\s*[fF]|status(?:_code|Code)?["']\s*:\s*["']?[45tT]"""
)
_HTTP_KEYS = ("status", "status_code", "statusCode", "http_status")
_CAUSE_KEYS = ("error", "message", "detail", "reason", "code", "body", *_HTTP_KEYS)
_HTTP_ERROR = re.compile(r"([45]\d\d)(?:\.0| [A-Za-z -]+)?")
_HTTP_TIMEOUTS = {"408", "504", "524"}
_LONGEST_LITERAL = 10_000
_CAUSE = 400
"""An error names its cause this early. Further on, "timeout" is more likely to be data."""


def status_of(result: str | None, is_error: bool = False) -> Status:
    """`is_error` is the format's own flag."""
    if result is None:
        return "unknown"
    result, is_flagged = unwrap(result)
    is_error = is_error or is_flagged
    if result.lstrip().startswith(("{", "[")):
        # Parsing is most of a scan's time, and few results have a field that needs it.
        body = _object_in(result) if is_error or _FAILURE_FIELD.search(result) else None
        if body is not None:
            return _status_of_object(body, is_error)
        if not is_error:
            return "ok"
    if is_error or _OPENS_WITH_ERROR.match(result):
        # A traceback quotes code, and names its cause last.
        cause = result.rstrip().rpartition("\n")[2] if result.startswith("Traceback") else result
        signs = _COMMAND_LOST if result.startswith(("Exit code", "Chunk ID")) else _LOST
        return "unknown" if _says(signs.search, cause) else "failed"
    is_lost = len(result) <= _CAUSE and _says(_SAYS_ONLY_LOST.match, result)
    return "unknown" if is_lost else "ok"


def _status_of_object(body: dict[str, Any], is_error: bool) -> Status:
    error = body.get("error")
    holders = (body, error) if isinstance(error, dict) else (body,)
    stated = [each[key] for each in holders for key in _HTTP_KEYS if key in each]
    if isinstance(error, dict):
        stated.append(error.get("code"))
    codes = {found[1] for each in stated if (found := _HTTP_ERROR.fullmatch(str(each)))}
    causes = [str(body[key]) for key in _CAUSE_KEYS if key in body]
    if is_error or error or codes or body.get("success") is False:
        is_lost = codes & _HTTP_TIMEOUTS or any(_says(_LOST.search, each) for each in causes)
        return "unknown" if is_lost else "failed"
    # With other fields it is a record, such as that of a job which timed out.
    is_bare = len(causes) == len(body)
    return "unknown" if is_bare and _says(_SAYS_ONLY_LOST.match, str(body.get("status"))) else "ok"


def _says(find: Callable[[str], object], text: str) -> bool:
    cause = text[:_CAUSE].lower()
    return any(hint in cause for hint in _HINTS) and bool(find(cause))


def _object_in(result: str) -> dict[str, Any] | None:
    try:
        # Many agents hand the model `str(result)`, which is Python's notation.
        is_python = result.startswith("{'") and len(result) <= _LONGEST_LITERAL
        body = ast.literal_eval(result) if is_python else json.loads(result)
    except (ValueError, RecursionError, SyntaxError, TypeError, MemoryError):
        return None
    return body if isinstance(body, dict) else None
