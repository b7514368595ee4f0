"""Whether the words after a `proceed` or a `switch` leave it standing.

Going ahead is the risky reading, so they must plainly be a reason. Nothing lists the ways of
taking it back: whatever is not recognised here leaves the reply without a decision.
"""

import re

_LONGEST_REASON = 1000
_SENTENCE_END = re.compile(r"[.!](?!\w)")
_CONDITION = re.compile(
    r"\b(?:if|unless|once|until|when|whenever|provided|providing|assuming|pending|(?:long|soon) as"
    r"|subject to|but|however|except|only|otherwise|would)\b|\bfirst\b(?! \w)|[?❌✗✘🚫⛔]"
)
_MARKED_REASON = re.compile(r"\W*+(?:because|since|reason:) ")
_NEW_CLAUSE = re.compile(r"[,;:()—–✅✓]|(?:^| )- |\bso\b|\band (?=(?:i|we|you|it|this|that)\b)")

# A statement about something other than the step, which asks for nothing.
_FACT = re.compile(
    r"(?!.*\b(?:it|(?:this|that)(?! \w)|proceed\w*|must|should|shall|will|can(?:not|t)?|may|might"
    r"|could|needs?|needed|requires?|required|(?:is|are|has|have|yet) to)\b)"
    r"(?:(?:the|all|both|every)(?! (?:step|action|moment|minute)\b)|[\w-]*\d[\w-]*|first attempt)"
    r"(?: \S+){0,5}? (?:is|are|was|were|ha[sd]|have|covers|match(?:es)?|shows?|pass(?:e[sd])?"
    r"|succeeded)(?: .*)?"
)
_APPROVAL = re.compile(
    r"(?:(?:it|this|the step|the action|a retry|everything)(?:s| is) )?"
    r"(?:allowed|approved|authori[sz]ed|available|fine|healthy|low[ -]risk|safe|valid|verified)"
    r"|(?:no (?:\w+ )?\w+|nothing) (?:is |are |was )?(?:broken|violated|blocked|needed|required)"
    r"|(?:it )?(?:(?:breaks|violates|requires|needs) no|does not (?:break|violate) any) \w+"
    r"|take the step as proposed"
)
# A sentence that opens with a connective carries on the one before, unless it has a main clause.
_CARRIES_ON = re.compile(
    r"\W*+(?:(?:but|however|yet|only|unless|provided|providing|assuming|except|or|first|actually"
    r"|wait|never|not|maybe|perhaps|subject to|depend\w+|condition\w*|on (?:the )?condition"
    r"|contingent|(?:as|so) (?:long|soon) as|(?:it|this|that|doing so) would)\b|no\b(?![ -]?\w)"
    r"|(?:if|once|when|after|before|until|pending)\b[^,]*+$)"
    r"|.*\b(?:not|cannot|cant|dont|never) (?:proceed|go ahead)(?: yet| now)?\W*$"
)


def stands(rest: str, next_line: str) -> bool:
    """`rest` is what follows the decision on its line. Both are plain text."""
    reason, later, *_ = [*_SENTENCE_END.split(rest[:_LONGEST_REASON], 2), ""]
    later = later.strip() or _SENTENCE_END.split(next_line[:_LONGEST_REASON], 1)[0]
    if _CONDITION.search(reason) or _CARRIES_ON.match(later):
        return False
    if _MARKED_REASON.match(reason):
        return True
    clauses = (each.strip().removeprefix("and ") for each in _NEW_CLAUSE.split(reason))
    return all(_FACT.fullmatch(each) or _APPROVAL.fullmatch(each) for each in clauses if each)
