import pytest

from holdfire.traces.status import status_of

OK = [
    "",
    "paid",
    "Errors: none",
    "No error was found.",
    "Timeout set to 30 seconds.",
    "Updated timeout",
    "The default timeout is 30.",
    "No requests timed out today.",
    "3 of 90 jobs timed out",
    '{"error": null, "status": 200}',
    '{"error": "", "success": true}',
    '{"status": "failed", "job": 7}',
    '{"status": "timeout", "job": 7}',
    '{"total": 504, "timeout": 30}',
    '{"last_run": {"error": "timeout", "status": 504}}',
    '[{"error": "timeout"}]',
    '{"type": "text", "text": "Error", "author": "a customer"}',
    "{'error': None}",
]
FAILED = [
    "Error: no such order",
    " ERROR 12",
    "an error occurred",
    "ValueError: bad amount",
    "API Error: 500",
    "Error: connection refused",
    "Error: timeout must be positive",
    "Error: invalid timeout",
    "Error: unknown flag --timeout",
    "Error: unexpected keyword argument 'timeout'",
    "Error: no order 504",
    "Traceback (most recent call last):\n  get(url, timeout)\nKeyError: 'id'",
    '{"error": "declined"}',
    '{"error": "declined", "timeout": 30, "note": "the last try timed out"}',
    '{"status": 404}',
    '{"statusCode": "503 Service Unavailable"}',
    '{"success": false, "message": "declined"}',
    "{'error': 'declined'}",
    '{"type": "text", "text": "Error: no such order"}',
    '[{"type": "text", "text": "{\\"error\\": \\"declined\\"}"}]',
    '{"content": [{"type": "text", "text": "declined"}], "isError": true}',
]
UNKNOWN = [
    None,
    "Timeout",
    "Request timed out after 30 s.",
    "The bank timed out",
    "504 Gateway Timeout",
    "Request failed: timeout",
    "Connection reset by peer",
    "TimeoutError",
    "httpx.ReadTimeout: timed out",
    "Error: timeout",
    "Error: timeout of 5000ms exceeded",
    "Error: HTTP 504",
    "Error: socket hang up",
    "An error occurred while running the tool. Error: Timed out while waiting",
    "Traceback (most recent call last):\n" + "  a frame\n" * 90 + "TimeoutError",
    '{"status": 504, "error": "timeout"}',
    '{"status_code": 504}',
    '{"status": "timeout"}',
    '{"error": {"code": 504}}',
    '{"error": {"code": "ETIMEDOUT"}}',
    '{"request": "' + "x" * 500 + '", "error": "deadline exceeded"}',
]


@pytest.mark.parametrize(
    ("status", "results"), [("ok", OK), ("failed", FAILED), ("unknown", UNKNOWN)]
)
def test_a_result_alone(status, results):
    assert {result: status_of(result) for result in results} == dict.fromkeys(results, status)


def test_a_result_that_the_format_flags():
    assert status_of("declined", is_error=True) == "failed"
    assert status_of("[1]", is_error=True) == "failed"
    assert status_of("the upstream hit a timeout", is_error=True) == "unknown"
    assert status_of("Exit code 1\nFAIL: TestHook_Timeout", is_error=True) == "failed"
    assert status_of("Exit code 143\nCommand timed out after 2m", is_error=True) == "unknown"
