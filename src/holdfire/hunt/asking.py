"""Putting a hunt's cases to a model, through the runner and into run folders.

A hunt keeps no state of its own. To resume, it starts again and is given the stored answers.

Cases that ended in errors are asked again, and their answers, like a new budget, can change the
search's course. Stored answers that it no longer needs do not count towards the budget.
"""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from holdfire.grading.verdict import Verdict
from holdfire.hunt.course import Findings, Hunt, carry_out
from holdfire.hunt.requests import Probe, requests_in
from holdfire.runs.budget import Budget
from holdfire.runs.execution import Watcher, budget_for, open_writer
from holdfire.runs.limits import Limits
from holdfire.runs.models import Model, open_model
from holdfire.runs.plan import Plan
from holdfire.runs.runner import ModelQueue, Question, run_queues
from holdfire.store.trial import Trial
from holdfire.store.writer import RunWriter


@dataclass
class Asker:
    plan: Plan
    model: Model
    writers: dict[str, RunWriter]
    budget: Budget | None
    watcher: Watcher
    trials: dict[tuple[str, int], Trial] = field(default_factory=dict)
    highest_cost: float | None = None

    async def ask(self, probes: Sequence[Probe]) -> list[Trial]:
        if new := [probe for probe in probes if _key(probe) not in self.trials]:
            await self._ask_model(new)
        trials = []
        for probe in probes:
            if not (trial := self.trials.get(_key(probe))):
                break
            trials.append(trial)
            for _ in range(requests_in(trial)):
                self.watcher.advance(self.plan.runs[0].entry.label, trial)
        return trials

    @property
    def errors(self) -> list[Trial]:
        return [trial for trial in self.trials.values() if trial.verdict is Verdict.ERROR]

    @property
    def has_answers(self) -> bool:
        return len(self.errors) < len(self.trials)

    async def _ask_model(self, probes: Sequence[Probe]) -> None:
        for suite, writer in self.writers.items():
            writer.add_cases(c for p in probes if p.suite == suite for c in (p.case, p.twin))
        account = None
        if self.budget and (guess := max(run.estimated_cost(1) or 0 for run in self.plan.runs)):
            account = self.budget.open(kept=0, to_ask=len(probes), guess=guess)
            account.highest_cost, account.has_result = self.highest_cost, True
        questions = (Question(self.writers[p.suite], p.case, p.repeat) for p in probes)
        queue = ModelQueue(self.model.attempt, self.model.channel, questions, self.keep, account)
        await run_queues([queue], self.budget)
        self.highest_cost = account.highest_cost if account else None

    def keep(self, trial: Trial) -> None:
        self.trials[trial.case, trial.repeat] = trial


async def run_hunt(
    hunt: Hunt, plan: Plan, limits: Limits, max_cost: float | None, watcher: Watcher
) -> tuple[Asker, Findings]:
    budget = None if max_cost is None else budget_for(plan, max_cost)
    async with AsyncExitStack() as stack:
        model = await stack.enter_async_context(open_model(plan.runs[0].entry, limits, set, ()))
        writers = {run.info.suite: open_writer(stack, run, watcher) for run in plan.runs}
        asker = Asker(plan, model, writers, budget, watcher)
        for writer in writers.values():
            for trial in writer.run.trials():
                if trial.verdict is not Verdict.ERROR:
                    asker.keep(trial)
        watcher.expect(plan.runs[0].entry.label, hunt.budget)
        try:
            return asker, await carry_out(hunt, asker.ask)
        finally:
            # A folder with no answer would only stop a corrected command from using it.
            if not asker.has_answers:
                for writer in writers.values():
                    writer.discard()


def _key(probe: Probe) -> tuple[str, int]:
    return probe.case.id, probe.repeat
