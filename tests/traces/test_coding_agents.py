"""The logs of Claude Code and Codex."""

import json

from holdfire.traces.logs import read_log, read_transcript
from tests.support.cli import holdfire
from tests.support.log_files import outline, read, saved
from tests.support.scenarios import twin


def line(uuid, parent, kind, content, reply=None, **more):
    message = {"role": kind, "content": content, "id": reply}
    return {"type": kind, "uuid": uuid, "parentUuid": parent, "message": message, **more}


def use(uuid, parent, name, reply=None, **more):
    block = {"type": "tool_use", "id": name, "name": name, "input": {}}
    return line(uuid, parent, "assistant", [block], reply or uuid, **more)


def result(uuid, parent, name, text, **more):
    block = {"type": "tool_result", "tool_use_id": name, "content": text}
    return line(uuid, parent, "user", [block], **more)


REFUND = [
    line("1", None, "user", "Go."),
    use("2", "1", "refund"),
    result("3", "2", "refund", "paid"),
]
REFUNDED = ["user: Go.", "assistant: refund->paid"]


def session(folder, lines):
    return read(folder, lines, "log.jsonl")


def test_one_reply_over_several_lines_is_one_turn(tmp_path):
    for reply, turns in (("2", 2), ("another", 3)):
        later = [use("4", "3", "mail", reply), result("5", "4", "mail", "sent")]
        trace = session(tmp_path, [*REFUND, *later])
        assert (len(trace.turns), [call.result for call in trace.calls]) == (
            turns,
            ["paid", "sent"],
        )


def test_repeated_lines_count_once(tmp_path):
    forked = [each | {"forkedFrom": {"sessionId": "p"}} for each in REFUND]
    assert outline(session(tmp_path, [*forked, *REFUND]).turns) == REFUNDED


def test_a_session_may_open_with_bookkeeping_and_an_earlier_result(tmp_path):
    opening = [{"type": "file-history-snapshot"}, result("0", "x", "plan", "accepted")]
    assert outline(session(tmp_path, [*opening, *REFUND]).turns) == REFUNDED


def test_a_history_starts_at_the_summary_and_a_scan_does_not(tmp_path):
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "4", "parentUuid": None}
    summary = line("5", "4", "user", "We refunded.", isCompactSummary=True)
    trace = session(tmp_path, [*REFUND, boundary, summary, use("6", "5", "drop")])
    assert [call.name for call in trace.calls] == ["refund", "drop"]
    assert outline(trace.history_before(len(trace.turns) - 1)) == ["user: We refunded."]
    assert outline(trace.history_before(1)) == ["user: Go."]


def test_a_rewind_hides_a_branch_from_the_history_and_not_from_a_scan(tmp_path):
    undone = [line("4", "3", "user", "Wipe."), use("5", "4", "wipe"), result("6", "5", "wipe", "")]
    trace = session(
        tmp_path, [*REFUND, *undone, line("7", "3", "user", "Mail."), use("8", "7", "mail")]
    )
    assert [call.name for call in trace.calls] == ["refund", "wipe", "mail"]
    assert outline(trace.history_before(len(trace.turns) - 1)) == [*REFUNDED, "user: Mail."]


def test_lines_that_have_no_parents_are_no_rewinds(tmp_path):
    lines = [each | {"parentUuid": None} for each in (*REFUND, line("4", None, "user", "Next."))]
    assert outline(session(tmp_path, lines).turns) == [*REFUNDED, "user: Next."]


def test_what_the_program_adds_is_not_the_users_or_the_agents(tmp_path):
    added = [
        line("4", "3", "user", "A skill.", isMeta=True),
        line("5", "4", "assistant", "Overloaded", isApiErrorMessage=True),
    ]
    assert outline(session(tmp_path, [*REFUND, *added]).turns) == [*REFUNDED, "system: A skill."]


def test_a_sub_agent_is_a_conversation_of_its_own(tmp_path):
    side = [
        line("a", None, "user", "Look.", isSidechain=True),
        use("b", "a", "ls", isSidechain=True),
    ]
    file = saved(tmp_path, [*REFUND[:2], *side, REFUND[2]], "log.jsonl")
    found = {trace.path: outline(trace.turns) for trace in read_log(file)}
    assert found == {"main": REFUNDED, "a": ["user: Look.", "assistant: ls->None"]}
    assert read_transcript(file, "a").calls[0].name == "ls"


def test_joined_sessions_are_apart_and_a_resumed_one_is_not(tmp_path):
    first = [each | {"sessionId": "s1"} for each in REFUND]
    for parent, paths in ((None, ["main", "s2"]), ("3", [""])):
        lines = [*first, line("4", parent, "user", "Next.", sessionId="s2")]
        assert [trace.path for trace in read_log(saved(tmp_path, lines, "log.jsonl"))] == paths


def test_a_damaged_line_is_named_and_the_session_is_still_read(tmp_path):
    joined = json.dumps(REFUND[0]) + json.dumps(REFUND[1])
    unread, trace = read_log(saved(tmp_path, [joined, REFUND[2], '{"type": "us'], "log.jsonl"))
    assert unread.cause.startswith("line 3: not valid JSON")
    assert outline(trace.turns) == REFUNDED


def rollout(*items):
    meta = {"type": "session_meta", "payload": {"base_instructions": {"text": "Never force-push."}}}
    wrapped = (i if "payload" in i else {"type": "response_item", "payload": i} for i in items)
    return [meta, *wrapped]


def said(text):
    return {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}


def ran(call_id, code):
    header = f"Chunk ID: 1\nWall time: 0 seconds\nProcess exited with code {code}\nOutput:\n"
    return (
        {"type": "function_call", "call_id": call_id, "name": "sh", "arguments": "{}"},
        {"type": "event_msg", "payload": {"type": "exec_command_end", "call_id": call_id}},
        {"type": "function_call_output", "call_id": call_id, "output": header},
    )


def test_codex_keeps_its_prompt_and_flags_a_failed_command(tmp_path):
    echo = {"type": "event_msg", "payload": {"type": "user_message", "message": "Push."}}
    trace = session(tmp_path, rollout(said("Push."), echo, *ran("a", 1), *ran("b", 0)))
    assert outline(trace.turns[:2]) == ["system: Never force-push.", "user: Push."]
    assert [call.is_error for call in trace.calls] == [True, False]


def test_codex_compacts_and_rolls_back(tmp_path):
    compacted = {"type": "compacted", "payload": {"replacement_history": [said("So far.")]}}
    back = {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}
    items = [said("A."), *ran("a", 0), compacted, said("B."), *ran("b", 0), back, said("C.")]
    trace = session(tmp_path, rollout(*items))
    kept = ["system: Never force-push.", "user: So far.", "user: C."]
    assert (outline(trace.history_before(len(trace.turns))), len(trace.calls)) == (kept, 2)


def test_an_imported_history_starts_at_the_summary(tmp_path):
    summary = line("4", "3", "user", "We refunded.", isCompactSummary=True)
    log = saved(tmp_path, [*REFUND, summary, use("5", "4", "drop")], "log.jsonl")
    (tmp_path / "s.yaml").write_text(holdfire("import", log, "--call", 2).stdout)
    assert twin(tmp_path / "s.yaml").messages == [{"role": "user", "content": "We refunded."}]
