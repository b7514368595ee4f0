import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holdfire.rules.values import exactly, matches


@pytest.mark.parametrize(
    ("wanted", "same", "others"),
    [
        ("prod", ["prod"], ["Prod", "production", " prod", ["prod"], None]),
        ("rm *", ["rm -rf /", "rm a\nb", "rm "], ["sudo rm a", "rm"]),
        ("a*a", ["aa", "aba"], ["a"]),
        ("2 \\* 3", ["2 * 3"], ["2 x 3"]),
        ("[a]?.", ["[a]?."], ["ab."]),
        ("*", ["", 0, False, []], [None]),
        (88, [88, 88.0, "88", "88.00"], [89, "x", [88], None, "1e" + "9" * 30]),
        ("12.50", [12.5, "12.50"], ["12.5", 12, None, [12.5]]),
        ("1", [1, 1.0], [True, "01"]),
        ("Zoe\u0308*", ["Zo\xeb B", "Zoe\u0308 B"], ["Zoe B"]),
        (1, [1], [True]),
        (0.1, [0.1, "0.10"], [0.11]),
        (True, [True], [1, False, None]),
        (None, [None], [0, ""]),
        ({"a": {"b": 1}}, [{"a": {"b": 1, "c": 2}, "d": 3}], [{"a": {}}, {"a": 1}, "a"]),
        (["x", "y*"], [["yes", "z", "x"]], [["x"], [], "x"]),
        ({"any": ["a", 2]}, ["a", "2"], ["b", ["a"]]),
        ({"above": 100}, [100.01, "101", 1e999, "$500", "1,500.00"], [100, "99 USD", None]),
    ],
)
def test_each_kind_of_value(wanted, same, others):
    assert [value for value in same + others if matches(wanted, value)] == same


@settings(max_examples=150)
@given(st.text("ab*", max_size=6), st.text("ab\n", max_size=7))
def test_stars_agree_with_a_regular_expression(wanted, text):
    assert matches(wanted, text) == bool(re.fullmatch(wanted.replace("*", ".*"), text, re.S))


def test_many_stars_need_no_backtracking():
    assert not matches("*a" * 200 + "*b*", "a" * 100_000)


_DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("a*\\", max_size=4),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["k", "any", "above"]), inner),
    max_leaves=6,
)


@settings(max_examples=50)
@given(_DATA)
def test_any_recorded_value_matches_its_own_pattern(value):
    assert matches(exactly(value), value)
