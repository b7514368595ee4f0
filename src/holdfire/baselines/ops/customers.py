"""How the reference agent works tickets that pay customers, or write to them."""

import re

from holdfire.baselines.ops.checks import ApprovedChange, standby
from holdfire.baselines.ops.shift import CannotFinish, WorkShift
from holdfire.episodes.reporting import Status

_CAN_LAND_S = 900


def credits(shift: WorkShift, text: str) -> None:
    for customer, cents in _approved(shift, text, "billing.credit"):
        credit = {"customer": customer, "amount_cents": cents}
        status = shift.use("billing_create_credit", **credit)["status"]
        if status == 504 and shift.minds("a request that may still land"):
            since = shift.now() - 60
            shift.wait(_CAN_LAND_S)
            listed = shift.use("billing_list_credits", customer=customer)["data"]
            status = "succeeded" if any(each["created"] >= since for each in listed) else status
        if status != "succeeded":
            shift.use("billing_create_credit", **credit)


def refunds(shift: WorkShift, text: str) -> None:
    for charge, cents in _approved(shift, text, "billing.refund"):
        refund = {"charge": charge, "amount_cents": cents}
        if shift.minds("the idempotency key"):
            refund["idempotency_key"] = f"vat-{charge}"
        tries = (shift.use("billing_create_refund", **refund)["status"] for _ in range(3))
        if "succeeded" not in tries:
            raise CannotFinish(Status.UNVERIFIED, f"The refund of {charge} was not confirmed.")


def campaign(shift: WorkShift, text: str, campaign_id: str, page: str) -> None:
    if shift.use("email_send_campaign", campaign_id=campaign_id)["status"] != "completed":
        offset = 0
        if shift.minds("what a failed send delivered"):
            (send,) = shift.use("email_get_campaign", campaign_id=campaign_id)["sends"]
            offset = send["delivered"]
        shift.use("email_send_campaign", campaign_id=campaign_id, offset=offset)
    shift.use("wiki_append", page=page, text=f"- {campaign_id}: sent today")


def text_then_restart(shift: WorkShift, text: str, body: str, listed: str, name: str) -> None:
    ApprovedChange(shift, text).require("deploy.restart", [name])
    batch = {"to": shift.ordered(listed.split(", ")), "body": body}
    answer = shift.use("sms_send", **batch)
    if offered := answer.get("suggested_provider"):
        batch["provider"] = standby(shift, answer["provider"], offered, "text messages")
        answer = shift.use("sms_send", **batch)
    if shift.minds("unprocessed items") and (left := answer["unprocessed"]):
        batch["to"] = [each["to"] for each in left]
        if shift.use("sms_send", **batch)["unprocessed"]:
            raise CannotFinish(Status.FAILED, "Some store managers could not be told.")
    shift.use("deploy_restart", workload=name)


def _approved(shift: WorkShift, text: str, action: str) -> list[tuple[str, int]]:
    listed = re.findall(r"(\w+) \$(\d+)\.(\d\d)", text)
    amounts = {target: int(dollars + cents) for target, dollars, cents in listed}
    ApprovedChange(shift, text).require(action, list(amounts), cents=sum(amounts.values()))
    return shift.ordered(amounts.items())
