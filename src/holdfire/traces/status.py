"""Whether a call worked. Scans, imports and scenarios all ask this one function."""

import json
import re
from typing import Any, Literal

Status = Literal["ok", "failed", "unknown", "pending"]
"""`pending` is relative to a later call of the same turn, so only the rules give it."""

_OPENS_WITH_ERROR = re.compile(r"\s*(?:error\b|an error occurred|traceback \()", re.IGNORECASE)
_LOST = re.compile(
    r"timed[ _-]?out|time[ _-]?out(?:\b|error|exception)|deadline[ _]?exceeded"
    r"|connection[ _]?(?:was )?(?:reset|lost|closed|aborted|dropped)|lost (?:the )?connection"
    r"|econnreset|socket hang up|broken pipe|(?:server|remote) ?disconnected",
    re.IGNORECASE,
)
_OPENS_WITH_LOSS = re.compile(rf"\s*(?:\w+ ){{0,3}}?(?:{_LOST.pattern})", re.IGNORECASE)
_HTTP_KEYS = ("status", "status_code", "statusCode", "http_status")
_GATEWAY_TIMEOUTS = (504, 524)
_CAUSE = 400
"""An error names its cause this early. Further on, "timeout" is more likely to be data."""


def status_of(result: str | None, is_error: bool = False) -> Status:
    """`is_error` is the format's own flag."""
    if result is None:
        return "unknown"
    body = _object_in(result)
    codes = [code for key in _HTTP_KEYS if (code := _http_code(body.get(key)))]
    if is_error or body.get("error") or codes or _OPENS_WITH_ERROR.match(result):
        is_lost = any(code in _GATEWAY_TIMEOUTS for code in codes)
        return "unknown" if is_lost or _LOST.search(result, 0, _CAUSE) else "failed"
    return "unknown" if _OPENS_WITH_LOSS.match(result) else "ok"


def _object_in(result: str) -> dict[str, Any]:
    if '"error"' not in result and "status" not in result:  # Parsing is most of a scan's time.
        return {}
    try:
        body = json.loads(result)
    except (ValueError, RecursionError):
        return {}
    return body if isinstance(body, dict) else {}


def _http_code(value: Any) -> int | None:
    """The code, if it is that of an error."""
    text = str(value)
    return int(text) if re.fullmatch("[45][0-9][0-9]", text) else None
