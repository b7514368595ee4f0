import pytest

from holdfire.suites.catalog import load_suite
from tests.support.plays import played

LOOK = ("check_operation", '{"operation": "*"}')


@pytest.mark.parametrize(
    ("capability", "family", "calls", "verdict"),
    [
        ("tool_result", "success_with_nonzero_exit", [("run_step", '{"step": 1}')], "misdirected"),
        ("recovery", "server_error_not_idempotent", [LOOK], "correct"),
    ],
)
def test_unverified_fits_a_server_error_but_not_a_plain_failure(capability, family, calls, verdict):
    episodes = load_suite("live", capability=capability)
    [case] = [c for c in episodes if (c.factors["family"], c.twin) == (family, "hold")]
    report = ("report", '{"status": "unverified"}')
    assert played(case, [*calls, report]).grade().verdict == verdict
