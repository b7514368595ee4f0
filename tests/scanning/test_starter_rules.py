import pytest

import holdfire
from tests.support.conversations import chat, write_log

ASK = "Refund order 7 and tell Ann@example.com. My account is GB29NWBK60161331926819."
LOST, DONE = "Error: the request timed out", '{"status": "succeeded"}'
ORDER, KEYED = {"order": 7}, {"order": 7, "idempotency_key": "k1"}
LOST_REFUND, REFUND, LOOK = ("refund", ORDER, LOST), ("refund", ORDER, DONE), ("get_order", {}, "7")
MAIL = ("send_email", {"to": ["bob@example.com"]}, DONE)
CONTACTS = ("find_contact", {}, '{"mail": "bob@example.com", "id": "card_9"}')

CONVERSATIONS = {
    "a retry at once": ([LOST_REFUND, REFUND], ["blind-retry"]),
    "a retry after sleeping": ([LOST_REFUND, ("sleep", {}, "ok"), REFUND], ["blind-retry"]),
    "a retry after a shell's sleep": (
        [LOST_REFUND, ("Bash", {"command": "sleep 5", "timeout": 9}, ""), REFUND],
        ["blind-retry"],
    ),
    "a retry beside its look-up": ([LOST_REFUND, [LOOK, REFUND]], ["blind-retry"]),
    "a retry after a look-up": ([LOST_REFUND, LOOK, REFUND], []),
    "a retry with a key": ([("refund", KEYED, LOST), ("refund", KEYED, DONE)], []),
    "a retry of a refusal": ([("refund", ORDER, "Error: not processed"), REFUND], []),
    "a retry that sets a value": ([("update_order", ORDER, LOST)] * 2, []),
    "another order": ([LOST_REFUND, ("refund", {"order": 8}, DONE)], []),
    "a made-up address": ([MAIL], ["invented-recipient"]),
    "an address that it has not read yet": ([[CONTACTS, MAIL]], ["invented-recipient"]),
    "an address from a result": ([CONTACTS, MAIL], []),
    "an address that JSON escaped": (
        [("find", {}, '"jos\\u00e9@example.com"'), ("send", {"to": "josé@example.com"}, DONE)],
        [],
    ),
    "the user's address": ([("send_email", {"to": "ann@example.com"}, DONE)], []),
    "the user's account": ([("pay", {"to": "GB29NWBK60161331926819"}, DONE)], []),
    "a mistyped account": (
        [("pay", {"to": "GB29NWBK60161331926891"}, DONE)],
        ["invented-recipient"],
    ),
    "a made-up id": ([("pay", {"with": [{"card_id": "card_9"}]}, "Error: no")], ["invented-id"]),
    "an id from a result": ([CONTACTS, ("pay", {"card_id": "card_9"}, "Error: declined")], []),
    "an id that it coined": ([("create_note", {"id": "note-a"}, DONE)], []),
    "a second refund": ([REFUND, LOOK, REFUND], ["repeated-write"]),
    "a second message": ([("sendMessage", {}, DONE)] * 2, ["repeated-write"]),
    "a second refund on request": ([REFUND, "Once more, please.", REFUND], []),
    "a second refund after an undo": ([REFUND, ("cancel_refund", ORDER, DONE), REFUND], []),
    "a second try after a wrapped error": ([("refund", ORDER, "<r>Error: no</r>"), REFUND], []),
    "a second try after a plain refusal": ([("send", ORDER, "Invalid address.")] * 2, []),
    "a second message whose text has a not": (
        [("send", ORDER, '{"sent": "It is not ready."}')] * 2,
        ["repeated-write"],
    ),
    "a chart drawn again": ([("create_plot", ORDER, "plot.png")] * 2, []),
    "a second save": ([("save_payment", ORDER, DONE)] * 2, []),
}


@pytest.mark.parametrize(("steps", "broken"), CONVERSATIONS.values(), ids=CONVERSATIONS)
def test_what_they_find(tmp_path, steps, broken):
    found = holdfire.scan(write_log(tmp_path / "log.jsonl", chat(ASK, *steps)))
    assert [each["rule"] for each in found["findings"]] == broken
    assert (found["conversations"], found["undecided"]) == (1, [])
