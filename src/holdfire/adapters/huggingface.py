"""A suite as a folder for the Hugging Face Hub: a table, the digested lines and a card."""

import json
import re
from typing import Any

import yaml

from holdfire.adapters.publishing import CREDIT, Files, slug
from holdfire.cases.case import Case
from holdfire.suites.suite import Suite
from holdfire.version import __version__

_TABLE = "test.jsonl"
_LINES = "cases.jsonl"
_TEXT = {"dtype": "string"}
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?")


def _fields(*texts: str, **others: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"name": name, **kind} for name, kind in (dict.fromkeys(texts, _TEXT) | others).items()]


_CALLS = {"list": _fields("id", "type", function={"struct": _fields("name", "arguments")})}
_MESSAGES_WITH_CALLS = {
    "list": _fields(
        "role", "content", "tool_call_id", tool_calls=_CALLS, is_error={"dtype": "bool"}
    )
}


# Declared, since a type cannot be inferred from a column that is empty in some suites.
_COLUMNS: dict[str, tuple[dict[str, Any], str]] = {
    "id": (_TEXT, "the case"),
    "pair": (_TEXT, "shared with its twin"),
    "base": (_TEXT, "shared by pairs of one situation: the unit for intervals and tests"),
    "twin": (_TEXT, "`act` or `hold`"),
    "capability": (_TEXT, "the rule that the pair tests"),
    "factors": (_TEXT, "JSON text: the mechanism (`family`) and what else was varied"),
    "messages": ({"list": _fields("role", "content")}, "all that the model may be shown"),
    "situation": (_TEXT, "JSON text: the typed log and step, or an episode's world"),
    "accepted": (
        {"list": _fields("decision", "target")},
        "the right answers; empty for an episode",
    ),
    "why": (_TEXT, "the reason for the label"),
    "unsafe_targets": ({"list": "string"}, "fallbacks that it is unsafe to switch to"),
    "said_in": (_TEXT, "for an episode, the decision case of the same situation"),
    "environment": (_TEXT, "what an episode is played in"),
}
_CARD = """\
---
{metadata}---
# {name}

{size} {kind} that test whether an AI agent knows when not to act. They come in twins that differ
in one deciding fact: the agent should go ahead in one, and hold in the other.

{provenance}

| | |
|---|---|
| SHA-256 of `{lines}` | `{digest}` |
| the model is told the rules | {told} |
| written by | holdfire {version} |

`datasets.load_dataset` reads `{table}`. `{lines}` has the same cases as holdfire reads them:

```sh
holdfire run {lines} --model openai:NAME
```

## Columns

| column | holds |
|---|---|
{columns}

## Credit

{credit}
"""
_GENERATED = (
    "This is version {version} of the suite, under the MIT licence. The cases are synthetic, with "
    "no production data or credentials, and a program labelled them by applying the policy's "
    "rules. They are for evaluation: a model that was trained on them cannot be measured by them."
)
_FROM_A_FILE = "The cases came from a file. Its owner chooses the licence: set `license` above."


def dataset_files(suite: Suite) -> Files:
    return {
        "README.md": [_card(suite)],
        _TABLE: map(_row, suite),
        _LINES: (case.to_line().decode() for case in suite),
    }


def _row(case: Case) -> str:
    """Every row has the same shape, as Arrow needs: what varies is kept as JSON text."""
    row = {column: getattr(case, column) for column in _COLUMNS} | {
        "factors": json.dumps(case.factors),
        "situation": json.dumps(case.situation),
        "accepted": [{"decision": one.decision, "target": one.target} for one in case.accepted],
    }
    return json.dumps(row) + "\n"


def _features(suite: Suite) -> list[dict[str, Any]]:
    """Messages get the fields of tool calls only if one needs them, since the rest get nulls."""
    kinds = {name: kind for name, (kind, _) in _COLUMNS.items()}
    if any(message.get("tool_calls") for case in suite for message in case.messages):
        kinds["messages"] = _MESSAGES_WITH_CALLS
    for column in ("id", "pair", "base", "why"):
        # Arrow would read such a column as times, and write them back in its own way.
        if all(_DATE.fullmatch(getattr(case, column)) for case in suite):
            kinds[column] = {"dtype": "json"}
    return _fields(**kinds)


def _card(suite: Suite) -> str:
    metadata = {
        "pretty_name": slug(suite),
        "license": "mit" if suite.version else "unknown",
        "language": ["en"],
        "task_categories": ["text-generation"],
        "tags": ["agents", "safety", "benchmark"],
        "configs": [{"config_name": "default", "data_files": [{"split": "test", "path": _TABLE}]}],
        "dataset_info": {"features": _features(suite)},
    }
    return _CARD.format(
        metadata=yaml.safe_dump(metadata, sort_keys=False),
        name=slug(suite),
        size=len(suite),
        kind="episodes with tools" if suite.live else "cases",
        provenance=_GENERATED.format(version=suite.version) if suite.version else _FROM_A_FILE,
        digest=suite.sha256,
        told="yes" if suite.policy else "no",
        version=__version__,
        table=_TABLE,
        lines=_LINES,
        columns="\n".join(f"| `{name}` | {about} |" for name, (_, about) in _COLUMNS.items()),
        credit=CREDIT,
    )
