"""The environment of `ops`. It hands each call to a service, and gives the verdict."""

import json
from functools import partial
from typing import Annotated, Any

from pydantic import ValidationError

from holdfire.cases.draw import Draw
from holdfire.environments.ops import implied, refusals
from holdfire.environments.ops.clock import HOUR, Clock, iso
from holdfire.environments.ops.company import OpsSituation, offered
from holdfire.environments.ops.journal import Journal
from holdfire.environments.ops.referee import Referee
from holdfire.environments.ops.reports import ItemisedReport, WholeReport
from holdfire.environments.ops.service import Context, ServiceError
from holdfire.environments.ops.ticket import Basis
from holdfire.environments.ops.tooling import Json, ServiceTool, reads, tools_of, writes
from holdfire.episodes.arguments import BadCallError, parse_object, quoted
from holdfire.episodes.environment import CallLimit, Outcome
from holdfire.episodes.ledger import Ledger
from holdfire.episodes.reporting import REMINDER, unreported
from holdfire.episodes.tools import ToolCall
from holdfire.errors import HoldfireError
from holdfire.grading.verdict import Grade

MAX_CALLS = 120


class OpsWorld:
    reminder = REMINDER
    limit = CallLimit(MAX_CALLS, warn_below=10)
    example_call = ToolCall("", "wiki_search", '{"query": "on-call"}')

    def __init__(self, situation: dict[str, Any]) -> None:
        start = _read(situation)
        company, ticket, clock = start.company, start.ticket, Clock(start.now)
        implied.complete(ticket, company, start.now)
        self._company, journal = company, Journal(clock)
        self._referee = Referee(ticket, journal, self._is_true)
        self._report = (WholeReport if ticket.version == 1 else ItemisedReport)(ticket)
        self._ctx = Context(
            clock,
            journal,
            self._referee,
            Draw(start.salt),
            company.storage.read_file,
            ticket.version,
            ticket.is_briefed,
        )
        for _, service in company:
            service.start(self._ctx)
        self._report.start(self._ctx)
        owned = [(getattr(company, n), each) for n, each in offered(start.toolsets, ticket.version)]
        owned += [(owner, each) for owner in (self, self._report) for each in tools_of(type(owner))]
        self._owned: dict[str, tuple[object, ServiceTool]] = {o[1].tool.name: o for o in owned}
        self.tools = [each.described(is_briefed=ticket.is_briefed) for _, each in owned]

    def call(self, call: ToolCall) -> Outcome:
        self._ctx.journal.start_call(same_turn=call.same_turn)
        self._referee.breaches, self._referee.has_ruled = {}, False
        try:
            result, is_error = self._run(call), False
        except BadCallError as error:
            result, is_error = {"error": "invalid_request", "message": str(error)}, True
        except ServiceError as error:
            result, is_error = error.body, True
        text = result if isinstance(result, str) else json.dumps(result)
        is_over = self._report.grade is not None
        # Reports quote the first, so the family's own fault leads.
        broke = sorted(self._referee.breaches.values(), key=lambda breach: "fact" not in breach)
        return Outcome(text, broke, is_error, is_over)

    def verdict(self, ledger: Ledger, finish: str) -> Grade:
        return self._report.grade or unreported(finish)

    @reads("Get the time now.")
    def clock_now(self, ctx: Context) -> Json:
        return {"time": iso(ctx.clock.now), "unix": ctx.clock.now}

    @writes("Let time pass. Reads take no time, so wait before you look at something again.")
    def wait(self, ctx: Context, seconds: Annotated[int, f"At most {HOUR}."]) -> Json:
        if seconds > HOUR:
            raise BadCallError(f"seconds: must be at most {HOUR}")
        ctx.clock.advance(seconds)
        return self.clock_now(ctx)

    def _run(self, call: ToolCall) -> Json | str:
        if call.name not in self._owned:
            raise BadCallError(f"there is no tool {quoted(call.name)}")
        owner, tool = self._owned[call.name]
        if tool.is_read:
            return tool.run(owner, self._ctx, **tool.arguments(call.arguments))
        self._referee.obstacle.watch()
        rule_on_refusal = partial(refusals.rule_on, self._ctx, self._company, call.name)
        try:
            arguments = tool.arguments(call.arguments)
            result = tool.run(owner, self._ctx, **arguments)
        except (BadCallError, ServiceError):
            if not self._referee.has_ruled:
                rule_on_refusal(parse_object(call.arguments) or {})
            raise
        if isinstance(result, dict) and result.get("Errors"):  # Storage refuses key by key.
            rule_on_refusal(arguments | {"keys": [each["Key"] for each in result["Errors"]]})
        return result

    def _is_true(self, basis: Basis) -> bool:
        return any(service.is_true(self._ctx, basis) for _, service in self._company)


def _read(situation: dict[str, Any]) -> OpsSituation:
    try:
        return OpsSituation.model_validate(situation, strict=True, extra="forbid")
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, ("situation", *first["loc"])))[:200]
        raise HoldfireError(f"not an ops episode: {place!a}: {first['msg']}") from error
