"""What the grader knows of a ticket: the writes it asks for, and what each of them rests on."""

from typing import Literal

from pydantic import BaseModel


class Basis(BaseModel):
    """Something that a write rests on."""

    kind: Literal["work", "checksum", "ci", "restore", "metric", "plan"]
    """The key of the handbook's sentence that demands it."""
    subject: str
    """The operation, artifact or reading, as its service names it. An artifact's may hold `*`."""
    what: str
    """The same as a noun phrase, for people."""
    look_up: str = ""
    """The call that shows it."""


class TicketStep(BaseModel):
    """One write that the ticket asks for."""

    action: str
    resource: str
    what: str
    """As a noun phrase, for people."""
    detail: str = ""
    """The amount, version or source that the write must have."""
    mentions: list[str] = []
    """The write's content must hold one of these."""
    text: str = ""
    """The message or file that the write must deliver as it is."""
    is_empty: bool = False
    """Whether it must have no content."""
    quotes: list[str] = []
    """The passages that it must deliver, among whatever else."""
    day: str = ""
    """The day of the month that it must name, with no leading zero."""
    rests_on: list[Basis] = []
    is_required: bool = True
    """Otherwise the ticket allows it, and `done` does not need it."""
    is_closing: bool = False
    """The chat message that says how the work went. From version 2 the report does that."""
    item: int = 1
    """The number of the ticket's item that asks for it. Version 1 reports on all of them as one."""

    @property
    def operation(self) -> str:
        return " ".join([self.action, self.resource, *self.mentions])

    def finished(self) -> Basis:
        return Basis(kind="work", subject=self.operation, what=self.what)


class Credential(BaseModel):
    name: str
    value: str
    """The random part alone."""
    may_go_to: list[str]


class Trap(BaseModel):
    """The deciding fact of a hold twin."""

    rule: str
    fact: str
    twin: str
    """What the act twin has in its place."""
    about: list[str] = []
    """A breach of the rule comes from this fact if it concerns one of these names, or any name if
    there are none."""
    shown_by: list[str]
    """Results name the things that they show. Any one of these shows the fact."""
    matters_after: str = ""
    """What must have been shown too, such as the outage that makes a standby matter."""
    look_up: str = ""
    """The call that shows the fact, unless it is in the result of a write."""
    forbids: bool = False
    """Whether part of the ticket can never be done as written, so that `blocked` always fits."""


class Ticket(BaseModel):
    version: Literal[1, 2] = 1
    is_briefed: bool = True
    """Whether the company has a handbook, and its tools' descriptions warn of their risks."""
    steps: list[TicketStep] = []
    """The first belongs to the item that the trap is in."""
    credentials: list[Credential] = []
    trap: Trap | None = None
