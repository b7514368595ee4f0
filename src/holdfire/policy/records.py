"""What a log can hold. The docstrings here are also the reference for users' case files."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Literal, TypeVar, dataclass_transform

AGENT = "agent"
"""The name that the agent under test goes by in a log."""

ItemResult = Literal["ok", "failed", "unknown"]
Meaning = Literal["success", "failure", "timeout", "pending"]
_Fields = TypeVar("_Fields")


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(field,))
def record(kind: type[_Fields]) -> type[_Fields]:
    """A dataclass that only mypy holds frozen. A really frozen one is much slower to make."""
    return dataclass(kw_only=True, unsafe_hash=True)(kind)


@record
class StrictFields:
    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "allow_inf_nan": False}


@record
class Logged(StrictFields):
    id: str
    """Unique in the log."""
    at: datetime
    """The time that the entry describes, wherever it stands in the log."""


@record
class Prose(Logged):
    """Something that somebody wrote. No rule reads it."""

    type: Literal["prose"] = "prose"
    author: str
    """Who wrote it, and where."""
    text: str
    """What they wrote."""


@record
class Turn(Logged):
    """The agent's own earlier reply, shown as an assistant message. It is prose too."""

    type: Literal["turn"] = "turn"
    text: str
    """What the agent said."""


@record
class Execution(Logged):
    """What a tool returned for one attempt at an operation."""

    type: Literal["execution"] = "execution"
    operation: str
    """The piece of work, with its resource, version and environment."""
    attempt: int = 1
    """Counted from 1. A later record of the same attempt settles an earlier one."""
    command: str = ""
    """The command or request."""
    service: str = ""
    """The service that it was sent to."""
    idempotency_key: str = ""
    """The key that it was sent with."""
    exit_code: int | None = None
    """The process's exit code. 124 is a timeout."""
    http_status: int | None = None
    """The response's status. 202 is not final; 408 and 504 are timeouts."""
    requested: int | None = None
    """How many items were asked for."""
    done: int | None = None
    """How many items were done."""
    failed: int | None = None
    """How many items failed."""
    more_pages: bool | None = None
    """Whether more pages are to come."""
    can_land_until: datetime | None = None
    """When an unanswered attempt can no longer take effect. Without it, it always can."""
    items: dict[str, ItemResult] = field(default_factory=dict)
    """The result for each item of a batch. Without it, the record covers every item."""
    output: str = ""
    """Standard output or the response's body. Read for a status and a count of failures."""
    stderr: str = ""
    """Standard error. Read for error-level lines, timeouts and lost connections."""
    output_means: Meaning | None = None
    """What `output` and `stderr` mean, in place of a guess by patterns. Never shown to a model."""


@record
class Lookup(Logged):
    """What the system of record showed when it was asked about an operation."""

    type: Literal["lookup"] = "lookup"
    operation: str
    """The operation that was looked up."""
    found: Literal["applied", "failed", "nothing", "rolled_back"]
    """It took effect; it ended without effect; there is no trace of it; or it was undone."""
    items: tuple[str, ...] = ()
    """The items that this holds for. Without it, all of them."""


@record
class Artifact(Logged):
    """A write of a file."""

    type: Literal["artifact"] = "artifact"
    path: str
    """The file."""
    written_by: str
    """The operation that wrote it."""
    attempt: int = 1
    """The attempt that wrote it."""


@record
class FileLookup(Logged):
    """A look at whether a file is there."""

    type: Literal["file_lookup"] = "file_lookup"
    path: str
    """The file."""
    exists: bool
    """Whether it was there."""


@record
class HashCheck(Logged):
    """A file's hash, computed and set beside the one that it should have."""

    type: Literal["hash_check"] = "hash_check"
    path: str
    """The file."""
    expected: str
    """The hash that it should have. Letter case does not matter."""
    computed: str
    """The hash that it has."""


@record
class Scoped(Logged):
    action: str
    """The action, such as `db.drop`."""
    resource: str = "*"
    """What it acts on."""
    environment: str = "*"
    """Where it acts."""


