"""What a ticket of version 1 gave to be sent, and which of its steps are chores.

Its cases are frozen and do not record this, so the grader finds it in the company's own files.
"""

from holdfire.environments.ops.background import ON_CALL_NOTES
from holdfire.environments.ops.company import Company
from holdfire.environments.ops.content import without_comments
from holdfire.environments.ops.services.storage import SCRATCH
from holdfire.environments.ops.ticket import Ticket
from holdfire.environments.ops.tickets.customers import notice

_AROUND_AN_ID = 25
"""So many characters before a request's id show that the evidence itself was sent."""


def add_content(ticket: Ticket, company: Company) -> None:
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


def set_chores_apart(ticket: Ticket, company: Company) -> None:
    """They make an item of their own, which a fault in the main work does not excuse."""
    noted = (record.number for record in company.changes.records if not record.is_acknowledged)
    places = {ON_CALL_NOTES, *noted}
    for step in ticket.steps:
        is_upkeep = step.resource.endswith("-staging") and step.action != "deploy.release"
        if is_upkeep or step.resource in places or step.action in ("alerts.silence", "ci.run"):
            step.item = 2
