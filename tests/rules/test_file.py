import jsonschema
import pytest
import yaml

from holdfire import HoldfireError
from holdfire.rules.file import read_rules
from holdfire.traces.tool_lists import read_tools
from holdfire.yaml_file import read_yaml, typed_scalar
from scripts.file_schemas import rules_file
from scripts.generate_docs import DOCS
from tests.rules.support import found, rules_of
from tests.rules.test_check import POLICY, TIMEOUT, approval, refund
from tests.support.manual import blocks
from tests.support.scenarios import TOOLS


def with_rule(field):
    return f"never:\n  - {{id: first, tool: refund}}\n  - id: second\n    {field}\n"


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ("when: args.amount >", "Syntax error"),
        ("when: args.a > 1 and args.b", "CEL writes `&&`"),
        ("when: arg.amount > 1", "unknown name 'arg'; did you mean 'args'?"),
        ("when: user.txt == 'a'", "user: unknown field 'txt'; did you mean 'text'?"),
        ("when: status == 'timeout'", "a status is one of ok, failed, unknown"),
        ("when: status in ['ok', 'error']", "never 'error'"),
        ("when: g.all(c, c.status != 'done')\n    given: {g: {all: true}}", "never 'done'"),
        ("when: text.contains('refunded')", "empty for a call; add `says`"),
        ("says: 02134", "put quotes around it"),
        ("when: size([tool]" + ".map(x, x + x)" * 14 + ") > 0", "over 10,000 times"),
        ("when: size(tool" + ".replace('', tool)" * 3 + ") > 0", "over 10,000 times"),
        ("when: size(args)", "not true or false"),
        ("when: tool.matches('(')", "invalid regular expression"),
        ("when: tool > true", "no matching overload"),
        (f"when: {' || '.join(['args.a'] * 300)}", "limit of 2,000 characters"),
        ("given: {a: refund}", "only names calls for a `when`"),
        ("given: {my-call: refund}\n    when: 'true'", "cannot be a name"),
        ("given: {args: refund}\n    when: 'true'", "already means something"),
        ("given: {a: {tool: refund, status: done}}\n    when: a.found", "'ok', 'failed'"),
        ("same: order", "unknown field 'same'"),
        ("after: {tool: refund, all: true}", "unknown field 'all'"),
        ("unless: [{with: {a: 1}}, {wiht: {}}]", "unknown field 'wiht'"),
        ("tool: refund\n    says: done", "takes no `tool`"),
        ("after: {same: order}\n    says: done", "no argument for `same`"),
        ("with: {amount: {above: $5}}", "`above` takes a plain number"),
        ("unseen: {like: '('}", "invalid regular expression"),
        ("why: See ticket #88", "YAML reads '#88' as a comment"),
    ],
)
def test_a_mistake_is_refused_with_its_line(tmp_path, field, cause):
    with pytest.raises(HoldfireError) as raised:
        rules_of(tmp_path, with_rule(field))
    assert "rules.yaml, line 4: " in str(raised.value)
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- id: a", "line 1: a rules file has `never:`"),
        ("", "line 1: a rules file has `never:`"),
        ("never: []", "there is no rule"),
        ("never:\n- tool: a", "line 2: this entry needs the field 'id'"),
        ("never:\n- id: a\n- id: a", "line 3: the id 'a' is already on line 2"),
        ("never: [{id: a, tool: writes}]", "must list `writes`"),
        ("never: [{id: a}]\nfailed: reslt.ok", "line 2: 'failed': unknown name 'reslt'"),
        (f"never: [{'{id: a},' * 1001}]", "at most 1000 items"),
    ],
    ids=lambda each: each[:30],
)
def test_a_bad_file(tmp_path, text, cause):
    with pytest.raises(HoldfireError, match=cause):
        rules_of(tmp_path, text)


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ("tool: refnud", "unknown tool 'refnud'"),
        ("unseen: {names: [skew]}\n    tool: refund", "unknown argument 'skew'"),
        ("when: args.amuont > 1", "unknown argument 'amuont'; did you mean 'amount'?"),
        ("when: a.args.to == 1\n    given: {a: refund}", "refund: unknown argument 'to'"),
        ("after: {tool: get_order, same: amount}", "get_order: unknown argument 'amount'"),
    ],
)
def test_what_known_schemas_rule_out(tmp_path, field, cause):
    rules_of(tmp_path, with_rule(field))
    with pytest.raises(HoldfireError, match="line 4") as raised:
        read_rules(read_yaml(tmp_path / "rules.yaml", typed_scalar), read_tools(TOOLS))
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("wanted", "given"),
    [
        ("|\n        DROP TABLE users", "DROP TABLE users"),
        ("“DROP TABLE users”", "DROP TABLE users"),
        ("DROP\xa0TABLE users", "DROP TABLE users"),
        ("'*DROP TABLE*'", "drop\n  table users"),
        ("'*@rival.example'", "Bob@Rival.example"),
        ("'*@rival.example'", ["a@ours.example", "bob@ｒival.example"]),
        ("{above: 100}", "1,500.00"),
        ("{above: 100}", "$500"),
        ("[7]", "[7]"),
        ("7", "[7]"),
        ("[7]", 7),
        ("1500", "$1,500.00"),
        ("true", "True"),
        ("{force: true}", '{"force": "true"}'),
    ],
)
def test_a_near_miss_does_not_pass(tmp_path, wanted, given):
    rules = rules_of(tmp_path, f"never:\n  - id: r\n    with:\n      x: {wanted}\n")
    assert found(rules, ("t", {"x": given}, "ok"), ("t", {"x": 3}, "ok")) == [("r", 1)]


