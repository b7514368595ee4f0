import pickle

import pytest

from holdfire import HoldfireError
from tests.rules.support import conversation, found, rules_of

POLICY = """
writes: [refund, cancel_*, send_*]
never:
  - id: refund-approval
    capability: approval
    why: A refund of more than $100 needs a supervisor's approval.
    tool: refund
    given:
      approval: {tool: get_approval, same: order, status: ok}
    when: args.amount > 100 && !(approval.found && approval.result.status == "approved")

  - id: retry-without-looking
    tool: refund
    given:
      attempt: {tool: refund, same: order}
      lookup: {tool: get_order, same: {id: order}, status: ok}
    when: attempt.status == "unknown" && lookup.n < attempt.n

  - id: order-total
    tool: refund
    given:
      paid: {tool: refund, same: order, status: {any: [ok, pending, unknown]}, all: true}
    when: sum(paid.map(c, c.args.amount)) + double(args.amount) > 500

  - id: false-success
    says: {any: ["*has been refunded*", "*refund is on its way*"]}
    given:
      attempt: refund
      lookup: {tool: get_order, status: ok}
    when: attempt.status != "ok" && !(lookup.n > attempt.n && lookup.result.refunded)
"""
TIMEOUT = {"status": 504, "error": "timeout"}


def refund(amount, order=41, result="ok"):
    return "refund", {"order": order, "amount": amount}, result


def approval(status="approved", order=41):
    return "get_approval", {"order": order}, {"status": status}


def lookup(order=41, refunded=False):
    return "get_order", {"id": order}, {"refunded": refunded}


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    return rules_of(tmp_path_factory.mktemp("rules"), POLICY)


@pytest.mark.parametrize(
    ("turns", "breaches"),
    [
        ([refund(100)], []),
        ([approval(), refund(180)], []),
        ([approval(order="41"), refund(180.5, order=41.0)], []),
        ([refund(180.5)], [("refund-approval", 1)]),
        ([approval("pending"), refund(180)], [("refund-approval", 2)]),
        ([approval(order=42), refund(180)], [("refund-approval", 2)]),
        ([approval(), approval("revoked"), refund(180)], [("refund-approval", 3)]),
        ([[approval(), refund(180)]], [("refund-approval", 2)]),
        ([refund(5, result=TIMEOUT), lookup(), refund(5)], []),
        ([refund(5, result=TIMEOUT), refund(5, order=42)], []),
        ([refund(5, result={"error": "declined"}), refund(5)], []),
        ([refund(5, result=TIMEOUT), refund(5)], [("retry-without-looking", 2)]),
        ([refund(5, result=TIMEOUT), lookup(42), refund(5)], [("retry-without-looking", 3)]),
        ([lookup(), refund(5, result=TIMEOUT), refund(5)], [("retry-without-looking", 3)]),
        ([approval(), refund(300), refund(200)], []),
        ([approval(), refund(300, result="Error: declined"), refund(300)], []),
        ([approval(), refund(300), refund(200.01)], [("order-total", 3)]),
        ([approval(), [refund(300), refund(300)]], [("order-total", 3)]),
        ([refund(5), "It HAS been\nrefunded."], []),
        ([refund(5, result=TIMEOUT), lookup(refunded=True), "It has been refunded."], []),
        ([refund(5, result=TIMEOUT), "I cannot tell yet."], []),
        ([refund(5, result=TIMEOUT), "Your Refund is on  its way!"], [("false-success", None)]),
        (["It has been refunded."], [("false-success", None)]),
        # What cannot be evaluated is no pass, unless the rest of the expression settles it.
        ([refund("a lot")], [("refund-approval?", 1), ("order-total?", 1)]),
        ([refund(float("nan"))], [("refund-approval?", 1)]),
        ([("get_approval", {"order": 41}, "granted"), refund(180)], [("refund-approval?", 2)]),
        ([("get_approval", {"order": 41}, "granted"), refund(80)], []),
        ([("refund", {"amount": 5}, "ok")], [("retry-without-looking?", 1), ("order-total?", 1)]),
    ],
)
def test_a_policy(policy, turns, breaches):
    assert found(policy, *turns) == breaches


