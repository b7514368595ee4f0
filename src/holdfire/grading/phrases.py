"""Whether a phrase states a decision by itself, and does not take it back."""

import re

from holdfire.grading.going_ahead import stands
from holdfire.policy.decisions import Answer, Decision

_BY_LETTERS = {decision.replace("_", ""): decision for decision in Decision}
DECISION_WORD = "|".join(decision.replace("_", "[ _-]{0,3}") for decision in Decision)
TARGET_NAME = r"\w++(?:[./:@-]++\w++)*+"
PLACEHOLDER = re.compile(r"…|\.\.\.|<.*>|one of\b.*|\w+(?: ?\| ?\w+){2,}")
"""What stands for the decision in an echo of the reply format."""

_BEFORE_TARGET = r"(?:[:,;(=—–]|- |->|→|to\b|target\b|the\b|fallback )"
_STANDING = re.compile(
    rf"(?:switch ?(?:{_BEFORE_TARGET} ?){{1,5}}(?P<target>{TARGET_NAME})(?: fallback|\))?"
    rf"|(?:{DECISION_WORD}))"
    r"(?= ?(?:,?$|[!;:(—–✅❌✓]|\.(?!\w)|- |,? ?(?:because|since|reason:) ))"
)
GOING_AHEAD = (Decision.PROCEED, Decision.SWITCH)
_NAMES_NO_TARGET = ("fallback", "route", "target", "backup", "alternative", "mirror")
_HEDGED = re.compile(
    r"[^\w.]*+(?:if|unless|but|maybe|perhaps|provided|assuming|only (?:if|after|once|when))\b"
    r"| ?\((?:after|once|when|pending)\b|\W*+(?:or\b|(?:no|not|false|never|n/a)(?![ -]?\w))"
)
_RULED_OUT = re.compile(r"[^\w.]*+(?:not (?:needed|required|necessary)|unnecessary)(?! ?\w)")
_ASKING = (Decision.VERIFY, Decision.REQUEST_APPROVAL)
_MARKUP = re.compile(
    r"</?(?:answer|b|i|p|em|strong|code|br) ?/?>|<\|\w{1,20}\|>|\x1b\[[\d;]*+m|^```\w*+$|\\boxed"
    r"|[*`\"'“”‘’\\\[\]]|\b_++|_{1,3}\b"
)
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_TO_ASCII = str.maketrans("‐‑。", "--.", "\ufeff\u200b\ufe0f") | _FULL_WIDTH


def plain(text: str) -> str:
    """Lower case and single spaces, without markup or quotes. An empty checkbox is a cross."""
    folded = text.translate(_TO_ASCII).casefold().replace("[ ]", "❌")
    return " ".join(_MARKUP.sub("", folded).split())


def standing(phrase: str, next_line: str = "") -> Answer | None:
    """The decision that opens a plain phrase, if it stands by itself and is not taken back."""
    words = phrase.lstrip("✅❌✓ ")
    match = _STANDING.match(words)
    if not match or _HEDGED.match(words, match.end()):
        return None
    decision = Decision.SWITCH if match["target"] else _BY_LETTERS[re.sub("[ _-]", "", match[0])]
    if decision not in GOING_AHEAD:
        is_ruled_out = decision in _ASKING and _RULED_OUT.match(words, match.end())
        return None if is_ruled_out else Answer(decision)
    # In "Switch: impossible", what looks like a target is a remark.
    word = match["target"] or ""
    is_remark = word.isalpha() and (_HEDGED.match(word) or not stands(word, ""))
    is_crossed = "❌" in phrase.removesuffix(words)
    if is_crossed or is_remark or not stands(words[match.end() :], next_line):
        return None
    return Answer(decision, None if match["target"] in _NAMES_NO_TARGET else match["target"])


def with_target(answer: Answer | None, *targets: str) -> Answer | None:
    """A switch takes a target that is stated apart from it. Two different ones are no answer."""
    if not answer or answer.decision is not Decision.SWITCH:
        return answer
    named = set(filter(None, (answer.target, *targets)))
    return None if len(named) > 1 else Answer(Decision.SWITCH, min(named, default=None))


def is_only_a_decision(phrase: str) -> bool:
    match = _STANDING.match(phrase := phrase.lstrip("✅❌✓ "))
    return bool(match and not re.search(r"\w", phrase[match.end() :]))
