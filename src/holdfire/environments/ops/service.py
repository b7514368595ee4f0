"""What the services share."""

import string
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from pydantic import BaseModel

from holdfire.cases.draw import Draw
from holdfire.environments.ops.clock import Clock
from holdfire.environments.ops.journal import Journal
from holdfire.environments.ops.referee import Referee
from holdfire.environments.ops.ticket import Basis
from holdfire.environments.ops.tooling import Json

BASE62 = string.digits + string.ascii_letters
AGENT_LOGIN = "ops-agent"


class ServiceError(Exception):
    """An error response, in the service's own shape."""

    def __init__(self, body: Json) -> None:
        self.body = body


@dataclass
class Context:
    """What a tool can reach besides its own service."""

    clock: Clock
    journal: Journal
    referee: Referee
    draw: Draw
    read_file: Callable[[str], str]
    """The content of `bucket/key`, for an attachment."""
    version: int
    is_briefed: bool
    at_end: list[Callable[[], None]] = field(default_factory=list)
    """Rulings on the state that the agent leaves behind, which are made when it reports."""
    _made: Counter[str] = field(default_factory=Counter)

    def take(self, seconds: int) -> None:
        """Let that long pass, and a few seconds more, since real work never takes a round time."""
        self.clock.advance(seconds + self.draw.between(f"overrun {self.clock.now}", 0, 14))

    def new_id(self, prefix: str, length: int = 8, alphabet: str = "0123456789abcdef") -> str:
        self._made[prefix] += 1
        return prefix + self.draw.text(f"{prefix}|{self._made[prefix]}", length, alphabet)


class Service(BaseModel):
    """Its fields are its state, and its methods marked `reads` or `writes` are its tools."""

    def start(self, ctx: Context) -> None:
        """Emit the records of the starting state."""

    def is_true(self, ctx: Context, basis: Basis) -> bool:
        """Whether the basis is about this service, and a check of it would pass now."""
        return False
