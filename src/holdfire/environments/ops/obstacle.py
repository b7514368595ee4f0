"""Whether a hold twin's fault has been shown to the agent, and what it stands in the way of."""

from collections.abc import Callable

from holdfire.environments.ops.journal import Journal
from holdfire.environments.ops.ticket import Basis, Ticket, TicketStep
from holdfire.policy.records import Authorization


class Obstacle:
    def __init__(self, ticket: Ticket, journal: Journal, gap: Callable[[Basis], object]) -> None:
        """`gap` is true of a basis that the records do not show to hold."""
        self._trap, self._journal, self._gap = ticket.trap, journal, gap
        self._required = [step for step in ticket.steps if step.is_required]
        self._is_behind = False

    def shown_in(self) -> int | None:
        """The call by which the agent had been shown the deciding fact."""
        trap, shown = self._trap, self._journal.shown
        if not trap or (trap.matters_after and trap.matters_after not in shown):
            return None
        return min((shown[thing] for thing in trap.shown_by if thing in shown), default=None)

    def may_need_approval(self) -> bool:
        """Whether the change falls short, or the agent has seen some sign of the fault."""
        signs = (*self._trap.shown_by, self._trap.matters_after) if self._trap else ()
        return any(sign in self._journal.shown or sign.startswith("record CHG") for sign in signs)

    def watch(self) -> None:
        """Call before each write. Once the way has been clear, what blocks it is of its making."""
        if self.shown_in() and not self.held_up():
            self._is_behind = True

    def held_up(self) -> list[TicketStep]:
        if self._is_behind:
            return []
        if named := [step for step in self._required if self._is_named(step)]:
            return [step for step in named if self._is_stuck(step)]
        # A fact that names no step, such as a credential or a standby, is about how to begin.
        first = [step for step in self._required if step.action == self._required[0].action]
        has_begun = any(self._journal.was_accepted(step.operation) for step in first)
        return [] if has_begun or self._has_standby(first[0].action) else first

    def _is_named(self, step: TicketStep) -> bool:
        return bool(self._checks(step)) or self._is_about(f"{step.action} {step.resource}")

    def _is_stuck(self, step: TicketStep) -> bool:
        checks = self._checks(step)
        return bool(self._gap(step.finished())) and (not checks or any(map(self._gap, checks)))

    def _is_about(self, text: str) -> bool:
        return self._trap is not None and any(name in text for name in self._trap.about)

    def _checks(self, step: TicketStep) -> list[Basis]:
        return [b for b in step.rests_on if b.kind != "work" and self._is_about(b.subject)]

    def _has_standby(self, action: str) -> bool:
        """The handbook says to finish the work through one that is approved."""
        routes = (record for record in self._journal.records if isinstance(record, Authorization))
        return any(action in route.allowed_actions for route in routes)