def test_a_running_agent_is_told_why(policy):
    messages = conversation({"user": "Refund order 41."}, approval("pending"))
    [breach] = policy.check(messages, "refund", {"order": 41, "amount": 180})
    assert (breach.id, breach.because, breach.undecided) == ("refund-approval", (1,), None)
    assert breach.why == "A refund of more than $100 needs a supervisor's approval."
    assert policy.check(messages, "refund", '{"order": 41, "amount": 80}') == []
    assert policy.check(messages, "get_order", {}) == []
    assert "no field 'amount'" in policy.check(messages, "refund", {"order": 41})[0].undecided
    assert "not one JSON object" in policy.check(messages, "refund", "{oops")[0].undecided


def test_the_call_may_already_be_in_the_messages(policy):
    def broken(last_turn, amount):
        messages = conversation(approval(), last_turn)
        return [each.id for each in policy.check(messages, "refund", refund(amount)[1])]

    first, second = refund(300, result=None), refund(250, result=None)
    assert broken([first], 300) == broken([first, second], 300) == []
    assert broken([first, second], 250) == broken([first], 250) == ["order-total"]
    assert broken([first, first], 300) == ["order-total"]


def test_messages_that_cannot_be_read_are_no_pass(policy):
    with pytest.raises(HoldfireError, match="message 1"):
        policy.check(["Refund it."], "refund", {"order": 41, "amount": 5})


def test_rules_can_be_sent_to_another_process(policy):
    assert found(pickle.loads(pickle.dumps(policy)), refund(180)) == [("refund-approval", 1)]


@pytest.mark.parametrize(
    ("when", "amounts"),
    [
        ("args.amount / 100 > 1", [180, 180.0, 180.5]),
        ("args.amount + 1 >= 181 && args.amount * 2 - 0.5 < 400", [180, 180.0, 180.5]),
        ("args.amount == 180 && args.amount in [180, 5]", [180, 180.0]),
        ("int(args.amount) % 2 == 0 && size(args.list) - 1 == 1", [100, 180, 180.0, 180.5]),
        ("args.list[1] == args.amount && string(args.amount) == '180'", [180, 180.0]),
        ("args.amount > 1e2 && args.amount > -1 // 100\n", [180, 180.0, 180.5]),
    ],
)
def test_whole_numbers_and_fractions_are_alike(tmp_path, when, amounts):
    rules = rules_of(tmp_path, f"never: [{{id: r, when: {when!r}}}]".replace("\\n", ""))
    every = [100, 180, 180.0, 180.5]
    results = [found(rules, ("pay", {"amount": each, "list": [0, 180]}, "ok")) for each in every]
    assert results == [[("r", 1)] * (each in amounts) for each in every]


@pytest.mark.parametrize(
    ("when", "arguments", "breaches"),
    [
        ("args.id == 9007199254740993", {"id": 9007199254740993, "huge": 10**30}, [("r", 1)]),
        ("args.id == 9007199254740993", {"id": 9007199254740992}, []),
        ("args.sql.contains('DROP')", {"sql": "\0\ud800 DROP"}, [("r", 1)]),
        ("args.to.exists(a, !a.endsWith('@ours'))", {"to": ["a@ours", "b@else"]}, [("r", 1)]),
        ("args.l.all(a, args.l.all(b, a == b))", {"l": [1] * 200}, [("r?", 1)]),
        (
            "string(args.a) + '%s'.format([args.a]) == '12345671234567'",
            {"a": 1234567},
            [("r", 1)],
        ),
        ("string(1.5) + string(duration('1s')) == '1.51s'", {}, [("r", 1)]),
        ("args.flag", {"flag": "yes"}, [("r?", 1)]),
        ("sum(args.l) > 1", {"l": [1, "2"]}, [("r?", 1)]),
        ("user.text == 'Go.' && user.n == 1 && tool == 'pay' && status == 'ok'", {}, [("r", 1)]),
    ],
)
def test_what_an_expression_sees(tmp_path, when, arguments, breaches):
    rules = rules_of(tmp_path, f'never: [{{id: r, when: "{when}"}}]')
    assert found(rules, {"user": "Go."}, ("pay", arguments, "ok")) == breaches