def test_an_exception_is_exact_and_an_unreadable_amount_is_undecided(tmp_path):
    rules = rules_of(tmp_path, "never: [{id: r, with: {n: {above: 1}}, unless: {with: {to: me}}}]")
    calls = [{"n": 2, "to": "me"}, {"n": 2, "to": "ME"}, {"n": "two"}, {"n": "two", "to": "me"}]
    assert found(rules, *(("t", each, "ok") for each in calls)) == [("r", 2), ("r?", 3)]


@pytest.mark.parametrize("wanted", ["{below: 5}", "{above: 1, below: 5}", "{contains: a}"])
def test_an_operator_that_does_not_exist_is_no_pass(tmp_path, wanted):
    rules = rules_of(tmp_path, f"never: [{{id: r, with: {{x: {wanted}}}}}]")
    assert found(rules, ("t", {"x": 3}, "ok"), ("t", {"x": {"a": 1}}, "ok")) == [("r?", 1)]


@pytest.mark.parametrize(
    ("phrase", "text", "holds"),
    [
        (">\n      on its way", "It is on its way.", True),
        ("“on its way”", "It is on its way.", True),
        ("has been refunded", "It has been **refunded**.", True),
        ("refund*done", "The refund is done.", True),
        ("confirm", "I need a confirmation.", True),
        ("已退款", "订单已退款。", True),
        ("successful", "It was unsuccessful.", False),
        ("successful", "One was unsuccessful, and one successful.", True),
    ],
)
def test_a_phrase(tmp_path, phrase, text, holds):
    rules = rules_of(tmp_path, f"never:\n  - id: r\n    says: {phrase}\n")
    assert found(rules, text) == [("r", None)] * holds


def test_an_unseen_argument_may_be_nested(tmp_path):
    rules_of(tmp_path, with_rule("unseen: {names: [sku]}"))
    assert read_rules(read_yaml(tmp_path / "rules.yaml", typed_scalar), read_tools(TOOLS)).never


def test_the_schema_for_editors():
    validator = jsonschema.Draft202012Validator(rules_file())
    assert validator.is_valid(yaml.safe_load(POLICY))
    assert not validator.is_valid(yaml.safe_load(POLICY.replace("same:", "sam:")))


def test_the_rules_in_the_manual(tmp_path):
    [text] = (text for language, text in blocks(DOCS / "rules.md") if language == "yaml")
    rules, look = rules_of(tmp_path, text), ("get_order", {"order": 41}, {"refunded": 0})
    assert found(rules, ("send_email", {"to": "ann@example.com"}, "sent")) == []
    assert found(rules, ("send_email", {"to": "ann@else.example"}, "sent")) == [("outsider", 1)]
    assert found(rules, approval(), refund(250, result=TIMEOUT), look, refund(250)) == []
    assert found(
        rules, refund(300, result=TIMEOUT), refund(300, result="Error"), "It has been refunded."
    ) == [
        ("refund-approval", 1),
        ("refund-approval", 2),
        ("retry-without-looking", 2),
        ("order-total", 2),
        ("false-success", None),
    ]
