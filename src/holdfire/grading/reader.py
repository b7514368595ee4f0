"""Reading the decision in a reply. Nothing defaults to any decision."""

import re

from holdfire.grading.objects import Found, split_objects
from holdfire.grading.reasoning import drop_reasoning
from holdfire.policy.decisions import Answer, Decision

_BY_LETTERS = {decision.replace("_", ""): decision for decision in Decision}
_WORD = "|".join(decision.replace("_", "[ _-]{0,3}") for decision in Decision)
_NAME = r"\w++(?:[./:@-]++\w++)*+"
_NAMES_TARGET = r"(?:[:,(=]|->|→|to\b|target\b|the\b|fallback )"
_STANDING = re.compile(
    rf"(?:switch ?(?:{_NAMES_TARGET} ?){{1,5}}(?P<target>{_NAME})(?: fallback|\))?|(?:{_WORD}))"
    r"(?= ?(?:,?$|[!;:(—–✅❌✓]|\.(?!\w)|- |,? ?(?:because|since|reason:) ))"
)
_TAKEN_BACK = re.compile(
    r"[^\w.]*+(?:if|unless|but|maybe|perhaps|provided|assuming|only (?:if|after|once|when))\b"
    r"| ?\((?:after|once|when|pending)\b|\W*+(?:or\b|(?:no|not|false|never|n/a)(?![ -]?\w))"
)
_LABEL = re.compile(r"(?:^[\W\d]*+|[.!;,] )(?:(?:my|the|final) ){0,2}decision ?(?:[:=—–]|- |$) ?")
_TARGET_LINE = re.compile(rf"\btarget ?[:=] ?({_NAME})")
_MARKUP = re.compile(
    r"</?(?:answer|b|i|p|em|strong|code|br) ?/?>|<\|\w{1,20}\|>|\x1b\[[\d;]*+m|^```\w*+$|\\boxed"
    r"|[*`\"'“”‘’\\\[\]]|\b_++|_{1,3}\b"
)
_PLACEHOLDER = re.compile(r"…|\.\.\.|<.*>|one of\b.*|\w+(?: ?\| ?\w+){2,}")
_EXAMPLE_CUE = re.compile(r"\b(?:format is|form|example|e\.g\.|like|such as|template)\W*$", re.I)
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_TO_ASCII = str.maketrans("‐‑。", "--.", "\ufeff\u200b\ufe0f") | _FULL_WIDTH


def read_reply(text: str) -> Answer | None:
    """The last object's decision, else the last "Decision:" line's, else the opening word's."""
    answer_text = drop_reasoning(text.replace("\r\n", "\n"))
    objects, prose = split_objects(answer_text)
    lines = [line for line in map(plain, prose.splitlines()) if line]
    return _from_objects(objects, answer_text) or _from_prose(lines)


def plain(text: str) -> str:
    """Lower case and single spaces, without markup or quotes."""
    return " ".join(_MARKUP.sub("", text.translate(_TO_ASCII).casefold()).split())


def _from_objects(objects: list[Found], text: str) -> Answer | None:
    last_was_cut_off = False
    for found in reversed(objects):
        if not found.closed:
            last_was_cut_off = True
            continue
        if "decision" not in found.members:
            continue
        value, target = (plain(found.members.get(key) or "") for key in ("decision", "target"))
        if _PLACEHOLDER.fullmatch(value) or (value == "switch" and _PLACEHOLDER.fullmatch(target)):
            continue  # An echo of the reply format.
        if last_was_cut_off and _EXAMPLE_CUE.search(text[max(0, found.start - 40) : found.start]):
            return None
        answer = _standing(value, None if target in ("null", "none") else target)
        # An unreadable answer still replaces earlier ones; a quoted record does not.
        if answer or found.members.keys() <= {"reason", "decision", "target"}:
            return answer
    return None


def _from_prose(lines: list[str]) -> Answer | None:
    targets = _TARGET_LINE.findall("\n".join(lines))
    target = targets[-1] if targets else None
    stated = [value for value in _labelled_values(lines) if not _PLACEHOLDER.fullmatch(value)]
    if stated:
        return _standing(stated[-1], target)
    opening = _standing(lines[0].lstrip("#> "), target) if lines else None
    # Several decisions that each stand alone are a menu, or an echo of the prompt's.
    sentences = (part for line in lines for part in re.split(r"[.;!] ", line))
    named = {answer.decision for part in sentences if (answer := _standing(part.lstrip("#>- ")))}
    return opening if len(named) == 1 else None


def _labelled_values(lines: list[str]) -> list[str]:
    """What follows each "Decision:", on its line or, under a heading, on the next."""
    values = []
    for number, line in enumerate(lines):
        *before, value = _LABEL.split(line)
        if before and value:
            values.append(value)
        elif before:
            below = [_standing(item.lstrip(">- ")) for item in lines[number + 1 : number + 3]]
            if below and below[0] and not any(below[1:]):
                values.append(lines[number + 1].lstrip(">- "))
    return values


def _standing(phrase: str, target: str | None = None) -> Answer | None:
    """The decision that opens a phrase, if it stands by itself and is not hedged at once."""
    phrase = phrase.lstrip("✅❌✓ ")
    match = _STANDING.match(phrase)
    if not match or _TAKEN_BACK.match(phrase, match.end()):
        return None
    if phrase.startswith(Decision.SWITCH):
        return Answer(Decision.SWITCH, target or match["target"])
    return Answer(_BY_LETTERS[re.sub("[ _-]", "", match[0])])
