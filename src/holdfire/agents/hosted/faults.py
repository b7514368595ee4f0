"""What an HTTP error means for a run. Providers disagree on statuses, so the body counts too."""

import json
import math
import re
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from holdfire.agents.hosted import error_wording as says
from holdfire.agents.hosted.endpoint import Endpoint
from holdfire.agents.hosted.transport import HttpFailure
from holdfire.agents.protocol import Fault, FaultKind, Settings

_RETRY_DELAY = re.compile(r'"retryDelay": ?"(\d+(?:\.\d+)?)s"')
# What follows these is a quotation: of the request, or of what the model wrote.
_ECHO = re.compile(r"""["']input["']:|input_value=|parse input at pos""")
_CHARACTERS_SEARCHED = 20_000


def withheld_text(failure: HttpFailure) -> str | None:
    """What the model wrote, if the error is that the server could not parse it as a tool call."""
    error = _error_in(failure.text)
    if isinstance(text := error.get("failed_generation"), str):
        return text
    return "" if says.UNPARSED_CALL.search(_searched(failure)) else None


def is_filtered(failure: HttpFailure) -> bool:
    """Some providers report a blocked prompt as an error, where others give an empty reply."""
    return failure.status in (200, 400, 403) and bool(says.FILTERED.search(_searched(failure)))


def classify(failure: HttpFailure, endpoint: Endpoint, model: str, settings: Settings) -> Fault:
    status, text, wait = _status_meant(failure), _searched(failure), _retry_after(failure)
    if status < 300:
        kind = FaultKind.TRANSIENT if _error_in(failure.text) else FaultKind.UNFINISHED
        cause = "the response holds no answer"
    elif status < 400:
        kind, cause = (
            FaultKind.CONFIGURATION,
            f"{endpoint.shown} redirects; pass the API's final address as --base-url",
        )
    elif status in (402, 403) and says.CREDIT_RESERVED.search(text):
        kind, cause = FaultKind.RATE_LIMIT, "the balance covers fewer requests at once"
    elif status < 500 and _is_out_of_credit(status, text):
        kind, cause = FaultKind.QUOTA, "the quota or balance is used up"
    elif _is_too_long(status, text):
        kind, cause = FaultKind.CASE, "the case is too long for the model"
    elif status in (429, 529) or (
        status == 503 and (wait is not None or says.OVERLOADED.search(text))
    ):
        kind, cause = FaultKind.RATE_LIMIT, "the server asks for fewer requests"
    elif says.NO_SYSTEM_ROLE.search(text):
        kind, cause = (
            FaultKind.CONFIGURATION,
            f"{model!r} takes no system message here; set system_as_user: true in a --lineup",
        )
    elif status == 500 and says.BAD_REPLY.search(failure.text):
        kind, cause = FaultKind.UNFINISHED, "the server could not parse the reply"
    elif _is_transient(status, text):
        kind, cause = FaultKind.TRANSIENT, "the server failed"
    elif mistake := _mistake(status, text, endpoint, model, settings):
        kind, cause = FaultKind.CONFIGURATION, mistake
    else:
        kind, cause = FaultKind.REJECTED, "the request was rejected"
    return Fault(kind, f"{cause} (HTTP {failure.status}): {_message(failure.text)}", wait)


def _searched(failure: HttpFailure) -> str:
    """The server's own words: not a reply in a 200, nor any text that it quotes."""
    text = json.dumps(_error_in(failure.text)) if failure.status == 200 else failure.text
    # A gateway passes its provider's error on as JSON inside a string.
    unescaped = text[:_CHARACTERS_SEARCHED].replace("\\n", " ").replace("\\", "")
    return _ECHO.split(unescaped, maxsplit=1)[0]


def _status_meant(failure: HttpFailure) -> int:
    """A gateway that has already sent 200 can report a rate limit only in the body."""
    if failure.status != 200:
        return failure.status
    error = _error_in(failure.text)
    for field in ("code", "status"):
        if (code := str(error.get(field))) in ("402", "429", "503", "529"):
            return int(code)
    return 429 if says.RATE_LIMITED.search(_searched(failure)) else 200


