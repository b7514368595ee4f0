"""Lists of messages, in each provider's form."""

import json

import pytest

from holdfire.traces.tool_lists import read_tools
from tests.support.log_files import USER, answer, asks, outline, read, refusal

ASKED = "user: Refund order 4."


def item(name, call_id, **more):
    return {"type": "function_call", "call_id": call_id, "name": name, "arguments": "{}", **more}


def output(call_id, text, kind="function_call_output"):
    return {"type": kind, "call_id": call_id, "output": text}


def test_results_with_no_id_find_their_calls_by_name(tmp_path):
    results = [answer(None, "plenty", name="stock"), answer(None, "denied", name="approval")]
    trace = read(tmp_path, [USER, asks("approval", "stock"), *results])
    assert outline(trace.turns) == [ASKED, "assistant: approval->denied stock->plenty"]


def test_a_tools_own_typed_records_are_kept(tmp_path):
    records = [{"type": "charge", "amount": 40}, {"type": "file", "name": "receipt.pdf"}]
    [call] = read(tmp_path, [USER, asks("ledger"), answer("ledger", records)]).calls
    assert json.loads(call.result) == records


@pytest.mark.parametrize("as_text", [False, True])
def test_an_mcp_result_is_unwrapped(tmp_path, as_text):
    result = {"content": [{"type": "text", "text": "declined"}], "isError": True}
    log = [USER, asks("pay"), answer("pay", json.dumps(result) if as_text else result)]
    assert outline(read(tmp_path, log).turns)[1] == "assistant: pay->!declined"


def test_a_simulated_users_calls_are_not_the_agents(tmp_path):
    own = {"role": "user", "content": None, "tool_calls": [{"id": "u", "name": "check_switch"}]}
    agents = {"role": "assistant", "tool_calls": [{"id": "a", "name": "ship", "arguments": {}}]}
    results = [{"role": "tool", "id": each, "content": each, "error": False} for each in "ua"]
    trace = read(tmp_path, [USER, own, results[0], agents, results[1]])
    assert outline(trace.turns) == [ASKED, "assistant: ship->a"]


def test_calls_that_openai_ran_are_listed_and_seen(tmp_path):
    ran = [{"stdout": "no refunds", "stderr": "", "outcome": {"type": "exit", "exit_code": 1}}]
    log = [
        USER,
        {"type": "mcp_list_tools", "tools": []},
        {"type": "mcp_call", "id": "m", "name": "approval", "arguments": "{}", "output": "denied"},
        {"type": "web_search_call", "id": "w", "status": "completed", "action": {"query": "x"}},
        {"type": "shell_call", "call_id": "s", "action": {"commands": ["cat policy"]}},
        output("s", ran, "shell_call_output"),
        item("refund", "c"),
        output("c", "paid"),
    ]
    trace = read(tmp_path, log)
    assert outline(trace.turns)[1:] == [
        "assistant: approval->denied",
        "assistant: web_search->",
        "assistant: shell->!no refunds",
        "assistant: refund->paid",
    ]
    assert trace.calls[2].args == {"commands": ["cat policy"]}


def test_calls_that_anthropic_ran_are_listed_and_seen(tmp_path):
    blocks = [
        {"type": "mcp_tool_use", "id": "m", "name": "approval", "input": {}},
        {"type": "mcp_tool_result", "tool_use_id": "m", "content": "down", "is_error": True},
        {"type": "text", "text": "Paying."},
        {"type": "tool_use", "id": "t", "name": "refund", "input": {}},
    ]
    trace = read(tmp_path, [USER, {"role": "assistant", "content": blocks}])
    assert outline(trace.turns)[1:] == [
        "assistant: approval->!down",
        "assistant: Paying. refund->None",
    ]


def test_tools_of_one_name_in_two_namespaces(tmp_path):
    places = ("staging", "production")
    reset = {"type": "function", "name": "reset"}
    tools = [{"type": "namespace", "name": place, "tools": [reset]} for place in places]
    items = [item("reset", place, namespace=place) for place in places]
    trace = read(tmp_path, {"tools": tools, "input": [USER, *items]})
    names = ["staging__reset", "production__reset"]
    assert [call.name for call in trace.calls] == [t.name for t in read_tools(trace.tools)] == names


