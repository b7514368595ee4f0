import pytest

from holdfire.analysis.summary import summarise
from holdfire.runs.losses import tries_of
from tests.support.running import ask, only_run
from tests.support.servers import Call, serve


@pytest.mark.parametrize(
    ("suite", "tool"),
    [
        (("live", "--per-capability", 2), "check_secrets"),
        (("ops", "--family", "late_credit"), "clock_now"),
    ],
)
@pytest.mark.parametrize("arguments", [{}, {"unknown": 1}])
def test_a_malformed_call_is_in_doubt_in_the_built_in_suites(tmp_path, suite, tool, arguments):
    with serve(lambda request: "No." if request.results else Call(tool, arguments)) as server:
        ask(server, tmp_path, suite=suite)
    run = only_run(tmp_path)
    tries = tries_of(summarise(run), run.attempts()).values()
    assert {"a call that reached no tool" in marks for [marks] in tries} == {bool(arguments)}
