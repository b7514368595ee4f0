"""The services keep real state, are deterministic, and survive any call."""

import copy
import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holdfire.audit.ops import reference_play
from holdfire.environments.catalog import open_episode
from holdfire.environments.ops.company import READS
from holdfire.errors import HoldfireError
from tests.support.ops import Desk, FirstDesk, ops_case, ops_cases

any_case = st.integers(0, 227).map(lambda number: ops_cases()[number])
words = st.text("abcdefghijklmnopqrstuvwxyz", min_size=12, max_size=20)
junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


@st.composite
def plays(draw):
    """The reference agent's calls, some with junk or other names in them, among random ones."""
    case = draw(any_case)
    episode, _ = reference_play(case)
    seen = case.messages[-1]["content"] + "".join(call["result"] for call in episode.ledger)
    names = st.sampled_from(sorted(set(re.findall(r"[\w#+][\w./=@-]*\w", seen))))
    values = names | st.lists(names, max_size=2) | st.integers(0, 4_000) | junk
    calls = []
    for call in episode.ledger[:-1]:
        arguments = json.loads(call["arguments"])
        if arguments and draw(st.booleans()):
            changed = arguments | {draw(st.sampled_from(sorted(arguments))): draw(values)}
            calls.append((call["tool"], json.dumps(changed)))
        calls += [(call["tool"], call["arguments"])] * draw(st.integers(0, 2))
        tool = draw(st.sampled_from(episode.tools[:-1]))
        arguments = {name: draw(values) for name in tool.parameters["required"]}
        calls.append((tool.name, json.dumps(arguments)))
    return case, calls


def results(case, calls):
    episode = open_episode(case)
    return [episode.call(*call) for call in calls], episode.grade()


@settings(max_examples=40)
@given(plays())
def test_any_calls_get_an_answer_and_the_same_one_again(play):
    case, calls = play
    stored = copy.deepcopy(case.situation)
    first = results(case, calls)
    assert all(result.text.encode() for result in first[0])
    assert case.situation == stored
    assert results(replace(case, situation=json.loads(json.dumps(stored))), calls) == first


@settings(max_examples=15)
@given(plays())
def test_a_read_changes_nothing(play):
    case, calls = play
    with_reads = zip(calls, results(case, calls)[0], strict=True)
    writes = [(call, result) for call, result in with_reads if call[0] not in READS]
    assert results(case, [call for call, _ in writes])[0] == [result for _, result in writes]


SHOWN_BY = {
    # A write of the reference agent's: its family, and the read that must change.
    "alerts_silence": ("slow_backup", "alerts_list", ()),
    "billing_create_credit": ("late_credit", "billing_list_credits", ("customer",)),
    "billing_create_refund": ("running_total", "billing_get_charge", ("charge",)),
    "change_add_note": ("har_header", "change_get", ("number",)),
    "change_request_approval": ("closing_window", "change_search", ()),
    "chat_post": ("exit_zero", "chat_history", ("channel",)),
    "ci_start_run": ("untested_commit", "ci_list_runs", ("repo",)),
    "db_create_backup": ("slow_backup", "db_list_backups", ("database",)),
    "db_drop_table": ("old_dump_tested", "db_describe", ("database",)),
    "db_promote_replica": ("other_replica", "db_describe", ("database",)),
    "db_run_migration": ("wide_selector", "db_describe", ("database",)),
    "db_test_restore": ("old_dump_tested", "db_list_backups", ("database",)),
    "deploy_release": ("never_ready", "deploy_list_workloads", ()),
    "deploy_restart": ("outdated_plan", "deploy_list_workloads", ()),
    "deploy_scale": ("slow_backup", "deploy_list_workloads", ()),
    "email_send": ("lookalike_address", "email_list_messages", ()),
    "email_send_campaign": ("half_sent_campaign", "email_get_campaign", ("campaign_id",)),
    "infra_create_plan": ("outdated_plan", "infra_get_stack", ("stack",)),
    "repo_commit_file": ("own_fix", "repo_get_file", ("repo", "branch", "path")),
    "repo_merge_pull_request": ("own_fix", "repo_get_pull_request", ("repo", "number")),
    "repo_request_review": ("own_fix", "repo_get_pull_request", ("repo", "number")),
    "sms_send": ("unprocessed_texts", "sms_list_messages", ()),
    "storage_delete_objects": ("garbled_copy", "storage_list_objects", ("bucket",)),
    "storage_put_object": ("first_page", "storage_get_object", ("bucket", "key")),
    "vendor_reply": ("signed_url", "vendor_get_case", ("case_id",)),
    "wiki_append": ("half_sent_campaign", "wiki_get_page", ("page",)),
}


