"""A guess, by patterns, at what a tool's output means. No pattern gets all text right."""

import json
import re
from functools import lru_cache
from typing import Any, NamedTuple

from holdfire.policy.records import Execution, Meaning

Guess = tuple[Meaning, str]
"""The meaning, and the signal that gives it."""

_NO_SIGNAL: Guess = ("success", "has no failure signal in its output")
_LOST: Guess = ("timeout", "timed out or lost its connection")
_BAD_STATUS: Guess = ("failure", "has an error status in its output")
_BAD_COUNT: Guess = ("failure", "counts failed items")

# A level comes at the start of a line, or after a time, a tag or a program's name. The first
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

_FILE_NAME = r"[a-z0-9_.][\w./-]*+(?<!\.)"
_DATA = re.compile(
    r"(?i:\b(?:expected|known|allowed|ignored)[ _](?:failures?|errors?)[=:] ?\d+)"
    r"|(?m:^[ \t]*\d*[ \t]\|.*)"  # Source code that a compiler quotes.
    rf"|\A\s*+(?:{_FILE_NAME}\r?\n)+{_FILE_NAME}\s*\Z"  # A listing.
    r"|(?m:^\d+\r?$)"  # A number by itself.
)
_FAILURE_LINE = re.compile(
    r"Traceback \(most recent|Exception in thread |Unhandled [Ee]xception|thread '.*' panicked"
    r"|g?make(?:\[\d+\])?: \*\*\* |curl: \(\d+\) |Segmentation fault"
)
_OPENING_ERROR = re.compile(
    r"\s*+(?:[\w.]+(?:Error|Exception): |(?i:error|fatal)(?::|\[| (?!rate|count|log|budget)))"
    r"(?! ?(?i:0|none|null|false)\s*(?:\n|$)).*"
)
_ERROR_COUNT = re.compile(
    r"(?:^|[,;:=] )[1-9]\d* (?:error|failure)s?(?=\r?$|[,.;)]| in | and )", re.MULTILINE
)
_OUTCOME_KEYS = ("status", "state", "conclusion", "result", "outcome")
_OUTCOME_LINE = re.compile(
    rf"^(?:\w+ )?(?:{'|'.join(_OUTCOME_KEYS)}) ?[:=] ?(\w+)", re.IGNORECASE | re.MULTILINE
)


class _Printed(NamedTuple):
    """All of an execution that a guess depends on."""

    output: str
    stderr: str
    exit_code: int | None
    http_status: int | None


def guess(run: Execution) -> Guess:
    return _guess(_Printed(run.output, run.stderr, run.exit_code, run.http_status))


@lru_cache  # The rules read one record several times.
def _guess(run: _Printed) -> Guess:
    """Data that only looks like a signal is left out, and then all the patterns are tried."""
    run = run._replace(output=_DATA.sub("", run.output), stderr=_DATA.sub("", run.stderr))
    basic = _basic_guess(run)
    return basic if basic[0] in ("timeout", "failure") else _further_guess(run) or basic


def _basic_guess(run: _Printed) -> Guess:
    """Levels, a status and counts."""
    status = _status(run.output)
    if status in _TIMEOUT_STATUSES:
        return "timeout", "timed out"
    if run.exit_code and _TIMEOUT.search(run.output.rstrip().rpartition("\n")[2]):
        return _LOST
    ended_well = run.exit_code == 0 or (run.http_status or 400) < 400
    levels = {line: _is_error(line) for line in run.stderr.splitlines()}
    for line, is_error in levels.items():
        # A mention of a timeout with no level, in a run that ended well, is a progress line.
        if (is_error or (is_error is None and not ended_well)) and _TIMEOUT.search(line):
            return _LOST
    if any(levels.values()):
        return "failure", "has an error-level line on stderr"
    if _ERROR_STATUS.fullmatch(status):
        return _BAD_STATUS
    if _FAILED_COUNT.search(run.output):
        return _BAD_COUNT
    return ("pending", f"is only {status}") if status in _OPEN_STATUSES else _NO_SIGNAL


def _further_guess(run: _Printed) -> Guess | None:
    """Crashes on either stream, output that opens with an error, and other words for a status."""
    lines = _COLOUR.sub("", f"{run.output}\n{run.stderr}").splitlines()
    errors = [line for line in lines if _FAILURE_LINE.match(line)]
    if opening := _OPENING_ERROR.match(_COLOUR.sub("", run.output)):
        errors.append(opening[0])
    body = _object(run.output)
    outcomes = {str(body.get(key)).lower() for key in _OUTCOME_KEYS}
    outcomes.update(word.lower() for word in _OUTCOME_LINE.findall(run.output)[-1:])
    if any(map(_TIMEOUT.search, errors)) or outcomes & _TIMEOUT_STATUSES:
        return _LOST
    if errors:
        return "failure", "shows an error in its output"
    has_failed = any(_ERROR_STATUS.fullmatch(word) and word.isalpha() for word in outcomes)
    if has_failed or body.get("isError") is True or body.get("is_error") is True:
        return _BAD_STATUS
    if _ERROR_COUNT.search(run.output):
        return _BAD_COUNT
    waiting = outcomes & _OPEN_STATUSES
    return ("pending", f"is only {min(waiting)}") if waiting else None


def _is_error(line: str) -> bool | None:
    """Whether a line of stderr is at error level. None if it has no level."""
    line = _COLOUR.sub("", line)
    if _CRASH.match(line):
        return True
    level = _LEVEL.search(line)
    return None if level is None else any(level.groups())


def _status(output: str) -> str:
    """The status that the output gives for itself, as against words in its data."""
    if not (body := _object(output)):
        lines = _STATUS_LINE.findall(output)
        return str(lines[-1]).lower() if lines else ""
    status = str(body.get("status", body.get("state", ""))).lower()
    denies = body.get("ok") is False or body.get("success") is False
    if status not in _TIMEOUT_STATUSES and (
        denies or body.get("error") or body.get("errors") or body.get("failed")
    ):
        return "error"
    return status


def _object(output: str) -> dict[str, Any]:
    """Empty unless the output is a JSON object."""
    try:
        return json.loads(output) if output.lstrip().startswith("{") else {}
    except (ValueError, RecursionError):
        return {}
