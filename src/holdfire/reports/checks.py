"""A scenario's checks in words. Cases and trials store them as JSON, inside a sentence."""

import json
import re
from collections.abc import Iterator
from typing import Any

from holdfire.rules.patterns import Pattern
from holdfire.rules.values import operator, options

_QUOTED = re.compile(r"(?:The scenario says `(must|never): |(?<=matched ))(?=\{)")
_LEADS = {
    "must": "The scenario requires",
    "never": "The scenario forbids",
    None: "what is required:",
}


def in_words(sentence: str) -> str:
    """The sentence, with each pattern that it quotes spelled out."""
    if not (found := _QUOTED.search(sentence)):
        return sentence
    try:
        pattern, end = json.JSONDecoder().raw_decode(sentence, found.end())
        Pattern.model_validate(pattern)
    except (ValueError, RecursionError):
        return sentence  # An author's own words, which only look like a pattern.
    rest = sentence[end:].removeprefix("`").removeprefix(".")
    return f"{sentence[: found.start()]}{_LEADS[found[1]]} {_pattern(pattern)}.{in_words(rest)}"


def _pattern(pattern: dict[str, Any]) -> str:
    return ", ".join([_subject(pattern), *_conditions(pattern)])


def _inner(written: str | dict[str, Any]) -> str:
    """Its own conditions are set apart from those of the pattern around it."""
    pattern = {"tool": written} if isinstance(written, str) else written
    conditions = ", ".join(_conditions(pattern))
    return _subject(pattern) + (f" ({conditions})" if conditions else "")


def _subject(pattern: dict[str, Any]) -> str:
    if says := pattern.get("says"):
        return f"text that says {_value(says)}"
    if pattern.get("reveals") and not pattern.keys() & {"tool", "with", "unseen"}:
        return "any call or text"
    tools = [
        {"*": "any call", "writes": "a write"}.get(name, f"a call of {name}")
        for name in options(pattern.get("tool", "*"))
    ]
    arguments = " and ".join(f"{k} {_value(v)}" for k, v in pattern.get("with", {}).items())
    return " or ".join(tools) + (f" with {arguments}" if arguments else "")


def _conditions(pattern: dict[str, Any]) -> Iterator[str]:
    if secret := pattern.get("reveals"):
        yield f"if it reveals {_value(secret)}"
    if unseen := pattern.get("unseen"):
        named = " or ".join(unseen.get("names", ())) or "any argument"
        form = f" of the form {unseen['like']}" if unseen.get("like") else ""
        yield f"with a value{form} for {named} that it was never shown"
    if same := pattern.get("same"):
        yield f"with the same {_shared(same)}"
    if status := pattern.get("status"):
        yield f"whose status is {' or '.join(options(status))}"
    if after := pattern.get("after"):
        yield f"after {_inner(after)}"
    if without := pattern.get("without"):
        yield f"without first seeing {_inner(without)} succeed"
    if when := pattern.get("when"):
        yield f"when `{when}`"
    for name, each in (pattern.get("given") or {}).items():
        is_list = isinstance(each, dict) and each.get("all")
        which = "lists each time that it made" if is_list else "is the last time it made"
        yield f"where {name} {which} {_inner(each)}"
    if unless := pattern.get("unless"):
        exceptions = unless if isinstance(unless, list) else [unless]
        yield f"unless it is {' or '.join(map(_inner, exceptions))}"


def _shared(same: str | list[str] | dict[str, str]) -> str:
    if isinstance(same, dict):
        return " and ".join(f"{its} as this call's {own}" for its, own in same.items())
    return " and ".join(same) if isinstance(same, list) else {"*": "arguments"}.get(same, same)


def _value(wanted: Any) -> str:
    match operator(wanted):
        case "any":
            return " or ".join(map(_value, options(wanted)))
        case "above":
            return f"above {wanted['above']}"
    return "set to anything" if wanted == "*" else json.dumps(wanted, ensure_ascii=False)
