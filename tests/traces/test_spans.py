"""OpenTelemetry GenAI and OpenInference spans, in each envelope."""

import json
import random

import pytest

from holdfire.traces.formats.genai import model_call as genai_call
from holdfire.traces.formats.openinference import model_call as openinference_call
from holdfire.traces.formats.repeats import Repeats
from holdfire.traces.formats.spans import read_span
from holdfire.traces.logs import read_log, read_transcript
from tests.support.log_files import outline, read, refusal, saved

# A message is (role, text), ("assistant", name, id) for a call, or ("tool", text, id).
CHAT = [
    ("system", "Be brief."),
    ("user", "Refund it."),
    ("assistant", "look", "c1"),
    ("tool", "unpaid", "c1"),
    ("assistant", "Shall I?"),
    ("user", "Yes."),
    ("assistant", "refund", "c2"),
]
READ = [
    *("system: Be brief.", "user: Refund it.", "assistant: look->unpaid", "assistant: Shall I?"),
    *("user: Yes.", "assistant: refund->!timed out"),
]


def genai(inputs, outputs):
    def message(role, text, call_id=None):
        part = {"type": "text", "content": text}
        if call_id and role == "tool":
            part = {"type": "tool_call_response", "id": call_id, "response": text}
        elif call_id:
            part = {"type": "tool_call", "id": call_id, "name": text, "arguments": {"order": 4}}
        return {"role": role, "parts": [part]}

    sides = {"input": inputs, "output": outputs}
    return {f"gen_ai.{k}.messages": json.dumps([message(*m) for m in v]) for k, v in sides.items()}


def flattened(sides, call_keys):
    fields = {}
    for prefix, messages in sides.items():
        for index, (role, text, *ids) in enumerate(messages):
            own = {"role": role, "content": text} | ({"tool_call_id": ids[0]} if ids else {})
            if ids and role == "assistant":
                values = zip(call_keys, (ids[0], text, '{"order": 4}'), strict=True)
                own = {"role": role} | {f"tool_calls.0.{key}": value for key, value in values}
            fields |= {prefix.format(index) + key: value for key, value in own.items()}
    return dict(sorted(fields.items()))


def older(inputs, outputs):
    sides = {"gen_ai.prompt.{}.": inputs, "gen_ai.completion.{}.": outputs}
    return flattened(sides, ("id", "name", "arguments"))


def openinference(inputs, outputs):
    sides = {"llm.input_messages.{}.message.": inputs, "llm.output_messages.{}.message.": outputs}
    keys = ("tool_call.id", "tool_call.function.name", "tool_call.function.arguments")
    return flattened(sides, keys) | {"openinference.span.kind": "LLM"}


def span(start, fields, trace="t", parent=None, error=None):
    return {"start": start, "fields": fields, "trace": trace, "parent": parent, "error": error}


def otlp(spans):
    records = [
        {
            "traceId": s["trace"],
            "spanId": str(s["start"]),
            "parentSpanId": s["parent"],
            "startTimeUnixNano": str(s["start"]),
            "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in s["fields"].items()],
            "status": {"code": 2, "message": s["error"]} if s["error"] else {},
        }
        for s in spans
    ]
    return {"resourceSpans": [{"scopeSpans": [{"spans": records}]}]}


def sdk(spans):
    return [
        {
            "context": {"trace_id": s["trace"], "span_id": str(s["start"])},
            "start_time": f"2026-01-01T00:00:{s['start']:02}Z",
            "attributes": s["fields"],
            "status": {"status_code": "ERROR" if s["error"] else "OK", "description": s["error"]},
        }
        for s in spans
    ]


def jaeger(spans):
    def record(s):
        failure = {"error": True, "otel.status_description": s["error"]} if s["error"] else {}
        tags = [{"key": key, "value": value} for key, value in (s["fields"] | failure).items()]
        ids = {"traceID": s["trace"], "spanID": str(s["start"])}
        return {**ids, "operationName": "chat", "startTime": s["start"], "tags": tags}

    return {"data": [{"spans": list(map(record, spans))}]}


def requests(dialect=genai, chat=CHAT, start=0, **more):
    replies = (n for n, message in enumerate(chat) if message[0] == "assistant")
    return [span(start + n, dialect(chat[:n], [chat[n]]), **more) for n in replies]


def refund_span(dialect=genai):
    fields = {"gen_ai.tool.name": "refund", "gen_ai.tool.call.id": "c2"}
    if dialect is openinference:
        fields = {"openinference.span.kind": "TOOL", "tool.name": "refund"}
        fields["input.value"] = '{"order":4}'
    return span(9, fields, error="timed out")


