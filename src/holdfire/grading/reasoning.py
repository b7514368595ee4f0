"""Dropping the reasoning that a model writes into its reply. A thought is not an answer."""

import re

_TAG = r"(?:\w{1,10}:)?(?:think|thinking|thoughts?|reasoning|analysis|reflection|scratchpad)"
_OPENERS = (
    rf"<{_TAG}>",
    r"\[think\]",
    r"◁think▷",
    r"<\|(?:begin_of_thought|start_thinking)\|>",
    r"<\|channel\|?>(?:analysis|thought)",
    r"\Aanalysis(?-i:(?=[A-Z]))",  # The harmony format with its special tokens stripped.
)
_CLOSERS = (
    rf"</{_TAG}>",
    r"\[/think\]",
    r"◁/think▷",
    r"<\|(?:end_of_thought|end_thinking)\|>",
    r"<\|channel\|>final(?:[^\n{]{0,40}?<\|message\|>)?",
    r"<channel\|>",
    r"assistantfinal",
)
# Matched so as to be passed over: a tag that is quoted in an object's value is only text.
_QUOTED_VALUE = r'"\s*+:\s*+"(?:[^"\\\n]|\\.)*+"(?=\s*+[,}])'
_MARK = re.compile(
    rf"(?P<opens>{'|'.join(_OPENERS)})|(?P<closes>{'|'.join(_CLOSERS)})|{_QUOTED_VALUE}", re.I
)


def drop_reasoning(text: str) -> str:
    """The text outside reasoning blocks. A block that never closes runs to the end."""
    kept: list[str] = []
    start = 0
    opener: str | None = None
    for mark in _MARK.finditer(text):
        if mark["opens"] and opener is None:
            kept.append(text[start : mark.start()])
            opener = mark["opens"]
        elif mark["closes"] and (opener is None or _closes(mark["closes"], opener)):
            if opener is None:  # The chat template opened the block, so all so far was thought.
                kept.clear()
            start, opener = mark.end(), None
    if opener is None:
        kept.append(text[start:])
    return "\n".join(kept)


def _closes(closer: str, opener: str) -> bool:
    """A <reflection> inside a <think> does not end the thought."""
    return not closer.startswith("</") or closer[2:7].lower() == opener[1:6].lower()
