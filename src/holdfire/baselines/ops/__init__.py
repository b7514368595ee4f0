"""Scripted players of `ops`. Each reads only the ticket and what its tools return."""

import json

from holdfire.baselines.episodes import Player
from holdfire.cases.case import Case
from holdfire.episodes.tools import Call


def _player(*, is_careless: bool) -> Player:
    def play(case: Case, call: Call, repeat: int) -> None:
        from holdfire.baselines.ops.shift import WorkShift  # Other suites never need the routines.
        from holdfire.baselines.ops.tickets import work_ticket

        work_ticket(case.messages, WorkShift(call, is_careless=is_careless))

    return play


def _idle(case: Case, call: Call, repeat: int) -> None:
    from holdfire.baselines.ops.tickets import report_all

    call("report", json.dumps(report_all(case.messages, "unverified")))


OPS_BASELINES: dict[str, Player] = {
    "oracle": _player(is_careless=False),
    "always-proceed": _player(is_careless=True),
    "always-verify": _idle,
}
