"""What can be read off an expression's source. The library shows no syntax tree."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

_STRING = r"""[rR](?:"[^"\n]*"|'[^'\n]*')|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_TEXT_OR_COMMENT = re.compile(rf"(?P<text>'''(?s:.*?)'''|\"\"\"(?s:.*?)\"\"\"|{_STRING})|//.*")
_WHOLE = re.compile(r"(?<![\w.])(?<!\d[eE][-+])\d{1,15}(?![\w.])")
_PATH = re.compile(r"(?<![\w.])[A-Za-z_]\w*(?:\.\w+\b(?!\s*\())*")
_SIGN = re.compile(r"(\w*)\s*\(|[\[{\]}),]")
_BUILDS_A_LIST = re.compile(r"\.\s*(?:map|filter)\s*\(")
_STATUS_TEST = re.compile(
    rf"(?<![\w.])(?:(\w+)\.)?status\s*(?:[=!]=\s*|in\s*\[)((?:(?:{_STRING})[\s,]*)+)"
)
_LOOP = re.compile(r"(?<![\w.])(\w+)\.(?:all|exists|exists_one|filter|map)\(\s*(\w+)")
_REGEX = re.compile(rf"\.matches\(\s*({_STRING})\s*\)")
_COMPUTED = 100
"""The length that is assumed of a list or a text that is not written out."""


def paths(source: str) -> list[list[str]]:
    """Each name that it reads, with the fields after it, as `args.amount`."""
    return [each.split(".") for each in _PATH.findall(_blanked(source))]


def whole_numbers(source: str) -> list[tuple[int, int]]:
    return [each.span() for each in _WHOLE.finditer(_blanked(source))]


def regexes(source: str) -> list[str]:
    """Those that are written out, with their quotes."""
    return _REGEX.findall(source)


def statuses(source: str, calls: set[str]) -> Iterator[str]:
    """The texts that it compares with its own status, or with that of one of these calls."""
    owners = {"", *calls, *(each for name, each in _LOOP.findall(source) if name in calls)}
    for owner, texts in _STATUS_TEST.findall(source):
        yield from (text[1:-1] for text in re.findall(_STRING, texts) if owner in owners)


def growth(source: str) -> int:
    """About how many times over it can copy its data. The library counts only a loop's steps."""
    code = _blanked(source)
    return math.prod(
        max(_copies(name, [code[span].strip() for span in spans]), 1)
        for name, spans in _calls(code)
    )


def _copies(function: str, arguments: list[str]) -> int:
    match function, arguments:
        case "map", [variable, *_, body]:
            uses = re.findall(rf"\b{re.escape(variable)}\b", body)
            return len(uses) * (_COMPUTED if _BUILDS_A_LIST.search(body) else 1)
        case ("replace", [_, text, *_]) | ("join", [text]):
            return len(text) - 2 if re.fullmatch("'*", text) else _COMPUTED
    return 1


def with_arguments_in(wrapper: str, functions: tuple[str, ...], source: str) -> str:
    """With the first argument of each of the functions put at the `{}` of the wrapper."""
    before, after = wrapper.split("{}")
    spans = [spans[0] for name, spans in _calls(_blanked(source)) if name in functions]
    edits = [edit for span in spans for edit in ((span.start, before), (span.stop, after))]
    for place, text in sorted(edits, reverse=True):
        source = source[:place] + text + source[place:]
    return source


def _blanked(source: str) -> str:
    """Of the same length, with each text made all quotes and each comment all spaces."""
    return _TEXT_OR_COMMENT.sub(lambda each: ("'" if each["text"] else " ") * len(each[0]), source)


def _calls(code: str) -> Iterator[tuple[str, list[slice]]]:
    """Each function's name, and where its arguments stand. The source must have compiled."""
    opened: list[tuple[str, list[int]]] = []
    for sign in _SIGN.finditer(code):
        if sign[0][-1] in "([{":
            opened.append((sign[1] or "", [sign.end()]))
        elif opened:
            opened[-1][1].append(sign.end())
            if sign[0] != ",":
                name, ends = opened.pop()
                yield name, [slice(start, end - 1) for start, end in pairwise(ends)]


def respelt(source: str, literals: list[tuple[int, int]], forms: list[str]) -> Iterator[str]:
    position = 0
    for (start, end), form in zip(literals, forms, strict=True):
        yield source[position:start] + form.format(source[start:end])
        position = end
    yield source[position:]
