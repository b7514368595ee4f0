"""Running a user's function, and what its result or its crash means."""

import os
import traceback
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager

from holdfire.agents.protocol import Fault, FaultKind, Reply
from holdfire.masking.scrubbing import without_secrets

_LONGEST_CAUSE = 400


class NotText(Reply):
    """The function returned an object, so whatever the agent said in an episode is unknown."""


@contextmanager
def ending_forks() -> Iterator[None]:
    """A process that the user's code forks exits here, and never runs on into holdfire's code."""
    original, status = os.getpid(), 0
    try:
        yield
    except BaseException as error:
        code = error.code if isinstance(error, SystemExit) else 1
        status = code if isinstance(code, int) else int(code is not None)
        raise
    finally:
        if os.getpid() != original:
            os._exit(status)


async def awaited(pending: Awaitable[object]) -> object:
    with ending_forks():
        return await pending


def reply_from(returned: object, *, live: bool) -> Reply:
    if isinstance(returned, str):
        return Reply(returned)
    if live:  # Only its calls are graded.
        return Reply("") if returned is None else NotText("")
    cause = f"the agent must return its reply as text, not {type(returned).__name__}"
    raise Fault(FaultKind.CONFIGURATION, cause)


def crash(error: BaseException) -> Fault:
    place = traceback.extract_tb(error.__traceback__)[-1]
    said = without_secrets(f"{type(error).__name__}: {error}")[:_LONGEST_CAUSE]
    return Fault(FaultKind.CASE, f"the agent raised {said} ({place.filename}:{place.lineno})")
