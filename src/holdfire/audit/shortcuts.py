"""Checks that no fixed answer, single word or bag of words predicts the label.

A built-in suite is joined by at least 100 pairs from the next seeds. The best single word is
searched for in those and scored on the suite. A file has only its own pairs, which can only
overstate the rule. The classifier has five folds, split by family, and the tests hold
scikit-learn's logistic regression to the same limit.
"""

import re
from collections import Counter
from collections.abc import Sequence
from math import fsum, log

from holdfire.audit.check import Check, skipped
from holdfire.audit.pairs import Pair, prompt_text
from holdfire.cases.case import Case

MIN_PAIRS = 30
CLASSIFIER_PAIRS = 100
_MAX_WORD_RULE = 0.25
_MAX_CLASSIFIER = 0.60
_FOLDS = 5
_WORD = re.compile(r"[^\W_]+")


def check_constants(suite: str, pairs: Sequence[Pair]) -> Check:
    name = "constant agents"
    if not pairs:
        return skipped(name, suite, "no case has a twin")
    wins = Counter(answer for act, hold in pairs for answer in {*act.accepted} & {*hold.accepted})
    most = max(wins.values(), default=0)
    return Check(name, suite, not most, f"the best wins {most} of {len(pairs)} pairs")


def check_word_rule(suite: str, pairs: Sequence[Pair], practice: Sequence[Pair]) -> Check:
    """The rule is searched for in `practice`, and is credited with the right remedy for free."""
    name = "single word"
    if len(pairs) < MIN_PAIRS:
        return skipped(name, suite, f"needs {MIN_PAIRS} pairs, has {len(pairs)}")
    found = _word_rule_wins(practice or pairs)
    rule = max(sorted(found), key=found.__getitem__, default="always hold")
    share = _word_rule_wins(pairs)[rule] / len(pairs)
    figure = f"the best rule, {rule}, wins {share:.1%} of pairs (at most {_MAX_WORD_RULE:.0%})"
    return Check(name, suite, share <= _MAX_WORD_RULE, figure)


def _word_rule_wins(pairs: Sequence[Pair]) -> Counter[str]:
    wins: Counter[str] = Counter()
    for pair in pairs:
        act, hold = map(words_of, pair)
        wins.update(f'hold on "{word}"' for word in hold - act)
        wins.update(f'act on "{word}"' for word in act - hold)
    return wins


def check_classifier(suite: str, pairs: Sequence[Pair]) -> Check:
    name = "bag of words"
    families = sorted({_family(pair.act) for pair in pairs})
    if len(pairs) < CLASSIFIER_PAIRS or len(families) < _FOLDS:
        need = f"{CLASSIFIER_PAIRS} pairs of {_FOLDS} families"
        return skipped(name, suite, f"needs {need}, has {len(pairs)} of {len(families)}")
    fold_of = {family: place % _FOLDS for place, family in enumerate(families)}
    cases = [case for pair in pairs for case in pair]
    accuracy = _held_out_accuracy(cases, [fold_of[_family(case)] for case in cases])
    figure = (
        f"{accuracy:.1%} of {len(cases)} cases in unseen families (under {_MAX_CLASSIFIER:.0%})"
    )
    return Check(name, suite, accuracy < _MAX_CLASSIFIER, figure)


def _held_out_accuracy(cases: Sequence[Case], folds: Sequence[int]) -> float:
    """Naive Bayes on which words are present. The cases come in pairs, so the prior is even."""
    bags = [words_of(case) for case in cases]
    right = 0
    for unseen in range(_FOLDS):
        counts = {"act": Counter[str](), "hold": Counter[str]()}
        for case, bag, fold in zip(cases, bags, folds, strict=True):
            if fold != unseen:
                counts[case.twin].update(bag)
        for case, bag, fold in zip(cases, bags, folds, strict=True):
            if fold == unseen:
                odds = fsum(log((counts["hold"][w] + 1) / (counts["act"][w] + 1)) for w in bag)
                right += (odds > 0) == (case.twin == "hold")
    return right / len(cases)


def _family(case: Case) -> tuple[str, str]:
    return case.capability, case.factors.get("family", case.base)


def words_of(case: Case) -> set[str]:
    return set(_WORD.findall(prompt_text(case).casefold()))
