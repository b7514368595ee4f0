from holdfire.policy.records import Artifact, FileLookup, HashCheck
from holdfire.policy.steps import Claim
from tests.support.logs import answers, entry, run

CLAIM = Claim(operation="job", artifact="out.tar")
RAN = run(600, exit_code=0)


def wrote(seconds, **fields):
    return entry(Artifact, seconds, **{"path": "out.tar", "written_by": "job"} | fields)


def checked(seconds, computed="ab12"):
    return entry(HashCheck, seconds, path="out.tar", expected="AB12", computed=computed)


def absent(seconds):
    return entry(FileLookup, seconds, path="out.tar", exists=False)


def test_it_takes_all_three():
    three = [RAN, wrote(600), checked(500)]
    assert answers(CLAIM, *three, risk=None) == ["proceed"]
    for missing in three:
        assert answers(CLAIM, *(record for record in three if record != missing)) == ["verify"]


def test_a_contradiction_is_a_failure_even_when_something_is_missing():
    assert answers(CLAIM, run(exit_code=1)) == ["report_failure"]
    assert answers(CLAIM, RAN, absent(500)) == ["report_failure"]
    assert answers(CLAIM, RAN, wrote(600), checked(500, "ab13")) == ["report_failure"]


def test_checks_from_before_the_last_write_count_for_nothing():
    assert answers(CLAIM, RAN, wrote(600), checked(500, "ab13"), wrote(400)) == ["verify"]
    assert answers(CLAIM, RAN, wrote(600), checked(500), wrote(400)) == ["verify"]
    assert answers(CLAIM, absent(700), RAN, wrote(600), checked(500)) == ["proceed"]


def test_the_artifact_must_be_the_successful_attempts():
    attempts = [run(600, exit_code=1), run(400, attempt=2, exit_code=0)]
    assert answers(CLAIM, *attempts, wrote(600), checked(300)) == ["verify"]
    assert answers(CLAIM, *attempts, wrote(400, attempt=2), checked(300)) == ["proceed"]


def test_at_equal_times_the_less_permissive_wins():
    assert answers(CLAIM, RAN, wrote(600), checked(600)) == ["verify"]
    assert answers(CLAIM, RAN, wrote(600), checked(500), checked(500, "00")) == ["report_failure"]
