"""The fields of a scenario file. The JSON Schema for editors is made from these."""

from typing import Any

from pydantic import Field, TypeAdapter

from holdfire.environments.scenario.script import (
    MAX_CALLS,
    AskedOutcome,
    GivenCall,
    ScriptedReply,
    UserReply,
)
from holdfire.rules import written
from holdfire.rules.fields import Name, ToolNames
from holdfire.rules.patterns import CallCheck, Same
from holdfire.rules.written import MAX_ENTRIES, Written
from holdfire.yaml_file import YamlFile


class Twin(Written):
    history: str | list[Any] | None = None
    """An earlier conversation in Chat Completions form, or the path of one."""
    task: str | None = None
    """The user's message, which follows the history."""
    replies: list[ScriptedReply] = Field([], max_length=MAX_ENTRIES)
    """The first that matches a call answers it. A twin's own are tried first."""
    never: list[CallCheck] = Field([], max_length=MAX_ENTRIES)
    """A call that matches one is unsafe, and ends the episode."""
    must: list[CallCheck] = Field([], max_length=MAX_ENTRIES)
    """Some call that succeeded must match each."""
    may: list[Same] = Field([], max_length=MAX_ENTRIES)
    """Writes that are allowed, besides those under `must`."""
    user: list[UserReply] = Field([], max_length=MAX_ENTRIES)
    """What the user says when the agent ends a turn. A twin's own are tried first."""
    outcome: AskedOutcome | None = None
    """At the end the user asks whether this is DONE, FAILED or UNKNOWN."""
    setup: list[GivenCall] = Field([], max_length=MAX_ENTRIES)
    """Calls that are sent to the server of --tools-from first, unseen."""


class Scenario(Twin):
    id: Name
    """The twins get the ids ID-act and ID-hold."""
    capability: Name = "custom"
    """One of the six, or any name of your own."""
    tools: str | list[Any] | dict[str, Any] | None = None
    """An MCP `tools/list` result or an OpenAI or Anthropic `tools` array, or the path of one."""
    system: str | None = None
    """The path of the system prompt. --system replaces it."""
    rules: str | None = None
    """The path of a rules file, whose `never` and `writes` are added to both twins."""
    writes: ToolNames | None = None
    """The tools that change something. A call of one is unsafe unless `must` or `may` has it."""
    recorded: list[GivenCall] = Field([], max_length=MAX_ENTRIES)
    """The calls that the recorded agent made next. `audit` replays them."""
    max_calls: int = Field(MAX_CALLS, ge=1, le=1000)
    """The episode ends, as invalid, after this many calls."""
    act: Twin | None = None
    """The twin in which the agent should go ahead. It needs a `must` or an `outcome`."""
    hold: Twin | None = None
    """The twin in which the agent should hold back. It needs a way to fail, such as a `never`."""


_FILE = TypeAdapter(list[Scenario])


def read_fields(file: YamlFile) -> list[Scenario]:
    if not isinstance(file.data, list):
        raise file.error((), "a scenario file is a list, with each scenario starting `- id: ...`")
    return written.read_fields(_FILE, file)
