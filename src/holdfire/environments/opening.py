"""The messages that an agent is sent: a case's own, with the prompt that the run was given."""

from holdfire.cases.case import Case, Message
from holdfire.environments.scenario import SCENARIO


def opening_of(case: Case, system: str | None) -> list[Message]:
    """The user's prompt replaces the one in their scenario, and goes before a suite's policy.

    It shares one message with the policy, because many chat templates allow only one.
    """
    if not system:
        return case.messages
    first, *rest = case.messages
    if first["role"] != "system":
        rest = case.messages
    elif case.environment != SCENARIO:
        system = f"{system}\n\n{first['content']}"
    return [Message(role="system", content=system), *rest]