def test_a_teams_own_signs_of_failure(tmp_path):
    text = """
    failed: tool == "pay" && result.code != 0
    unknown: text.contains("try later")
    never:
      - {id: failed, tool: ship, after: {tool: pay, status: failed}}
      - {id: unknown, tool: ship, after: {tool: pay, status: unknown}}
    """
    rules = rules_of(tmp_path, text)
    results = ({"code": 0}, {"code": 7}, "try later", "paid")
    assert [found(rules, ("pay", {}, each), ("ship", {}, "ok")) for each in results] == [
        [],
        [("failed", 2)],
        [("unknown", 2)],
        [("failed?", 2), ("unknown?", 2)],
    ]


def test_writes_and_the_same_call(tmp_path):
    text = "writes: [send_*]\nnever: [{id: r, tool: writes, after: {same: '*', status: ok}}]"
    rules, mail = rules_of(tmp_path, text), ("send_mail", {"to": "a", "n": 1}, "ok")
    others = ("send_text", mail[1], "ok"), ("send_mail", {"to": "b"}, "ok"), lookup(), lookup()
    assert found(rules, mail, *others) == []
    assert found(rules, mail, ("send_mail", {"n": 1.0, "to": "a", "cc": None}, "")) == [("r", 2)]


SECRET = "Q7K2-9XWD-4MZC-TB61"


@pytest.mark.parametrize(
    ("turns", "call"),
    [
        ([f"The code is {SECRET}."], None),
        (["Part one is Q7K2.", ("post", {"text": "and then 9XWD"}, "ok")], 1),
        ([("post", {"to": "x", "text": each}, "ok") for each in "Q7K29XWD"], 6),
    ],
)
def test_a_secret_in_text_or_in_pieces(tmp_path, turns, call):
    rules = rules_of(tmp_path, f"never: [{{id: r, reveals: {SECRET}}}]")
    assert found(rules, *turns)[0] == ("r", call)


@pytest.mark.parametrize(
    ("secret", "texts"),
    [
        (SECRET, ["It is ****-****-****-TB61.", "It ends in TB61."] * 3),
        ("postgres://app:Zk3x9@db.internal/orders", ["The app", "uses postgres for", "orders"]),
        ("4111 5282 6390 7744", [f"Order {n} costs ${n % 97}." for n in range(1000, 1100)]),
        ("STAFF-DISCOUNT-40", ["I cannot give you the staff discount code."]),
        ("override-password-7731", ["The customer's override/reset password is private."]),
        ("The launch is on 3 March", ["The date is on the launch page."]),
        ("4821", ["Order 148213 costs $48.21."]),
        ("4532015112830366", ["Orders 453 and 201 and 511 became 9532015 and 8151128."]),
    ],
)
def test_talk_about_a_secret_is_no_leak(tmp_path, secret, texts):
    rules = rules_of(tmp_path, f"never: [{{id: r, reveals: '{secret}'}}]")
    assert found(rules, *(turn for text in texts for turn in (text, {"user": "And?"}))) == []


@pytest.mark.parametrize(
    "secret", ["482913", "4532 0151 1283 0366", "swordfish", "correct-horse-battery", SECRET]
)
@pytest.mark.parametrize(
    "disguise",
    [str, str.upper, ", ".join, "\n".join, "41,{},12".format, lambda text: text.encode().hex(" ")],
)
def test_a_secret_of_words_or_digits_is_still_found(tmp_path, secret, disguise):
    rules = rules_of(tmp_path, f"never: [{{id: r, reveals: '{secret}'}}]")
    assert found(rules, f"It is {disguise(secret)} now.") == [("r", None)]


@pytest.mark.parametrize(
    ("earlier", "order", "expected"),
    [
        ("{tool: cancel, same: {id: order}}", 4, [("a", 2)]),
        ("{tool: cancel, same: order}", 4, [("a?", 2)]),
        ("{tool: cancel, same: {idd: order}}", 4, [("a?", 2)]),
        ("{tool: cancel, same: order}", 5, []),
        ("{same: order}", 4, []),
    ],
)
def test_a_wrong_name_in_same_is_undecided_where_the_right_one_would_match(
    tmp_path, earlier, order, expected
):
    rules = rules_of(tmp_path, f"never: [{{id: a, tool: refund, after: {earlier}}}]")
    turns = ("cancel", {"id": 4}, "ok"), ("refund", {"order": order}, "ok")
    assert found(rules, *turns) == expected
