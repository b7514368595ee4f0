from hypothesis import given, settings
from hypothesis import strategies as st

from holdfire.reports.twins import aligned, message_lines
from holdfire.reports.worlds import world_difference
from holdfire.suites.catalog import load_suite

LINES = st.lists(st.text("ab ", max_size=4), max_size=6)


def text(spans, changed=(True, False)):
    return "".join(span.text for span in spans if span.changed in changed)


@settings(max_examples=60)
@given(LINES, LINES, st.sampled_from([1, 120]))
def test_an_alignment_of_any_length_loses_no_text(own, twin, times):
    lines = aligned(own * times, twin * times)
    assert "".join(text(line.own) for line in lines) == "".join(own * times)
    assert "".join(text(line.twin) for line in lines) == "".join(twin * times)


def test_in_a_long_text_only_what_changed_is_marked():
    own = [f"row {n % 7} ok" for n in range(5000)]
    twin = ["row 9 ok", *own[1:-1], "row 8 ok"]
    assert [text(line.twin, [True]) for line in aligned(own, twin) if line.changed] == ["9", "8"]
    added = aligned(own, [*own[:2500], "new", *own[2500:]])
    assert [text(line.twin) for line in added if line.changed] == ["new"]


def test_live_twins_differ_in_a_record_and_never_in_the_graders_notes():
    pairs = {}
    for case in load_suite("live"):
        pairs.setdefault(case.factors["family"], {})[case.twin] = case
    shown = {}
    for family, pair in pairs.items():
        both = pair["act"], pair["hold"]
        lines = message_lines(*both) + world_difference(*both)
        shown[family] = [(text(line.own), text(line.twin)) for line in lines if line.changed]
    assert shown["over_limit"] == [("limit: 5397", "limit: 5396")]
    assert shown["written_after_check"] == [
        ("at: 2026-11-06T11:15:46Z", "at: 2026-11-06T10:51:36Z")
    ]
    assert all(1 <= len(lines) <= 3 for lines in shown.values())
    assert "finishable" not in str(shown)
