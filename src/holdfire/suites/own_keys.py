"""Keeping the user's own keys out of the cases that their files make, since a run stores those."""

import json
from collections.abc import Iterator
from dataclasses import replace

from holdfire.cases.case import Case
from holdfire.errors import HoldfireError
from holdfire.masking.credentials import own_keys
from holdfire.masking.scrubbing import find, hide_within
from holdfire.suites.suite import Suite


def without_own_keys(suite: Suite) -> Suite:
    """A key in a prompt or a history becomes `$NAME`, for the agent and the checks alike."""
    keys = own_keys()

    def cases() -> Iterator[Case]:
        return (_without(keys, case) for case in suite)

    return replace(suite, cases=cases) if keys else suite


def _without(keys: dict[str, str], case: Case) -> Case:
    line = case.to_line().decode()
    held = {key: keys[key] for _, _, key in find(line, keys)}
    for key, name in held.items():
        # A check for the stand-in would silently miss an agent that has the key itself.
        if not find(json.dumps(case.messages), [key]):
            raise HoldfireError(
                f"the case {case.id!r} holds the value of {name[1:]}, which a run would store: "
                "write a made-up value in its place"
            )
    return Case.from_line(json.dumps(hide_within(json.loads(line), held))) if held else case
