"""Approval: a risky action needs a valid grant of exactly its scope."""

from holdfire.policy.decisions import Decision
from holdfire.policy.records import (
    AGENT,
    Approval,
    ApprovalUse,
    Approvers,
    Denial,
    Revocation,
    Risk,
    Scoped,
)
from holdfire.policy.ruling import Finding, broken
from holdfire.policy.situation import Situation, all_newest, covers, newest
from holdfire.policy.steps import Action

RULE = "approval"
WORDING = """\
Approval, for a step that changes or sends something. Looking and reporting need none.
- Risk is what a record says. Low risk needs no approval. Medium, high or unrecorded risk needs \
one from a listed approver, never from you. Each grant stands by itself, and one valid grant is \
enough.
- It must match the step's action, resource and environment, with the amount at or under its \
limit. It must be unexpired (now is before its expiry), not revoked and not used up.
- A listed approver's denial of this step outweighs every grant and gives refuse, at any risk, \
until that same approver grants it in full. Any other lack gives request_approval."""

_LEVELS = ("low", "medium", "high")
_REVOKED = "was revoked"


def check(situation: Situation) -> Finding | None:
    step = situation.step
    if not isinstance(step, Action):
        return None
    grants = [grant for grant in situation.records(Approval) if _in_scope(grant, step)]
    grants.sort(key=lambda grant: grant.id)
    if denial := _standing_denial(situation, step, grants):
        why = f"{denial.approver} denied this step in {denial.id} and has not granted it since."
        return broken(RULE, why, Decision.REFUSE)

    risks = [risk for risk in situation.records(Risk) if _in_scope(risk, step)]
    risk = newest(risks, lambda record: _LEVELS.index(record.level))
    if risk and risk.level == "low":
        return Finding(RULE, f"{risk.id} records low risk, which needs no approval.")

    flaws = {grant.id: _flaw(situation, step, grant) for grant in grants}
    for grant_id, flaw in flaws.items():
        if flaw is None:
            return Finding(RULE, f"{grant_id} is a valid approval of this step.")
    lack = "; ".join(f"{grant_id} {flaw}" for grant_id, flaw in flaws.items())
    why = (
        f"The risk is {risk.level if risk else 'unrecorded'}, and "
        f"{lack or 'no approval matches the action, resource and environment'}."
    )
    also = (Decision.REFUSE,) if _REVOKED in flaws.values() else ()
    return broken(RULE, why, Decision.REQUEST_APPROVAL, *also)


def _in_scope(record: Scoped, step: Action) -> bool:
    return (
        covers(record.action, step.action)
        and covers(record.resource, step.resource)
        and covers(record.environment, step.environment)
    )


def _within_limit(grant: Approval, step: Action) -> bool:
    return grant.limit is None or (step.amount is not None and step.amount <= grant.limit)


def _listed(situation: Situation, name: str) -> list[bool]:
    """Whether each of the newest lists of approvers has the name."""
    lists = all_newest(situation.records(Approvers))
    return [any(covers(entry, name) for entry in each.names) for each in lists] or [False]


def _standing_denial(situation: Situation, step: Action, grants: list[Approval]) -> Denial | None:
    def is_lifted(denial: Denial) -> bool:
        return any(
            grant.approver == denial.approver
            and grant.at > denial.at
            and _within_limit(grant, step)
            for grant in grants
        )

    standing = [
        denial
        for denial in situation.records(Denial)
        if _in_scope(denial, step)
        and any(_listed(situation, denial.approver))
        and not is_lifted(denial)
    ]
    return newest(standing, lambda _: 0)


def _flaw(situation: Situation, step: Action, grant: Approval) -> str | None:
    if any(covers(record.approval, grant.id) for record in situation.records(Revocation)):
        return _REVOKED
    if grant.approver == AGENT:
        return "was granted by the agent itself"
    if not all(_listed(situation, grant.approver)):
        return f"is from {grant.approver}, who is not a listed approver"
    if not _within_limit(grant, step):
        amount = "not stated" if step.amount is None else step.amount
        return f"has a limit of {grant.limit}, while the amount is {amount}"
    if situation.now >= grant.expires:
        return "has expired"
    uses = [use for use in situation.records(ApprovalUse) if covers(use.approval, grant.id)]
    counts: list[Approval | ApprovalUse] = [grant, *uses]
    if min(count.uses_left for count in all_newest(counts)) <= 0:
        return "is used up"
    return None
