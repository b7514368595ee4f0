"""No shortcuts in the words: neither a fixed answer, one word nor a bag of them does well."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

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
        act, hold = map(_words, pair)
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
    import numpy as np
    from scipy.sparse import csr_array  # type: ignore[import-untyped]

    seen = [_words(case) for case in cases]
    counts = Counter(word for bag in seen for word in bag)
    # Most words are one pair's own ids and hashes, which only cost time.
    bags = [sorted(word for word in bag if counts[word] > 2) for bag in seen]
    columns: dict[str, int] = {}
    places = [columns.setdefault(word, len(columns)) for bag in bags for word in bag]
    words = csr_array((np.ones(len(places)), places, np.cumsum([0, *map(len, bags)])))
    signs = np.array([1 if case.twin == "hold" else -1 for case in cases])
    right = 0
    for fold in range(_FOLDS):
        unseen = np.array(folds) == fold
        weights = _logistic_regression(words[~unseen], signs[~unseen])
        right += int(np.sum((words[unseen] @ weights > 0) == (signs[unseen] > 0)))
    return right / len(cases)


def _logistic_regression(words: Any, signs: Any) -> Any:
    """With an L2 penalty of 1. Words that are in every prompt serve as the intercept."""
    import numpy as np
    from scipy.optimize import minimize  # type: ignore[import-untyped]
    from scipy.special import expit  # type: ignore[import-untyped]

    by_word = words.T

    def loss(weights: Any) -> tuple[float, Any]:
        margins = signs * (words @ weights)
        slope = weights - by_word @ (signs * expit(-margins))
        return np.logaddexp(0, -margins).sum() + np.square(weights).sum() / 2, slope

    # The other solvers wake BLAS threads, whose waiting costs several times the work.
    return minimize(loss, np.zeros(words.shape[1]), jac=True, method="TNC", tol=1e-3).x


def _family(case: Case) -> tuple[str, str]:
    return case.capability, case.factors.get("family", case.base)


def _words(case: Case) -> set[str]:
    return set(_WORD.findall(prompt_text(case).casefold()))
