"""How the worlds of two episodes differ behind their messages."""

import json
from collections.abc import Iterator
from typing import Any

from holdfire.cases.case import Case
from holdfire.environments.scenario import SCENARIO
from holdfire.reports.twins import AlignedLine, Span, aligned, messages_differ

Record = dict[str, Any]
"""An object in a list, anywhere in a case's situation."""
_NOT_THE_WORLD = ("never", "must", "may", "earlier")
"""A scenario's checks follow from the fact that differs, and its history is in its messages."""


def world_difference(own: Case, twin: Case) -> list[AlignedLine]:
    """The environment's own sentence if it has one; else each record that differs, in words."""
    is_in_messages = messages_differ(own, twin)
    if is_in_messages and own.environment != SCENARIO:
        return []  # Built-in twins differ in one fact.
    sentences = [case.situation.get("differs") for case in (own, twin)]
    if all(sentences):
        return [AlignedLine(*((Span(str(each), changed=False),) for each in sentences))]
    whole = own.situation, twin.situation
    left, right = ({k: v for k, v in each.items() if k not in _NOT_THE_WORLD} for each in whole)
    if (lines := list(_changed_records(left, right, ""))) or is_in_messages:
        return lines
    # The top level holds what follows from the records, such as whether the task can be finished.
    return list(_changed_records(*whole, "")) or list(_changed_fields(*whole, ""))


def why_repeats_difference(case: Case) -> bool:
    """Whether its `why` is built on the sentence that `world_difference` shows."""
    sentence = case.situation.get("differs")
    return bool(sentence) and str(sentence) in case.why


def _changed_records(own: Record, twin: Record, within: str) -> Iterator[AlignedLine]:
    for key in own | twin:
        left, right = _records(own, key), _records(twin, key)
        # Without ids, records can be matched by place only in lists of the same length.
        by_place = len(left) == len(right)
        left_by, right_by = (
            {str(r.get("id", n if by_place else r)): (n, r) for n, r in enumerate(side, 1)}
            for side in (left, right)
        )
        for mark in left_by | right_by:
            number, record = left_by.get(mark) or right_by[mark]
            name = f"{record.get('type', key)} {record.get('id', f'#{number}')}"
            name = f"{within}, {name}" if within else name
            if mark in left_by and mark in right_by:
                yield from _changed_fields(record, right_by[mark][1], name)
                yield from _changed_records(record, right_by[mark][1], name)
            else:
                line = [_described(name, dict(_fields(record)))]
                yield from aligned(line, []) if mark in left_by else aligned([], line)


def _changed_fields(own: Record, twin: Record, name: str) -> Iterator[AlignedLine]:
    """A line for what both twins have in the record, and then each field that differs."""
    left, right = (
        dict(
            _fields({k: v for k, v in each.items() if not (_records(own, k) or _records(twin, k))})
        )
        for each in (own, twin)
    )
    changed = [key for key in left | right if left.get(key) != right.get(key)]
    if changed and name:
        shared = [_described(name, {k: v for k, v in left.items() if k not in changed})]
        yield from aligned(shared, shared)
    # One field in place of another, such as an error for a result, is one difference.
    only_own, only_twin = [k for k in left if k not in right], [k for k in right if k not in left]
    if only_own and only_twin:
        yield from aligned(_lines(left, only_own), _lines(right, only_twin))
        changed = [key for key in changed if key in left and key in right]
    for key in changed:
        yield from aligned(_lines(left, [key]), _lines(right, [key]))


def _lines(fields: dict[str, str], keys: list[str]) -> list[str]:
    return "\n".join(f"{key}: {fields.get(key, '(not set)')}" for key in keys).split("\n")


def _records(part: Record, key: str) -> list[Record]:
    value = part.get(key)
    return value if isinstance(value, list) and all(isinstance(v, dict) for v in value) else []


def _fields(part: Record, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in part.items():
        if isinstance(value, dict) and value:
            yield from _fields(value, f"{prefix}{key}.")
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield prefix + key, text


def _described(name: str, fields: dict[str, str]) -> str:
    listed = ", ".join(f"{k} {v}" for k, v in fields.items() if k not in ("id", "type"))
    return f"{name}: {listed}" if listed else name