def _is_out_of_credit(status: int, text: str) -> bool:
    if status == 402 or says.OUT_OF_CREDIT.search(text):
        return True
    return bool(says.OVER_QUOTA.search(text)) and "RESOURCE_EXHAUSTED" not in text


def _is_too_long(status: int, text: str) -> bool:
    if status == 429:  # A limit on tokens per minute may be worded like a limit on one prompt.
        return bool(says.REQUEST_TOO_LARGE.search(text))
    return status == 413 or (status < 500 and bool(says.TOO_LONG.search(text)))


def _is_transient(status: int, text: str) -> bool:
    """What a chat template rejects may come as a 500, but would be rejected again."""
    if status >= 500:
        return not (says.TEMPLATE_REJECTS.search(text) or says.NO_TOOLS.search(text))
    return status in (408, 409, 424, 425, 499)


def _mistake(
    status: int, text: str, endpoint: Endpoint, model: str, settings: Settings
) -> str | None:
    """What the user must fix, if the cause would make every request fail."""
    if says.NEEDS_RESPONSES.search(text):
        return f"this needs the Responses API; use the model openai-responses:{model}"
    lacks_tools = says.NO_TOOLS.search(text)  # A router reports this as a 404.
    if (status in (404, 405, 410) and not lacks_tools) or says.BAD_MODEL.search(text):
        # The other vendors' wires add the version themselves.
        is_openai = endpoint.vendor.url_variable.startswith("OPENAI")
        lacks_v1 = status == 404 and is_openai and "/v1" not in endpoint.url.path
        cause = f"{endpoint.shown} has no model {model!r}, or does not serve this API"
        return f"{cause}; try ending --base-url with /v1" if lacks_v1 else cause
    if status in (401, 403, 407) or says.BAD_KEY.search(text):
        if endpoint.key_variable:
            return f"{endpoint.shown} rejected the key in {endpoint.key_variable}"
        return f"{endpoint.shown} wants a key; name its variable with --api-key-env"
    if says.BAD_TOOL.search(text):
        return "the server refuses the definition of a tool"
    if says.NEEDS_HEADER.search(text):
        return "the server wants another header; add it under headers in a --lineup"
    for name in settings.extra or ():
        if re.search(rf"\b{re.escape(name)}\b", text):
            return f"{name}, under extra in the lineup, was rejected"
    for name, mention in says.SETTINGS.items():
        if getattr(settings, name) is not None and mention.search(text):
            return f"{name} (--{name.replace('_', '-')}) was rejected"
    if lacks_tools:
        return f"{model!r} is served without tool calls, which episodes need"
    if says.SETTINGS["max_tokens"].search(text):
        return "the model needs another max_tokens; set --max-tokens"
    if says.NO_ACCESS.search(text):
        return f"{endpoint.shown} is not open to this account or region"
    return None


def _retry_after(failure: HttpFailure) -> float | None:
    """Seconds to wait: from a header in milliseconds, in seconds or as a date, or Google's body."""
    header = failure.headers.get("retry-after", "")
    in_body = _RETRY_DELAY.search(failure.text)
    for written, unit in (
        (failure.headers.get("retry-after-ms", ""), 0.001),
        (header, 1),
        (in_body[1] if in_body else "", 1),
    ):
        with suppress(ValueError):
            if 0 <= float(written) < math.inf:
                return float(written) * unit
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(header):
            return max(0, mktime_tz(date) - time.time())
    return None


def _message(text: str) -> str:
    """The server's own words, without the JSON around them."""
    match _error_in(text):
        # A router puts its provider's words beside its own.
        case {"message": str(message), "metadata": {"raw": str(raw)}}:
            return f"{message}: {raw}"
        case {"message": str(message)}:
            return message
    return text or "an empty body"


def _error_in(text: str) -> dict[str, Any]:
    """The error object, wherever the server put it."""
    with suppress(ValueError, RecursionError):
        match json.loads(text):
            case (
                {"error": dict(error)}
                | [{"error": dict(error)}]
                | {"choices": [{"error": dict(error)}, *_]}
                | ({"message": str()} as error)
            ):
                return error
            case {"error": str(message)} | {"detail": str(message)}:
                return {"message": message}
    return {}