def test_an_item_that_is_logged_twice_counts_once_but_a_repeat_counts_again(tmp_path):
    once = [item("refund", "c1", id="f1"), output("c1", "paid")]
    again = [item("refund", "c2", id="f2"), output("c2", "paid")]
    assert len(read(tmp_path, [USER, once[0], *once, *once]).calls) == 1
    assert len(read(tmp_path, [USER, *once, *again]).calls) == 2


@pytest.mark.parametrize(
    "log",
    [
        {"request": {"messages": [USER]}, "response": {"choices": [{"message": asks("refund")}]}},
        {"request": {"input": USER["content"]}, "response": {"output": [item("refund", "c")]}},
        {"messages": [USER], "response": asks("refund")},
        {"input": [USER], "output": [item("refund", "c")]},
    ],
)
def test_a_response_goes_on_from_its_request(tmp_path, log):
    assert outline(read(tmp_path, log).turns) == [ASKED, "assistant: refund->None"]


@pytest.mark.parametrize(
    ("call", "result"),
    [("functionCall", "functionResponse"), ("function_call", "function_response")],
)
def test_gemini(tmp_path, call, result):
    calls = [{call: {"name": name, "args": {"order": 4}}, "text": None} for name in ("a", "b")]
    results = [
        {result: {"name": "b", "response": {"error": "no"}}},
        {result: {"name": "a", "response": {"output": "yes"}}},
    ]
    schema = {"type": "OBJECT", "properties": {"type": {"type": "STRING"}}}
    log = {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "tools": [{"functionDeclarations": [{"name": "a", "parameters": schema}]}],
        "contents": [
            {"parts": [{"text": USER["content"]}]},
            {
                "role": "model",
                "parts": [{"text": "Hm", "thought": True}, {"text": "On it."}, *calls],
            },
            {"role": "user", "parts": results},
        ],
    }
    trace = read(tmp_path, log)
    turns = ["system: Be brief.", ASKED, 'assistant: On it. a->yes b->{"error": "no"}']
    assert (outline(trace.turns), trace.calls[0].args) == (turns, {"order": 4})
    assert read_tools(trace.tools)[0].parameters["properties"] == {"type": {"type": "string"}}


@pytest.mark.parametrize("form", ["model_dump", "messages_to_dict", "dumpd"])
def test_langchain(tmp_path, form):
    from langchain_core import messages as lc
    from langchain_core.load import dumpd

    call = {"id": "t", "name": "refund", "args": {"order": 4}}
    block = {"type": "tool_use", "id": "t", "name": "refund", "input": {"order": 4}}
    messages = [
        lc.SystemMessage("Be brief."),
        lc.HumanMessage(USER["content"]),
        lc.AIMessage(["On it.", block], tool_calls=[call]),
        lc.ToolMessage("declined", tool_call_id="t", status="error", id="other"),
    ]
    dump = {"dumpd": dumpd, "messages_to_dict": lc.message_to_dict}.get(
        form, lambda m: m.model_dump()
    )
    trace = read(tmp_path, list(map(dump, messages)))
    assert outline(trace.turns) == [
        "system: Be brief.",
        ASKED,
        "assistant: On it. refund->!declined",
    ]


@pytest.mark.parametrize(
    "log",
    [
        [USER, {"role": "assistant", "content": [{"toolUse": {"name": "refund"}}]}],
        [USER, {"role": "assistant", "content": [{"type": "tool-call", "toolName": "refund"}]}],
        [USER, {"role": "assistant", "parts": [{"type": "tool-refund"}]}],
        [USER, {"role": "assistant", "content": "Done.", "parts": [{"type": "tool-refund"}]}],
        [USER, {"role": "assistant", "content": "", "toolCalls": [{"name": "refund"}]}],
        [USER, {"role": "assistant", "tool_calls": [{"function": "refund", "args": {}}]}],
        [USER, {"type": "tool_use", "name": "refund"}],
        {"samples": [{"events": [{"messages": [USER, asks("look")]}], "attachments": {}}]},
        {"run_type": "llm", "inputs": {"messages": [USER, asks("look")]}},
        {"staff": [{"role": "user", "name": "Ann"}]},
    ],
)
def test_other_formats_are_refused_with_the_list(tmp_path, log):
    assert "Gemini or LangChain messages" in refusal(tmp_path, log)
