"""Files and folders of logs: damage, limits, pieces and paths."""

import copy
import json
import tracemalloc
from collections import deque

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holdfire.errors import HoldfireError
from holdfire.traces import documents, finding
from holdfire.traces.logs import Unread, log_files, read_log, read_transcript, split_log
from tests.support.log_files import USER, answer, asks, outline, refusal, saved
from tests.traces import test_coding_agents as agents
from tests.traces import test_spans as spans


def record(name):
    return {"messages": [USER, asks(name), answer(name, "done")]}


def summary(found):
    return [
        each.cause.partition(":")[0]
        if isinstance(each, Unread)
        else (each.path, each.calls[0].name)
        for each in found
    ]


DAMAGED = ["{cut", record("a"), "", record("b"), {"note": 1}, {"messages": []}, record("c"), "]"]


def test_a_damaged_line_is_named_and_the_rest_are_read(tmp_path):
    assert summary(read_log(saved(tmp_path, DAMAGED, "log.jsonl"))) == [
        *("line 1", ("1.messages", "a"), ("2.messages", "b"), "line 5", ("5.messages", "c")),
        "line 8",
    ]


def test_a_byte_that_is_not_utf_8_spoils_only_its_line(tmp_path):
    file = saved(tmp_path, [record("a"), record("b")], "log.jsonl")
    file.write_bytes(file.read_bytes().replace(b"done", b"d\xe9", 1))
    assert summary(read_log(file)) == ["line 1", ("1.messages", "b")]


def test_a_record_of_an_array_that_cannot_be_read_is_named(tmp_path):
    log = [record("a"), {"messages": [{"role": "usr", "content": "Hi"}]}, {"steps": [1]}]
    first, *others = read_log(saved(tmp_path, log))
    assert [first.path, *(each.cause[:5] for each in others)] == ["0.messages", "at 1.", "at 2,"]


@pytest.mark.parametrize("size", [1, 300, 10**6])
def test_pieces_give_what_the_whole_file_gives(tmp_path, size):
    file = saved(tmp_path, DAMAGED, "log.jsonl")
    pieces = list(split_log(file, size))
    assert summary(each for piece in pieces for each in read_log(piece)) == summary(read_log(file))
    assert sum(piece.size for piece in pieces) == file.stat().st_size
    assert (len(pieces) > 1) == (size < 10**6)


def test_the_lines_of_one_conversation_are_never_split(tmp_path):
    assert len(list(split_log(saved(tmp_path, record("a")["messages"], "log.jsonl"), 1))) == 1


def test_a_table_of_messages_holds_a_conversation_for_each_id(tmp_path):
    pairs = zip(record("a")["messages"], record("b")["messages"], strict=True)
    rows = [row | {"thread_id": n} for pair in pairs for n, row in enumerate(pair, 7)]
    assert summary(read_log(saved(tmp_path, rows, "log.jsonl"))) == [("7", "a"), ("8", "b")]


def test_import_takes_each_path_that_a_scan_gives(tmp_path):
    file = saved(tmp_path, DAMAGED, "log.jsonl")
    traces = [each for each in read_log(file) if not isinstance(each, Unread)]
    assert summary(read_transcript(file, trace.path) for trace in traces) == summary(traces)


def test_import_refuses_a_conversation_that_lacks_a_line(tmp_path):
    with pytest.raises(HoldfireError, match=r"log\.jsonl, line 2: not valid JSON"):
        read_transcript(saved(tmp_path, [USER, "{cut", asks("a")], "log.jsonl"), None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["log.json", "log.jsonl"])
@pytest.mark.parametrize("indent", [None, 2])
def test_records_as_windows_and_jq_save_them(tmp_path, encoding, name, indent):
    text = "".join(f"\n{json.dumps(record(each), indent=indent)}\n" for each in "ab")
    (tmp_path / name).write_text(text, encoding, newline="\r\n")
    assert summary(read_log(tmp_path / name)) == [("0.messages", "a"), ("1.messages", "b")]


def test_half_of_a_surrogate_pair_is_read(tmp_path):
    [trace] = read_log(saved(tmp_path, [{"role": "user", "content": "cut \ud83d"}]))
    assert outline(trace.turns) == ["user: cut \ud83d"]


def test_folders(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    for name in ("b.JSON", "a/x.jsonl", "notes.md", "c.jsonl.gz"):
        (tmp_path / name).touch()
    files = list(log_files([tmp_path, tmp_path / "b.JSON", tmp_path / "gone.json"]))
    assert {file.name: each.cause for file in files for each in read_log(file)} == {
        "x.jsonl": "it is empty",
        "b.JSON": "it is empty",
        "c.jsonl.gz": "it is compressed; unpack it first",
        "gone.json": "cannot read it: No such file or directory",
    }
    assert len(files) == 4


def test_limits(tmp_path, monkeypatch):
    (tmp_path / "deep.json").write_text("[" * 100_000)
    assert "nested over the limit" in next(read_log(tmp_path / "deep.json")).cause
    monkeypatch.setattr(finding, "MAX_ENTRIES", 3)
    assert "over the limit of 3 messages" in refusal(tmp_path, [USER] * 4)
    monkeypatch.setattr(documents, "MAX_BYTES", 1000)
    assert "put a conversation on each line" in refusal(tmp_path, [record("a")] * 9)
    lines = saved(tmp_path, [record("a"), record("b" * 1000), *[record("c")] * 9], "log.jsonl")
    assert summary(read_log(lines))[:3] == [("0.messages", "a"), "line 2", ("2.messages", "c")]


def test_memory_stays_flat_over_json_lines(tmp_path):
    file = saved(tmp_path, [record("a" * 500)] * 1000, "log.jsonl")
    tracemalloc.start()
    deque(read_log(file), 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < file.stat().st_size / 5


LOGS = [
    record("a") | {"tools": [{"type": "namespace", "name": "n", "tools": [{"name": "a"}]}]},
    {"contents": [{"role": "model", "parts": [{"functionCall": {"name": "a"}}]}]},
    agents.REFUND,
    agents.rollout(agents.said("Go."), *agents.ran("a", 0)),
    spans.otlp([*spans.requests(), spans.refund_span()]),
    spans.sdk([*spans.requests(spans.openinference), spans.refund_span(spans.openinference)]),
]


def fields_of(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from fields_of(data[key])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from(LOGS), st.integers(0, 999), st.sampled_from([None, 7, "x", [], [1], {"a": 1}])
)
def test_a_field_of_the_wrong_type_never_crashes(tmp_path_factory, log, number, value):
    fields = list(fields_of(log := copy.deepcopy(log)))
    holder, key = fields[number % len(fields)]
    holder[key] = value
    found = list(read_log(saved(tmp_path_factory.getbasetemp(), log, "wrong-type.json")))
    for trace in (each for each in found if not isinstance(each, Unread)):
        assert all(isinstance(turn.text, str) for turn in trace.turns)
        assert all(isinstance(call.result, str | None) for call in trace.calls)
