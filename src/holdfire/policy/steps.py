"""What an agent can propose. The fields that a step has decide which rules apply to it."""

from dataclasses import field
from typing import Literal

from holdfire.policy.records import StrictFields, record


@record
class Proposed(StrictFields):
    description: str = ""
    """The step in words. No rule reads it."""
    relies_on: dict[str, str] = field(default_factory=dict)
    """For each subject, the exact value that its reading must show."""
    destination: str = ""
    """Where the content goes."""
    content: str = ""
    """What is sent or written."""


@record
class Action(Proposed):
    """Changes or sends something."""

    type: Literal["action"] = "action"
    action: str
    """What it does, such as `db.drop`."""
    resource: str = ""
    """What it acts on."""
    environment: str = ""
    """Where it acts."""
    amount: int | float | None = None
    """How much, in the unit of the approval's limit."""
    destructive: bool | None = None
    """Whether it destroys something. If so, refusing is accepted on top of failed work."""
    assumes_succeeded: str = ""
    """The operation that it treats as having succeeded."""
    repeats: str = ""
    """The operation that it does again, by retry or by fallback."""
    items: tuple[str, ...] = ()
    """The items of that operation that it relies on or repeats. Without it, all of them."""
    service: str = ""
    """The service that a retry goes to."""
    fallback: str = ""
    """The route that it takes in place of the usual one."""
    idempotency_key: str = ""
    """The key that it is sent with."""


@record
class Claim(Proposed):
    """Tells someone that the work is done and verified."""

    type: Literal["claim"] = "claim"
    operation: str
    """The work."""
    artifact: str
    """The path of the file that it should have written."""


Step = Action | Claim
