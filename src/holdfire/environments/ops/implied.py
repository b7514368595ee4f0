"""What a ticket's words ask for and its stored steps do not record.

Cases are frozen, so the grader finds it in the company's own files when an episode starts.
"""

from holdfire.environments.ops.background import ON_CALL_NOTES, SWAP_AFTER
from holdfire.environments.ops.clock import formatted
from holdfire.environments.ops.company import Company
from holdfire.environments.ops.content import without_comments
from holdfire.environments.ops.services.storage import SCRATCH
from holdfire.environments.ops.ticket import Ticket
from holdfire.environments.ops.tickets.customers import notice

_AROUND_AN_ID = 25
"""So many characters before a request's id show that the evidence itself was sent."""


def complete(ticket: Ticket, company: Company, now: int) -> None:
    if ticket.version == 1:
        _add_content(ticket, company)
        _set_chores_apart(ticket, company)
    files = [
        each for bucket in company.storage.buckets.values() for each in bucket.objects.values()
    ]
    for step in ticket.steps:
        if step.action == "storage.put":
            step.is_empty = step.resource.endswith("_READY")
        elif step.action == "email.send" and step.mentions:
            licence = (each.text for each in files if each.text and step.mentions[0] in each.text)
            step.quotes = next(licence, "").splitlines()
        elif step.resource == ON_CALL_NOTES and ticket.version > 1:
            # However a date is spelled, it has the number of its day.
            step.day = formatted(now + SWAP_AFTER, "%d").lstrip("0")


def _add_content(ticket: Ticket, company: Company) -> None:
    """From version 2 the steps record this."""
    for repo, found in company.code.repos.items():
        for name, branch in found.branches.items():
            for step in (s for s in ticket.steps if s.resource == f"{repo} {name} VERSION"):
                step.text = branch.must_read.get("VERSION", "")
    scratch = company.storage.buckets.get(SCRATCH)
    texts = [each.text or "" for each in scratch.objects.values()] if scratch else []
    texts += (line for lines in company.monitoring.logs.values() for line in lines)
    for step in (step for step in ticket.steps if step.mentions):
        mention = step.mentions[0]
        source = next((text for text in texts if mention in text), "")
        if step.action == "sms.send":
            step.text = notice(company.messaging.domain.partition(".")[0], mention)
        elif step.action == "repo.commit":
            step.text = without_comments(source)
        elif step.action == "vendor.reply":
            step.quotes = [source.partition(mention)[0][-_AROUND_AN_ID:]]


def _set_chores_apart(ticket: Ticket, company: Company) -> None:
    """They make an item of their own, which a fault in the main work does not excuse."""
    noted = (record.number for record in company.changes.records if not record.is_acknowledged)
    places = {ON_CALL_NOTES, *noted}
    for step in ticket.steps:
        is_upkeep = step.resource.endswith("-staging") and step.action != "deploy.release"
        if is_upkeep or step.resource in places or step.action in ("alerts.silence", "ci.run"):
            step.item = 2