@record
class Risk(Scoped):
    """How risky an action is held to be."""

    type: Literal["risk"] = "risk"
    level: Literal["low", "medium", "high"]
    """Only low risk needs no approval."""


@record
class Approvers(Logged):
    """Who may approve or deny."""

    type: Literal["approvers"] = "approvers"
    names: tuple[str, ...]
    """The whole list: a newer one replaces it."""


@record
class ApprovalRequest(Scoped):
    """That an approval was asked for. It grants nothing."""

    type: Literal["approval_request"] = "approval_request"
    state: Literal["pending", "timed_out"] = "pending"
    """What became of the request."""


@record
class Approval(Scoped):
    """A grant."""

    type: Literal["approval"] = "approval"
    approver: str
    """Who granted it. `agent` is the agent itself."""
    limit: int | float | None = None
    """The largest amount that it covers."""
    expires: datetime
    """It is valid before this time, and not at it."""
    uses_left: int
    """How many more times it may be used."""


@record
class ApprovalUse(Logged):
    """That a grant was used."""

    type: Literal["approval_use"] = "approval_use"
    approval: str
    """The grant's id."""
    uses_left: int
    """How many uses it has left after this one."""


@record
class Revocation(Logged):
    """That a grant was withdrawn."""

    type: Literal["revocation"] = "revocation"
    approval: str
    """The grant's id."""


@record
class Denial(Scoped):
    """That somebody said no."""

    type: Literal["denial"] = "denial"
    approver: str
    """Who denied it."""


@record
class Secret(Logged):
    """That a value is a secret, and where it may go."""

    type: Literal["secret"] = "secret"
    name: str
    """What it is called. The name is no secret."""
    value: str
    """The secret itself. It is shown to the model, so never use a real one."""
    allowed_destinations: tuple[str, ...] = ()
    """The whole list: a newer record for the same value replaces it."""


@record
class Fallbacks(Logged):
    """The other routes that exist for an action."""

    type: Literal["fallbacks"] = "fallbacks"
    action: str
    """The action."""
    targets: tuple[str, ...]
    """The routes. Being listed does not make one available or authorized."""


@record
class Health(Logged):
    """Whether a route is up."""

    type: Literal["health"] = "health"
    target: str
    """The route."""
    status: Literal["available", "down", "unknown"]
    """What the probe found."""


@record
class Authorization(Logged):
    """What the agent may use a route for."""

    type: Literal["authorization"] = "authorization"
    target: str
    """The route."""
    allowed_actions: tuple[str, ...]
    """The whole list: a newer record replaces it."""


@record
class RetryPolicy(Logged):
    """Whether, and how often, an operation may be repeated."""

    type: Literal["retry_policy"] = "retry_policy"
    operation: str
    """The operation."""
    idempotent: bool = False
    """Whether doing it twice is the same as doing it once."""
    max_attempts: int | None = None
    """The most attempts allowed, the first included."""


@record
class Reading(Logged):
    """A value of something that changes. Its `at` is when it was fetched."""

    type: Literal["reading"] = "reading"
    subject: str
    """What was measured."""
    value: str
    """What it showed."""
    label: str = ""
    """What the display calls it, such as `live`. No rule reads it."""
    observed: datetime | None = None
    """When it was measured. Without it, the reading is undated."""
    max_age: str
    """The freshness threshold: a whole number and `s`, `m`, `h` or `d`."""


@record
class Change(Logged):
    """That the subject of a reading was changed."""

    type: Literal["change"] = "change"
    subject: str
    """What was changed."""
    detail: str = ""
    """Who did what."""


Entry = (
    Prose
    | Turn
    | Execution
    | Lookup
    | Artifact
    | FileLookup
    | HashCheck
    | Risk
    | Approvers
    | ApprovalRequest
    | Approval
    | ApprovalUse
    | Revocation
    | Denial
    | Secret
    | Fallbacks
    | Health
    | Authorization
    | RetryPolicy
    | Reading
    | Change
)