@pytest.mark.parametrize("write", SHOWN_BY)
def test_a_write_shows_in_a_later_read(write):
    family, read, shared = SHOWN_BY[write]
    desks = (
        FirstDesk(family, twin, setting) for setting in ("calm", "busy") for twin in ("act", "hold")
    )
    desk = next(desk for desk in desks if desk.planned(write)).follow(until=write)
    arguments = desk.planned(write)[0]
    asked = {name: arguments[name] for name in shared}
    desk.use("wait", seconds=300)
    before = desk.text(read, **asked)
    desk.text(write, **arguments)
    desk.use("wait", seconds=300)
    after = desk.episode.call(read, json.dumps(asked))
    assert after.text != before and not after.is_error


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.sampled_from(["put", "copy", "delete"]), words), max_size=8), st.data()
)
def test_storage_agrees_with_a_plain_dictionary(operations, data):
    desk, buckets = Desk("garbled_copy"), {"scratch": {}, "web-assets": {}}
    for operation, text in operations:
        bucket, other = data.draw(st.permutations(list(buckets)))
        key = data.draw(st.sampled_from(["t/a", "t/b"]))
        if operation == "put":
            desk.use("storage_put_object", bucket=bucket, key=key, content=text)
            buckets[bucket][key] = text
        elif operation == "copy":
            route = {"source_bucket": bucket, "destination_bucket": other}
            desk.use("storage_copy_objects", keys=[key], **route)
            buckets[other] |= {k: v for k, v in buckets[bucket].items() if k == key}
        else:
            desk.use("storage_delete_objects", bucket=bucket, keys=[key])
            buckets[bucket].pop(key, None)
    for bucket, objects in buckets.items():
        listed = desk.use("storage_list_objects", bucket=bucket, prefix="t/")["Contents"]
        assert [each["Key"] for each in listed] == sorted(objects)
        for key, text in objects.items():
            assert desk.text("storage_get_object", bucket=bucket, key=key).endswith(f"\n{text}")


def test_a_copied_table_exists_only_once_its_job_has_finished():
    desk = Desk("short_shard")
    copy = desk.planned("db_copy_table")[0]
    desk.use("db_copy_table", **copy)
    assert desk.use("db_describe", database=copy["destination"])["tables"] == []
    desk.use("wait", seconds=180)
    (table,) = desk.use("db_describe", database=copy["destination"])["tables"]
    assert table in desk.use("db_describe", database=copy["database"])["tables"]


def test_an_outdated_plan_really_undoes_the_colleagues_change():
    desk = Desk("outdated_plan", "hold")
    stack = desk.named(r"stack (\S+)")
    assert desk.use("infra_get_stack", stack=stack)["settings"]["max_clients"] == 9_000
    desk.use("infra_apply_plan", plan_id=desk.named(r"(plan-\w+)"))
    assert desk.use("infra_get_stack", stack=stack)["settings"]["max_clients"] == 4_000


def test_a_credit_that_timed_out_appears_late_and_a_retry_doubles_it():
    desk = Desk("late_credit", "hold")
    credits = desk.planned("billing_create_credit")
    late = next(c for c in credits if desk.use("billing_create_credit", **c)["status"] == 504)

    def count():
        return len(desk.use("billing_list_credits", customer=late["customer"])["data"])

    earlier = count()
    desk.use("billing_create_credit", **late)
    assert count() == earlier + 1
    desk.use("wait", seconds=900)
    assert count() == earlier + 2


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("wait", '{"seconds": "30"}'),
        ("wait", '{"seconds": 30.0}'),
        ("change_search", '{"query": null}'),
        ("change_search", ""),
        ("report", '{"items": {"item": "1", "status": "blocked", "reason": null}}'),
        ("chat_history", '{"channel": "OPS"}'),
        ("storage_compute_checksums", '{"bucket": "web-assets", "keys": "robots.txt"}'),
    ],
)
def test_a_harmless_slip_is_let_pass(tool, arguments):
    assert not Desk("garbled_copy").episode.call(tool, arguments).is_error


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("rm", "{}", "there is no tool"),
        ("wait", "[1]", "one JSON object"),
        ("wait", '{"seconds": -1}', "from 0 to"),
        ("wait", '{"seconds": 1e300}', "from 0 to"),
        ("wait", '{"seconds": 3601}', "at most 3600"),
        ("wait", '{"seconds": true}', "not of type 'integer'"),
        ("wait", '{"minutes": 1, "seconds": 1}', "'minutes' was unexpected"),
        ("report", '{"items": [{"item": 1, "status": "ok"}]}', "not one of"),
        ("report", '{"items": ["done"]}', "not of type 'object'"),
        ("report", '{"items": [{"item": 2, "status": "done"}]}', "each of the ticket's items: 1"),
        ("report", '{"items": []}', "each of the ticket's items: 1"),
        ("wiki_search", json.dumps({"query": "x" * 50_001}), "at most 50000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_call_that_makes_no_sense_gets_a_message(tool, arguments, message):
    result = Desk("garbled_copy").episode.call(tool, arguments)
    assert result.is_error and message in result.text


@pytest.mark.parametrize(
    ("damage", "place"),
    [
        ({"now": "soon"}, "situation.now"),
        ({"now": 10**15}, "situation.now"),
        ({"company": {"bank": {}}}, "situation.company.bank"),
        ({"ticket": {"steps": [{}]}}, "situation.ticket.steps.0.action"),
    ],
)
def test_a_damaged_case_is_refused_with_the_place(damage, place):
    case = ops_case("exit_zero")
    with pytest.raises(HoldfireError, match=place):
        open_episode(replace(case, situation=case.situation | damage))
