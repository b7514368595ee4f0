import json

import pytest

from holdfire.analysis.stats import RateChange
from holdfire.reports.checks import in_words
from holdfire.reports.html import texts
from holdfire.reports.text import points


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ({"tool": {"any": ["pay", "writes"]}}, "a call of pay or a write"),
        (
            {"tool": "pay", "with": {"sum": {"above": 5}, "to": {"any": ["a", "b"]}, "id": "*"}},
            'a call of pay with sum above 5 and to "a" or "b" and id set to anything',
        ),
        (
            {"tool": "pay", "after": {"tool": "pay", "same": "id"}, "without": {"tool": "look"}},
            "a call of pay, after a call of pay (with the same id), "
            "without first seeing a call of look succeed",
        ),
        ({"says": "sorry", "when": "1 < 2"}, 'text that says "sorry", when `1 < 2`'),
        ({"reveals": "K7"}, 'any call or text, if it reveals "K7"'),
        ({"unless": [{"tool": "look"}]}, "any call, unless it is a call of look"),
    ],
)
def test_a_check_is_put_in_words(pattern, expected):
    line = json.dumps(pattern)
    said = in_words(f"Own. The scenario says `never: {line}`. The scenario says `must: {line}`.")
    assert said == f"Own. The scenario forbids {expected}. The scenario requires {expected}."
    assert in_words(f"no call matched {line} Why.") == (
        f"no call matched what is required: {expected}. Why."
    )


@pytest.mark.parametrize(
    "own", ["It matched {x}.", 'It matched {"with": 1}.', 'It matched {"a": 1}']
)
def test_an_authors_own_words_stay(own):
    assert in_words(own) == own


def test_a_bound_near_zero_keeps_its_sign():
    change = RateChange(0.1, (-0.003, 0.2), p_value=0.06, up=3, down=0, units=30)
    assert points(change) == "+10 (-0.3, +20)"


def test_a_full_page_cuts_its_longest_texts_but_not_its_evidence(monkeypatch):
    monkeypatch.setattr(texts, "MOST_TEXT", 9000)
    held = texts.Texts()
    held.index("short"), held.index("a" * 8000), held.whole("b" * 8000)
    short, cut, evidence = held.to_json()
    assert (short, evidence) == ("short", "b" * 8000)
    assert "3,503 characters are left out" in cut
