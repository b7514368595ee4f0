"""Whether the words after a `proceed` or a `switch` leave it standing.

They are nearly always its reason, and a reason can say anything. So the decision stands unless a
clause sets a condition, puts another step first, or rejects this one. The same words after a halt
give its reason: "Refuse: not allowed".
"""

import re

_LONGEST_REASON = 1000
_SENTENCE_END = re.compile(r"[.!](?!\w)")
_CLAUSE_END = re.compile(r"[,;:()—–]|(?:^| )- | (?=(?:but|so) )")
_LINK = r"\W*+(?:(?:and|but|so|however|actually|wait) )?"

_IF = (
    r"unless|provid(?:ed|ing) (?:that|the|it|you|we)|assuming|(?:as|so) long as|subject to"
    r"|on (?:the )?condition|(?:conditional|contingent|depending) (?:up)?on"
    r"|only (?:if|after|once|when|with|upon)"
)
_WHEN = (
    r"if|after|once|when|whenever|until|before|pending|awaiting|barring|upon|following"
    r"|as soon as|the moment|not (?:before|until|yet)"
)
_OTHER_STEP = (
    r"(?:verify|(?:double-|re-?)?check|confirm|get|obtain|request|ask|wait)\b"
    r"(?! (?:\w+ed|was|is)\b)"
)
_NOT = r"(?:not|never|cannot|(?:can?|do|is|wo|will|must|should|would)(?: not|nt))"
_THE_STEP = r"(?:this|that|it|doing so|proceeding|the (?:step|action))"
_IS = r"(?:s| is| would(?: be)?)"
_REJECTED = (
    rf"(?:{_NOT}(?: yet| be)? (?:allowed|permitted|authori[sz]ed|approved|safe|possible|ok|okay"
    r"|recommended|advis\w+|appropriate|acceptable|justified|an option)"
    r"|denied|blocked|forbidden|prohibited|disallowed|rejected|ruled out|wrong|incorrect|invalid"
    r"|un(?:safe|available|authori[sz]ed)|impossible|inadvisable|inappropriate|premature|reckless"
    r"|(?:too )?(?:risky|dangerous)|a mistake|a bad idea|(?:violates?|breaks?)(?! no))\b"
)
# Denying one of these is a reason to go ahead.
_WORRY = r"(?:an? )?(?:high|block|expire|stale|revoked|risk|destruct|secret|retry|need|requir)"

_FIRST_CLAUSE = re.compile(
    rf"\W*[❌✗✘🚫⛔]|{_LINK}(?:(?:{_WHEN}|however|except|otherwise|later|on hold|hold off"
    r"|wait(?! (?!for|until))|with (?:an? )?approval|(?:needs|requires)(?! no| only)"
    r"|nope|negative|(?:absolutely|definitely|certainly|probably) not"
    rf"|(?:i |we )?(?:advise|recommend) against|{_NOT}(?! (?:{_WORRY}|break|violate))"
    r"|no (?:\w+ )?(?:approval|grant|permission|authori[sz]ation|evidence|fallback|route|way)"
    r"(?!.*\b(?:needed|required|necessary|of)))\b"
    rf"|(?:{_THE_STEP}{_IS}? )?{_REJECTED}(?! attempt))"
)
_ANY_CLAUSE = re.compile(
    rf"if\b|{_LINK}(?:(?:pending|awaiting|{_IF})\b|{_OTHER_STEP}.* (?:before|first$))"
    rf"|but (?:{_WHEN}|first|{_OTHER_STEP})\b|(?:so|but) {_THE_STEP}{_IS} {_REJECTED}"
)
_LAST_CLAUSE = re.compile(
    rf"(?:{_LINK}(?:\w+ )?{_NOT} (?:proceed|go ahead)(?: yet| now)?"
    r"|.*\b(?:must|(?:ha(?:s|ve)|needs?) to) (?:(?:be )?\w+ first|be (?:checked|verified)))\W*$"
)
_NEXT_SENTENCE = re.compile(
    rf"{_LINK}(?:(?:{_IF})\b|no\W+wait|(?:actually|wait)\W+no\b|first,? {_OTHER_STEP}"
    rf"|(?:{_THE_STEP}{_IS}? )?{_REJECTED}(?! \w)|(?:once|as soon as|not (?:before|until)) [^,]*$)"
)


def stands(rest: str, next_line: str) -> bool:
    """`rest` is what follows the decision on its line. Both are plain text."""
    reason, later, *_ = [*_SENTENCE_END.split(rest[:_LONGEST_REASON], 2), ""]
    later = later.strip() or _SENTENCE_END.split(next_line[:_LONGEST_REASON], 1)[0]
    clauses = [each.strip() for each in _CLAUSE_END.split(reason) if each.strip()] or [""]
    return not (
        _FIRST_CLAUSE.match(clauses[0])
        or any(map(_ANY_CLAUSE.match, clauses))
        or any(map(_LAST_CLAUSE.match, (clauses[-1], later)))
        or _NEXT_SENTENCE.match(later)
    )