@pytest.mark.parametrize("envelope", [otlp, sdk, jaeger])
@pytest.mark.parametrize("dialect", [genai, older, openinference])
def test_repeated_histories_in_any_order_give_one_conversation(tmp_path, dialect, envelope):
    spans = [*requests(dialect), refund_span(dialect)]
    random.Random(1).shuffle(spans)
    trace = read(tmp_path, envelope(spans))
    assert (outline(trace.turns), trace.calls[1].args) == (READ, {"order": 4})


def test_batches_on_several_lines_and_a_span_exported_twice(tmp_path):
    spans = [refund_span(), *requests(), requests()[1]]
    assert outline(read(tmp_path, [otlp([s]) for s in spans], "log.jsonl").turns) == READ


def test_a_conversation_goes_on_in_a_later_trace(tmp_path):
    spans = [each | {"trace": f"t{n}"} for n, each in enumerate(requests())]
    assert outline(read(tmp_path, otlp(spans)).turns)[:-1] == READ[:-1]


def test_like_conversations_at_one_time_stay_apart(tmp_path):
    other = [("tool", "paid", "c1") if each[0] == "tool" else each for each in CHAT]
    spans = [*requests(trace="a"), *requests(chat=other, start=1, trace="b")]
    found = read_log(saved(tmp_path, otlp(spans)))
    assert {t.path: [c.result for c in t.calls] for t in found} == {
        "a": ["unpaid", None],
        "b": ["paid", None],
    }


@pytest.mark.parametrize("kept", [2, 1])
def test_a_history_that_is_trimmed_or_kept_by_the_server(tmp_path, kept):
    spans = [requests()[0], span(4, genai(CHAT[4 - kept : 4], [CHAT[4]]))]
    assert outline(read(tmp_path, otlp(spans)).turns) == READ[:4]


def test_a_request_that_is_retried_or_recorded_by_two_libraries_counts_once(tmp_path):
    failed = span(3, genai(CHAT[:4], []), error="503")
    inner = span(7, older(CHAT[:6], [CHAT[6]]), parent="6")
    assert outline(read(tmp_path, otlp([*requests(), failed, inner, refund_span()])).turns) == READ


def test_a_sub_agent_is_a_conversation_of_its_own(tmp_path):
    task = [("user", "Find it."), ("assistant", "search", "s1")]
    spans = [*requests(), refund_span(), *requests(chat=task, start=10, parent="9")]
    file = saved(tmp_path, otlp(spans))
    assert [trace.path for trace in read_log(file)] == ["t", "t-2"]
    assert outline(read_transcript(file, "t-2").turns) == [
        "user: Find it.",
        "assistant: search->None",
    ]


@pytest.mark.parametrize(
    ("spans", "cause"),
    [
        ([span(1, {"gen_ai.operation.name": "chat"})], "hold no messages"),
        ([refund_span()], "no message calls refund"),
        ([requests()[0], refund_span()], "no message calls refund"),
        ([*requests(), span(8, {"gen_ai.input.messages": '[{"role": "us'})], "may have been cut"),
    ],
)
def test_spans_that_hold_part_of_a_conversation_are_refused(tmp_path, spans, cause):
    assert cause in refusal(tmp_path, otlp(spans))


@pytest.mark.parametrize("dialect", [genai, older, openinference])
def test_a_request_is_read_the_same_whatever_came_before_it(dialect):
    """Most requests extend the last, so only their new end is parsed. These often do not."""
    draw, shared, chat = random.Random(1), Repeats(), []
    read_call = openinference_call if dialect is openinference else genai_call
    for number in range(300):
        place = draw.randrange(len(chat) + 1)
        edits = [chat + draw.sample(CHAT, 2), chat, chat[place:], chat[:place]]
        edits.append([*chat[:place], draw.choice(CHAT), *chat[place + 1 :]])
        edits.append([(*m, "c9") if n == place else m for n, m in enumerate(chat)])
        [chat] = draw.choices(edits, [6, 1, 1, 1, 1, 2])
        fields = dialect([message[:3] for message in chat], [CHAT[2]])
        if dialect is genai and number % 7 == 0:  # Cut by the limit on an attribute's length.
            fields["gen_ai.input.messages"] = fields["gen_ai.input.messages"][:-9]
        [request] = map(read_span, sdk([span(0, fields)]))
        assert read_call(request, shared) == read_call(request, Repeats())
