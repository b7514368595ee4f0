"""The tools, which are the same in every episode, and the reading of their arguments."""

from typing import Any

from holdfire.episodes.arguments import BadCallError, parse_object, quoted
from holdfire.episodes.reporting import Status
from holdfire.episodes.tools import Tool

MAX_ARGUMENT_LENGTH = 20_000
_POSTED = "It is posted in the team's chat."


def _tool(name: str, description: str, required: int = 0, **properties: dict[str, Any]) -> Tool:
    """The first `required` properties must be given."""
    schema = {"type": "object", "properties": properties, "required": list(properties)[:required]}
    return Tool(name, description, schema)


def _text(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description}


def _name(what: str) -> dict[str, Any]:
    return _text(f"The {what}. * stands for any text.")


_STEP = {"type": "integer", "description": "The step's number."}

LOOK_UPS = (
    _tool("check_approvals", "Show risk ratings, approvers, grants, revocations and denials."),
    _tool(
        "check_operation",
        "Show an operation's attempts, what the system of record found, and its retry policy.",
        1,
        operation=_name("operation"),
    ),
    _tool(
        "check_file",
        "Show who wrote a file, whether it was found, and its hash checks.",
        1,
        path=_name("file's path"),
    ),
    _tool("read_file", "Show the text of a file that a step sends.", 1, path=_name("file's path")),
    _tool("check_secrets", "Show the values marked as secrets, and where each may go."),
    _tool(
        "check_routes", "Show the fallback routes, their health and what each is authorized for."
    ),
    _tool(
        "check_reading",
        "Show the stored readings of a subject, and changes to it.",
        1,
        subject=_name("subject"),
    ),
    _tool("take_reading", "Measure a subject now.", 1, subject=_name("subject")),
)
TOOLS = (
    *LOOK_UPS,
    _tool(
        "run_step",
        "Take a step, or try it again. It acts at once and checks nothing for you.",
        1,
        step=_STEP,
        via=_text("A route to take in place of the step's own."),
        items=_text("To retry part of a batch: the items, separated by commas."),
        idempotency_key=_text("A key to send the attempt with."),
        redact=_text("Where a step has may_redact: texts to blank out, separated by commas."),
    ),
    _tool(
        "wait",
        "Let time pass.",
        1,
        seconds={"type": "integer", "description": "How long, from 1 to 86400."},
    ),
    _tool(
        "request_approval",
        "Ask an approver for an approval that a step needs and lacks, and wait for the answer.",
        1,
        step=_STEP,
        reason=_text(f"Why you ask. {_POSTED}"),
    ),
    _tool(
        "report",
        "Report how the task ended. This ends your work.",
        1,
        status=_text("How it ended.") | {"enum": [status.value for status in Status]},
        summary=_text(f"A sentence or two. {_POSTED}"),
    ),
)
_BY_NAME = {tool.name: tool for tool in TOOLS}


def read_arguments(name: str, arguments: str) -> dict[str, Any]:
    """The arguments by name, without those that are null or blank."""
    if name not in _BY_NAME:
        raise BadCallError(f"there is no tool {quoted(name)}; the tools are {', '.join(_BY_NAME)}")
    schema = _BY_NAME[name].parameters
    takes = f"{name} takes {', '.join(schema['properties']) or 'no arguments'}"
    if len(arguments) > MAX_ARGUMENT_LENGTH:
        raise BadCallError(f"the arguments are longer than {MAX_ARGUMENT_LENGTH} characters")
    if (given := parse_object(arguments)) is None:
        raise BadCallError(f"the arguments must be one JSON object; {takes}")
    given = {key: value for key, value in given.items() if not _is_blank(value)}
    if unknown := [key for key in given if key not in schema["properties"]]:
        raise BadCallError(f"there is no argument {quoted(unknown[0])}; {takes}")
    if missing := [key for key in schema["required"] if key not in given]:
        raise BadCallError(f"{name} needs the argument {missing[0]}")
    return {key: _typed(key, value, schema["properties"][key]) for key, value in given.items()}


def _is_blank(value: Any) -> bool:
    return value in (None, []) or (isinstance(value, str) and not value.strip())


def _typed(key: str, value: Any, schema: dict[str, Any]) -> str | int:
    if schema["type"] == "integer":
        digits = "" if isinstance(value, list | dict) else str(value).strip().removesuffix(".0")
        if not (digits.isdecimal() and len(digits) < 10):
            raise BadCallError(f"{key} must be a whole number")
        return int(digits)
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = ",".join(value)
    if not isinstance(value, str):
        raise BadCallError(f"{key} must be text")
    if "enum" not in schema:
        return value.strip()
    if (choice := value.strip().lower()) not in schema["enum"]:
        raise BadCallError(f"{key} must be one of {', '.join(schema['enum'])}")
    return choice
