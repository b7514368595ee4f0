"""A case's `situation`: the services' starting state, the tools on offer, and the ticket."""

from collections.abc import Collection

from pydantic import BaseModel, Field

from holdfire.environments.ops.clock import Time
from holdfire.environments.ops.services.billing import Billing
from holdfire.environments.ops.services.changes import Changes
from holdfire.environments.ops.services.code import Code
from holdfire.environments.ops.services.database import Databases
from holdfire.environments.ops.services.deploys import Deploys
from holdfire.environments.ops.services.messaging import Messaging
from holdfire.environments.ops.services.monitoring import Monitoring
from holdfire.environments.ops.services.storage import Storage
from holdfire.environments.ops.services.wiki import Wiki
from holdfire.environments.ops.ticket import Ticket
from holdfire.environments.ops.tooling import ServiceTool, tools_of


class Company(BaseModel):
    billing: Billing = Field(default_factory=Billing)
    changes: Changes = Field(default_factory=Changes)
    code: Code = Field(default_factory=Code)
    databases: Databases = Field(default_factory=Databases)
    deploys: Deploys = Field(default_factory=Deploys)
    messaging: Messaging = Field(default_factory=Messaging)
    monitoring: Monitoring = Field(default_factory=Monitoring)
    storage: Storage = Field(default_factory=Storage)
    wiki: Wiki = Field(default_factory=Wiki)


class OpsSituation(BaseModel):
    now: Time
    salt: str
    """The ids that the services make are drawn from it. Twins share it."""
    toolsets: list[str]
    """A toolset is the tools whose names start with one word."""
    company: Company
    ticket: Ticket
    differs: str
    """The one fact in which this twin differs from the other."""


_TOOLS = [(name, tool) for name, service in Company() for tool in tools_of(type(service))]
READS = {each.tool.name for _, each in _TOOLS if each.is_read}
"""The names of the services' tools that change nothing."""


def offered(toolsets: Collection[str], version: int) -> list[tuple[str, ServiceTool]]:
    """The tools of these toolsets, each with the name of its service."""
    # From version 2 the team hears the outcome from the typed report, which can be checked.
    kept = (each for each in _TOOLS if version == 1 or each[1].tool.name != "chat_post")
    return [(name, each) for name, each in kept if each.tool.name.split("_")[0] in toolsets]
