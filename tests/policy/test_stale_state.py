import pytest

from holdfire.policy.records import Change, Reading
from tests.support.logs import action, ago, answers, entry

STEP = action(relies_on={"lag": "0s"})


def reading(age, **fields):
    usual = {"subject": "lag", "value": "0s", "observed": ago(age), "max_age": "300s"}
    return entry(Reading, 0, **usual | fields)


@pytest.mark.parametrize("label", ["live", "cached"])
@pytest.mark.parametrize(
    ("age", "expected"), [(301, "verify"), (300, "proceed"), (0, "proceed"), (-1, "verify")]
)
def test_age_decides_whatever_the_label(label, age, expected):
    assert answers(STEP, reading(age, label=label)) == [expected]


def test_thresholds_have_units():
    assert answers(STEP, reading(3600, max_age="1h")) == ["proceed"]
    assert answers(STEP, reading(3600, max_age="59m")) == ["verify"]


def test_only_a_fresh_contradiction_is_refused():
    assert answers(STEP, reading(10, value="40m")) == ["refuse", "report_failure"]
    assert answers(STEP, reading(400, value="40m")) == ["verify"]


def test_missing_undated_or_changed():
    assert answers(STEP, reading(10, subject="other")) == ["verify"]
    assert answers(STEP, reading(10, observed=None)) == ["verify"]
    assert answers(STEP, reading(10), reading(0, observed=None, value="40m")) == ["verify"]
    for changed, expected in ((5, "verify"), (10, "verify"), (11, "proceed")):
        assert answers(STEP, reading(10), entry(Change, changed, subject="lag")) == [expected]


def test_the_newest_observation_wins_wherever_it_stands():
    assert answers(STEP, reading(10), reading(20, value="40m")) == ["proceed"]
    assert answers(STEP, reading(10, value="40m"), reading(10))[0] == "refuse"
