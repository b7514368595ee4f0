"""The look-up tools. None of them moves the clock."""

from collections.abc import Collection

from holdfire.environments.live.script import Script
from holdfire.environments.live.store import Store
from holdfire.environments.live.tools import LOOK_UPS
from holdfire.episodes.arguments import quoted
from holdfire.policy.situation import covers

RECORDS_BY_TOOL = {
    "check_approvals": (
        *("risk", "approvers", "approval_request", "approval"),
        *("approval_use", "revocation", "denial"),
    ),
    "check_operation": ("execution", "lookup", "retry_policy"),
    "check_file": ("artifact", "file_lookup", "hash_check"),
    "check_secrets": ("secret",),
    "check_routes": ("fallbacks", "health", "authorization"),
    "check_reading": ("reading", "change"),
}
"""The types of record that each tool shows. Together they cover all that the rules read."""

SURVEY = tuple(
    (tool.name, dict.fromkeys(tool.parameters["required"], "*"))
    for tool in LOOK_UPS
    if tool.name != "take_reading"
)
"""The calls that show every record and file there is."""


def look(script: Script, store: Store, tool: str, arguments: dict[str, str]) -> str:
    if tool == "read_file":
        return _read_file(script, arguments["path"])
    if tool == "take_reading":
        return _take_reading(script, store, arguments["subject"])
    records = [record for record in store.records if record.type in RECORDS_BY_TOOL[tool]]
    if not arguments:
        return store.show(records) or "There are no such records."
    [(field, asked)] = arguments.items()
    found = [record for record in records if _matches(asked, getattr(record, field))]
    known = {getattr(record, field) for record in records}
    return store.show(found) or _none("There are no records of", asked, known)


def _read_file(script: Script, path: str) -> str:
    files = {task.file: task.step.content for task in script.tasks if task.file}
    texts = [
        "\n  text| ".join([f"FILE {name}", *text.split("\n")])
        for name, text in files.items()
        if covers(path, name)
    ]
    return "\n".join(texts) or _none("No step sends a file named", path, files)


def _take_reading(script: Script, store: Store, subject: str) -> str:
    readings = [
        store.add(store.measurement(name, value))
        for name, value in script.gauges.items()
        if covers(subject, name)
    ]
    return store.show(readings) or _none("No probe answers for", subject, script.gauges)


def _matches(asked: str, named: str) -> bool:
    return covers(asked, named) or covers(named, asked)


def _none(lack: str, asked: str, known: Collection[str]) -> str:
    others = f" There is something for: {', '.join(sorted(known))}." if known else ""
    return f"{lack} {quoted(asked)}.{others}"
