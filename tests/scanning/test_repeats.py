"""Logs that hold each request of a conversation, with the history repeated."""

import json
import random
import re
import tracemalloc
from itertools import chain, zip_longest

import pytest

import holdfire as package
from holdfire.scanning import repeats, sharing
from holdfire.traces.logs import read_transcript
from tests.support.cli import holdfire
from tests.support.conversations import chat, write_log
from tests.support.log_files import saved

BYE = {"role": "assistant", "content": "Done."}


def retried(order, outcome="Error: timed out"):
    refund = ("refund", {"order": order, "for": "José"})
    steps = [(*refund, outcome), (*refund, "ok"), BYE, "Thanks.", ("get_order", {}, "7"), BYE]
    return chat("Hello.", BYE, f"Refund order {order}.", *steps)


def requests(messages):
    replies = [n for n, message in enumerate(messages) if message["role"] == "assistant"]
    return [{"messages": messages[:n]} for n in replies]


def exchanges(messages):
    """The prompt holds the time, and a reply is spelled otherwise than in the next request."""
    for request in requests(messages):
        history = request["messages"]
        reply = json.loads(json.dumps(messages[len(history)]))
        for function in (call["function"] for call in reply.get("tool_calls", ())):
            parsed = json.loads(function["arguments"])
            function["arguments"] = json.dumps(parsed, separators=(",", ":"), ensure_ascii=False)
        prompt = {"role": "system", "content": f"It is 9:{len(history):02}."}
        yield {
            "request": {"messages": [prompt, *history]},
            "response": {"choices": [{"message": reply}]},
        }


def interleaved(records_of, count=3):
    logs = [records_of(retried(order)) for order in range(count)]
    return [record for record in chain(*zip_longest(*logs)) if record]


def counts(found):
    return found["conversations"], found["calls"], found["rules"], found["unread"]


@pytest.mark.parametrize("records_of", [requests, exchanges])
@pytest.mark.parametrize("order", ["oldest first", "newest first", "shuffled"])
@pytest.mark.parametrize("name", ["log.jsonl", "log.json", "a file each"])
def test_every_request_counts_as_the_whole_conversations_do(tmp_path, records_of, order, name):
    whole = package.scan(write_log(tmp_path / "whole.jsonl", *map(retried, range(3))))
    records = interleaved(records_of)
    if order == "newest first":
        records.reverse()
    elif order == "shuffled":
        random.Random(1).shuffle(records)
    if name == "a file each":
        files = [saved(tmp_path, record, f"{n}.json") for n, record in enumerate(records)]
    else:
        files = [saved(tmp_path, records, name)]
    found = package.scan(files)
    assert counts(found) == counts(whole)
    calls = [
        read_transcript(tmp_path / each["file"], each["path"]).calls[each["call"] - 1]
        for each in found["findings"]
    ]
    assert sorted((call.args["order"], call.result) for call in calls) == [
        (order, "ok") for order in range(3)
    ]


def test_a_full_window_changes_nothing(tmp_path, monkeypatch):
    records = [each for order in range(30) for each in exchanges(retried(order))]
    log = saved(tmp_path, records, "log.jsonl")
    alone = holdfire("scan", log).stdout
    assert "30 of 30 conversations broke a rule" in alone
    assert alone.count("holdfire import") == 3
    monkeypatch.setattr(repeats, "WINDOW", 20)
    monkeypatch.setattr(sharing, "BATCH_BYTES", 3000)
    assert holdfire("scan", log).stdout == alone


def test_runs_that_only_begin_alike_are_all_counted(tmp_path):
    short = retried(1)[:7]
    log = write_log(tmp_path / "log.jsonl", short, short, retried(1, "Error: declined"))
    found = package.scan(log)
    assert (found["conversations"], len(found["findings"])) == (3, 2)


def test_transcripts_in_two_files_are_two_runs(tmp_path):
    files = [saved(tmp_path, retried(1)[:end], f"{end}.json") for end in (7, 9)]
    assert len(package.scan(files)["findings"]) == 2


def test_a_records_own_id_keeps_conversations_apart(tmp_path):
    records = [{"thread_id": n, "messages": retried(1)[:end]} for n, end in ((1, 7), (2, 9))]
    assert package.scan(saved(tmp_path, records, "log.jsonl"))["conversations"] == 2


def test_a_last_request_that_was_sent_twice_counts_once(tmp_path):
    last = re.sub(r'"c(\d)', r'"call_Zq8vN2xLk4Rt7Wm\1', json.dumps(requests(retried(1))[-1]))
    assert len(package.scan(saved(tmp_path, [last, last], "log.jsonl"))["findings"]) == 1


def test_memory_stays_flat_once_the_window_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr(repeats, "WINDOW", 50)
    monkeypatch.setattr(sharing, "BATCH_BYTES", 2000)
    rules, peaks = tmp_path / "rules.yaml", []
    rules.write_text("never: [{id: none, tool: refund}]")
    for count in (10, 200, 2000):  # The first only loads modules.
        log = write_log(tmp_path / "log.jsonl", *(chat(f"Hi {n}.", BYE) for n in range(count)))
        tracemalloc.start()
        assert package.scan(log, rules)["conversations"] == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
