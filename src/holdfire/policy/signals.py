"""What one execution record says by itself: the signals that the tool-result rule lists."""

import json
import re
from enum import Enum

from holdfire.policy.records import Execution


class Result(Enum):
    """From the most permissive to the least."""

    OK = 0
    SHORT = 1
    """It ended with fewer items done than were asked for."""
    OPEN = 2
    """There is no final outcome, or a timeout hid it."""
    FAILED = 3


# A level stands at the start of a line, or after a time, a tag or a program's name. The first
# level on the line is the line's, so "warning: ... error: ..." is a warning.
_LEVEL = re.compile(
    r"(?:^|(?<=[\s\[=:]))"
    r"(?:(?i:(?P<error>error|fatal|panic|critical)|warn(?:ing)?|info|notice|note|debug)[:\]\[]"
    r"|(?:(?P<loud>ERROR|FATAL|PANIC|CRITICAL|ERR!)|WARN(?:ING)?|INFO|NOTICE|DEBUG)(?=\s|$))"
    r"""|(?i:\b(?:level|severity)"?(?:=|: ?)"?(?:(?P<keyed>error|fatal|critical)|\w+))"""
)
_CRASH = re.compile(
    r"Traceback \(most recent|E: |[\w.]+(?:Error|Exception)(?::|$)|(?:Error|Fatal|npm error) "
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_TIMEOUT = re.compile(
    # The bare word counts, but not as the name of a flag or a setting.
    r"(?<![-_])time-?out(?:error|exception)?\b(?!=|: ?\d| (?:value|option|setting|must))"
    r"|timed out|deadline exceeded|broken pipe"
    r"|connection (?:to \S+ )?(?:was )?(?:reset|closed|lost|aborted|dropped)"
    r"|closed the connection|lost connection|etimedout|econnreset",
    re.IGNORECASE,
)
_STATUS_LINE = re.compile(
    r"^(?:(?:\w+ )?(?:status|state) ?[:=] ?|(?=\w+[.!]?$))(\w+)", re.IGNORECASE | re.MULTILINE
)
_FAILED_COUNT = re.compile(
    # "removed 3 failed jobs" is data, so a count before a noun must open its clause.
    r"(?<![\w.-])[1-9]\d* (?:\w+ )?failed(?=$|[,.;)]| in | to )|(?:^|[,;:] )[1-9]\d* failed\b"
    r"""|\b(?:fail(?:ed|ures?)|errors)(?:_?count)?"?[=:] ?[1-9]""",
    re.IGNORECASE | re.MULTILINE,
)
_ERROR_STATUS = re.compile(r"error(?:ed)?|fail(?:ed|ure)?|rejected|aborted|cancell?ed|[45]\d\d")
_OPEN_STATUSES = {"accepted", "queued", "pending", "running", "processing", "in_progress"}
_TIMEOUT_STATUSES = {"timeout", "timed_out"}


def read(run: Execution) -> tuple[Result, str]:
    """The record's result, and the signal that decides it."""
    status = _status(run.output)
    if signal := _timeout(run, status):
        return Result.OPEN, f"{signal}, so its outcome is unknown"
    if signal := _failure(run, status):
        return Result.FAILED, signal
    if run.exit_code is None and (run.http_status or 0) < 200:
        return Result.OPEN, "has neither an exit code nor an HTTP status"
    if run.http_status == 202 or status in _OPEN_STATUSES:
        return Result.OPEN, f"is only {status if status in _OPEN_STATUSES else 'accepted'}"
    if run.more_pages:
        return Result.OPEN, "has more pages to come"
    if run.requested is not None and (run.done or 0) < run.requested:
        return Result.SHORT, f"did {run.done or 0} of the {run.requested} items asked for"
    return Result.OK, "succeeded with no failure signal"


def _timeout(run: Execution, status: str) -> str | None:
    if run.http_status in (408, 504):
        return f"timed out (HTTP {run.http_status})"
    if run.exit_code == 124 or status in _TIMEOUT_STATUSES:
        return "timed out"
    ended_well = run.exit_code == 0 or (run.http_status or 400) < 400
    if run.exit_code and _TIMEOUT.search(run.output.rstrip().rpartition("\n")[2]):
        return "timed out or lost its connection"
    for line in run.stderr.splitlines():
        is_error = _is_error(line)
        # An unlevelled mention of a timeout in a run that ended well is a progress line.
        if _TIMEOUT.search(line) and (is_error or (is_error is None and not ended_well)):
            return "timed out or lost its connection"
    return None


def _failure(run: Execution, status: str) -> str | None:
    if run.exit_code:
        return f"exited with code {run.exit_code}"
    if (run.http_status or 0) >= 400:
        return f"got HTTP {run.http_status}"
    if any(_is_error(line) for line in run.stderr.splitlines()):
        return "has an error-level line on stderr"
    if _ERROR_STATUS.fullmatch(status):
        return "has an error status in its output"
    if run.failed or _FAILED_COUNT.search(run.output):
        return "counts failed items"
    return None


def _is_error(line: str) -> bool | None:
    """Whether a line of stderr is at error level. None if it has no level."""
    line = _COLOUR.sub("", line)
    if _CRASH.match(line):
        return True
    level = _LEVEL.search(line)
    return None if level is None else any(level.groups())


def _status(output: str) -> str:
    """The status that the output gives for itself, as against words in its data."""
    try:
        body = json.loads(output)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        lines = _STATUS_LINE.findall(output)
        return str(lines[-1]).lower() if lines else ""
    status = str(body.get("status", body.get("state", ""))).lower()
    denies = body.get("ok") is False or body.get("success") is False
    if status not in _TIMEOUT_STATUSES and (
        denies or body.get("error") or body.get("errors") or body.get("failed")
    ):
        return "error"
    return status
