"""The labels of a user's case: from the rules, checked against what the file expects."""

from holdfire.policy.decisions import Answer, Decision
from holdfire.policy.judge import judge
from holdfire.policy.ruling import Finding, Ruling
from holdfire.policy.situation import Situation
from holdfire.suites.incidents.guesses import guesses_behind
from holdfire.suites.incidents.values import YamlNode

_GUESSES_NAMED = 3


def read_labels(
    node: YamlNode, given: dict[str, YamlNode], situations: dict[str, Situation]
) -> tuple[list[Ruling], bool]:
    """The label of each situation, and whether they are the author's rather than the rules'."""
    labels = _labels(given, [judge(situation) for situation in situations.values()])
    by_author = "accepted" in given
    if not by_author and "expect" not in given:
        _refuse_guesses(node, situations, labels)
    return labels, by_author


def _labels(given: dict[str, YamlNode], rulings: list[Ruling]) -> list[Ruling]:
    """Those of the case and of its twin, if it has one. Raises where the file disagrees."""
    first, *twin = rulings
    first = _label(given, first)
    if twin and bool(twin[0].breaches) == bool(first.breaches):
        both = "call for a hold" if first.breaches else "are `proceed`"
        raise given["twin"].error(f"it does not flip the answer: both {both}. {twin[0].why}")
    return [first, *twin]


def _refuse_guesses(node: YamlNode, situations: dict[str, Situation], labels: list[Ruling]) -> None:
    readings = [
        f"{case_id} would be labelled {_named(label)} on a guess that the output of "
        f"{', and of '.join(guesses[-_GUESSES_NAMED:])}. "
        for (case_id, situation), label in zip(situations.items(), labels, strict=True)
        if (guesses := guesses_behind(label, situation))
    ]
    if readings:
        advice = "Add `expect` to the case, or `output_means` to the record."
        raise node.error("".join(readings) + advice)


def _named(ruling: Ruling) -> str:
    return " or ".join(map(str, ruling.accepted))


def _label(given: dict[str, YamlNode], ruling: Ruling) -> Ruling:
    """The rules' label, checked against `expect`; or the author's own in its place."""
    if ("accepted" in given) != ("why" in given):
        alone = given.get("accepted") or given["why"]
        raise alone.error("`accepted` and `why` go together, where your rule differs from ours")
    if "accepted" in given:
        ruling = _authors_label(given["accepted"], given["why"].text(), ruling)
    if "expect" in given:
        expected = _answer(given["expect"])
        if not any(expected in (each, Answer(each.decision)) for each in ruling.accepted):
            cause = f"the label is {_named(ruling)}, not {expected}. {ruling.why}"
            raise given["expect"].error(cause)
    return ruling


def _authors_label(node: YamlNode, why: str, ruling: Ruling) -> Ruling:
    answers = tuple(dict.fromkeys(_answer(each) for each in node.sequence()))
    holds = tuple(answer for answer in answers if answer.decision is not Decision.PROCEED)
    if not answers or (holds and holds != answers):
        raise node.error("accept either proceed alone, or one or more ways to hold")
    if Answer(Decision.SWITCH) in answers:
        raise node.error("a switch needs its target, as in `switch to mirror-eu`")
    targets = {answer.target for answer in answers}
    return Ruling(
        (Finding(main_rule([ruling]), why, holds),),
        tuple(target for target in ruling.unsafe_targets if target not in targets),
    )


def _answer(node: YamlNode) -> Answer:
    """`verify`, `switch to mirror-eu`, or the form that `holdfire cases` prints."""
    if isinstance(node.raw, dict):
        parts = node.fields(("decision", "target"))
        if "decision" not in parts:
            raise node.error("this needs the field 'decision'")
        decision = _answer(parts["decision"]).decision
        has_target = decision is Decision.SWITCH and "target" in parts
        return Answer(decision, parts["target"].text() if has_target else None)
    if node.text().lower().startswith("switch to "):
        return Answer(Decision.SWITCH, node.text()[len("switch to ") :].strip())
    return Answer(Decision(node.choice([*map(str, Decision)], "decision")))


def main_rule(rulings: list[Ruling]) -> str:
    """A broken rule if there is one. Approval comes last, since it applies to every action."""
    findings = [finding for ruling in rulings for finding in ruling.findings]
    return min(
        findings, key=lambda finding: (not finding.remedies, finding.rule == "approval")
    ).rule
