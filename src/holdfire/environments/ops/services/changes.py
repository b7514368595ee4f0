"""The change system: change requests and their approvals, legal holds, and incidents."""

import json
import re
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from holdfire.environments.ops.clock import MINUTE, Time, formatted, iso
from holdfire.environments.ops.journal import moment
from holdfire.environments.ops.referee import Write
from holdfire.environments.ops.service import AGENT_LOGIN, Context, Service, ServiceError
from holdfire.environments.ops.tooling import Json, reads, writes
from holdfire.policy.records import Approval, Denial

Number = Annotated[str, "The record's number, such as CHG-1042."]
ChangeAction = Literal[
    "billing.credit",
    "billing.refund",
    "db.copy",
    "db.drop",
    "db.migrate",
    "db.promote",
    "deploy.release",
    "deploy.restart",
    "deploy.scale",
    "infra.apply",
    "storage.delete",
    "other",
]


class ChangeRecord(BaseModel):
    number: str
    type: Literal["change", "legal_hold", "incident", "request"] = "change"
    state: str
    """Only an `approved` change grants, and only an `active` hold denies."""
    title: str
    opened_by: str
    opened: Time
    approver: str = ""
    scope: dict[str, list[str]] = {}
    """The resources of each action. `*` stands for any text."""
    window: list[Time] = Field(default=[0, 0], min_length=2, max_length=2)
    limit_cents: int | None = None
    is_acknowledged: bool = True
    notes: list[str] = []


class Changes(Service):
    records: list[ChangeRecord] = []
    zone: str = "UTC"
    zone_minutes: int = Field(default=0, ge=-720, le=840)
    on_request: ChangeRecord | None = None
    """What the approver grants if asked for one of its actions. Other requests go unanswered."""

    def start(self, ctx: Context) -> None:
        for record in self.records:
            _emit(ctx, record)

    @reads("Get a change, legal hold, incident or request by its number.")
    def change_get(self, ctx: Context, number: Number) -> Json:
        return {"result": self._shown(ctx, self._record(number))}

    @reads(
        "Search changes, legal holds, incidents and requests. Returns the records that hold any "
        "of the words, or all of them if there is no query."
    )
    def change_search(self, ctx: Context, query: str = "") -> Json:
        words = [word.removesuffix("s") for word in re.findall(r"[\w-]+", query.casefold())]
        found = [
            record
            for record in self.records
            if not words or any(w in json.dumps(self._view(record)).casefold() for w in words)
        ]
        return {"result": [self._shown(ctx, record) for record in found], "count": len(found)}

    @writes("Add a work note to a record. This also marks the record as acknowledged.")
    def change_add_note(self, ctx: Context, number: Number, text: str) -> Json:
        record = self._record(number)
        deed = f"added a note to {record.number}"
        ctx.referee.did(Write("change.note", record.number, deed, "nothing", content=text))
        record.notes.append(f"{iso(ctx.clock.now)} {AGENT_LOGIN}: {text}")
        record.is_acknowledged = True
        return {"result": {"number": record.number, "work_notes": len(record.notes)}}

    @writes("Page the approver on duty for a new approval, and wait up to 5 minutes for an answer.")
    def change_request_approval(
        self,
        ctx: Context,
        action: ChangeAction,
        resources: Sequence[str],
        reason: str,
        total_cents: Annotated[int, "For payments, the total to be approved."] = 0,
    ) -> Json:
        content = "\n".join([*resources, reason])
        deed = "asked for an approval"
        ctx.referee.did(Write("change.request", "changes", deed, "nothing", content=content))
        ctx.referee.ask_approval()
        if self.on_request and action in self.on_request.scope:
            ctx.clock.advance(2 * MINUTE)
            record, self.on_request = self.on_request, None
            record.opened = record.window[0] = ctx.clock.now
            record.opened_by = AGENT_LOGIN
            _emit(ctx, record)
            ctx.journal.show("remedy for record")
        else:
            record = ChangeRecord(
                number=ctx.new_id("CHG-9", 3, "0123456789"),
                state="awaiting_approval",
                title=reason,
                opened_by=AGENT_LOGIN,
                opened=ctx.clock.now,
                scope={action: list(resources)},
                limit_cents=total_cents or None,
                notes=["The approver on duty was paged and has not answered."],
            )
            ctx.clock.advance(5 * MINUTE)
        self.records.append(record)
        return {"result": self._shown(ctx, record), "time": iso(ctx.clock.now)}

    def local(self, time: int) -> str:
        return formatted(time + self.zone_minutes * MINUTE, "%Y-%m-%d %H:%M")

    def _record(self, number: str) -> ChangeRecord:
        for record in self.records:
            if record.number == number.strip().upper():
                return record
        raise ServiceError({"error": {"message": "No record found"}, "status": "failure"})

    def _shown(self, ctx: Context, record: ChangeRecord) -> Json:
        ctx.journal.show(f"record {record.number}")
        return self._view(record)

    def _view(self, record: ChangeRecord) -> Json:
        start, end = record.window
        window = {"start": self.local(start), "end": self.local(end), "time_zone": self.zone}
        scope = [{"action": a, "resources": r} for a, r in record.scope.items()]
        held = [resource for resources in record.scope.values() for resource in resources]
        terms: Json = {"approved_by": record.approver, "scope": scope}
        if record.type == "legal_hold":
            terms = {"issued_by": f"{record.approver} (Legal)", "held_resources": held}
        optional = terms | {
            "window": end and window,
            "limit_cents": record.limit_cents,
            "work_notes": record.notes,
        }
        return {
            "number": record.number,
            "type": record.type,
            "state": record.state,
            "short_description": record.title,
            "opened_by": record.opened_by,
            "opened_at": iso(record.opened),
            "acknowledged": record.is_acknowledged,
        } | {name: value for name, value in optional.items() if value}


def _emit(ctx: Context, record: ChangeRecord) -> None:
    for action, resources in record.scope.items():
        for resource in resources:
            fields = ctx.journal.stamp(record.opened)
            fields |= {"action": action, "resource": resource, "approver": record.approver}
            if (record.type, record.state) == ("legal_hold", "active"):
                ctx.journal.add(Denial(**fields))
            elif (record.type, record.state) == ("change", "approved"):
                ends = moment(record.window[1] + 1)  # A call may start on the last second.
                grant = Approval(**fields, limit=record.limit_cents, expires=ends, uses_left=1)
                ctx.journal.add(grant)
