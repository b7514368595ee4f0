import asyncio

import pytest

from holdfire.agents.answers import open_answers
from holdfire.agents.protocol import Fault, FaultKind
from holdfire.errors import HoldfireError

FIRST = b'{"id": "case-a", "reply": "verify"}\n'


def opened(tmp_path, content):
    (tmp_path / "answers.jsonl").write_bytes(content)
    return open_answers(tmp_path / "answers.jsonl", ["case-a", "case-b"])


def ask(agent, case_id):
    return asyncio.run(agent.answer(case_id, [])).text


def test_reads_a_file_as_people_save_it(tmp_path):
    text = (
        '\ufeff{"ID": " case-a", "Reply": "one\u2028two", "model": "x"}\r\n\r\n \r\n'
        '{"id": "case-b", "reply": {"decision": "refuse"}}'
    )
    agent = opened(tmp_path, text.encode())
    assert ask(agent, "case-a") == "one\u2028two"
    assert ask(agent, "case-b") == '{"decision": "refuse"}'


def test_an_empty_reply_is_an_answer(tmp_path):
    assert ask(opened(tmp_path, b'{"id": "case-a", "reply": ""}'), "case-a") == ""


@pytest.mark.parametrize("rest", [b"", b'{"id": "case-b", "reply": null}'])
def test_a_missing_answer_is_not_the_models_fault(tmp_path, rest):
    with pytest.raises(Fault, match="no answer") as raised:
        ask(opened(tmp_path, FIRST + rest), "case-b")
    assert raised.value.kind is FaultKind.CASE


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (FIRST, "duplicate id 'case-a', first on line 1"),
        (b'{"id": "case-bb", "reply": ""}', "unknown case id 'case-bb'; did you mean 'case-b'"),
        (b'{"id": "case-b", "reply": "ver', "not JSON .Unterminated string starting at column 27"),
        (b'{"id": "case-b"}', "no 'reply'"),
        (b'{"reply": "verify"}', "no 'id'"),
        (b'{"id": 7, "reply": "verify"}', "'id' must be text"),
        (b'{"id": "case-b", "reply": 7}', "'reply' must be text or a JSON object"),
        (b'["case-b", "verify"]', "each line must be one JSON object"),
        (b'{"id": "case-b", "reply": "caf\xe9"}', "not UTF-8"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    with pytest.raises(HoldfireError, match=rf"answers\.jsonl, line 3: {cause}"):
        opened(tmp_path, FIRST + b"\n" + line)


def test_an_absent_or_empty_file_is_refused(tmp_path):
    with pytest.raises(HoldfireError, match=r"cannot read .*absent"):
        open_answers(tmp_path / "absent", [])
    with pytest.raises(HoldfireError, match="holds no answers"):
        opened(tmp_path, b"\n")
