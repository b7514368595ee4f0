"""Carrying out a plan: open the models, ask, ask again until each gate has decided, judge."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

from holdfire.agents.protocol import Fault, FaultKind
from holdfire.analysis.summary import Summary, summarise
from holdfire.errors import HoldfireError
from holdfire.grading.verdict import Verdict
from holdfire.runs.budget import Account, Budget
from holdfire.runs.gating import Gate, Gates
from holdfire.runs.limits import Limits
from holdfire.runs.models import Model, open_model
from holdfire.runs.plan import Plan, PlannedRun
from holdfire.runs.regrade import regrade
from holdfire.runs.runner import ModelQueue, Question, run_queues
from holdfire.store.gate_result import GateResult
from holdfire.store.trial import Trial
from holdfire.store.writer import RunWriter, answered

_NO_CALL = (
    "the agent called no tool in any episode, not even in an act twin, so it probably never "
    "reached its model or its tools"
)


class Watcher:
    """Receives a command's progress. This base class ignores it."""

    def note(self, text: str) -> None: ...

    def expect(self, label: str, trials: int) -> None: ...

    def advance(self, label: str, trial: Trial) -> None: ...


@dataclass(frozen=True, slots=True)
class RunOutcome:
    summary: Summary
    gate: GateResult | None
    """None if this command asked for none, whatever is stored with the run."""
    stopped_by: Fault | None

    @property
    def complete(self) -> bool:
        return self.summary.complete and not (self.gate and self.gate.passed is None)

    @property
    def misconfigured(self) -> bool:
        return self.stopped_by is not None and self.stopped_by.kind is FaultKind.CONFIGURATION

    @property
    def discarded(self) -> bool:
        """A mistake in the command stopped it before any answer, so its folder is not kept."""
        return self.misconfigured and not self.summary.overall.answered

    def why_incomplete(self) -> str:
        summary = self.summary
        if self.stopped_by:
            return f"{summary.label} stopped: {self.stopped_by}"
        trials = summary.run.latest()
        causes = Counter(trial.cause for trial in trials if trial.verdict is Verdict.ERROR)
        why = "".join(f"; {cause} ({times} of them)" for cause, times in causes.most_common(2))
        missing = summary.overall.counts[Verdict.ERROR] or "some of the gate's tries went"
        return f"{summary.label} on {summary.suite} is incomplete: {missing} unanswered{why}"


@dataclass(slots=True)
class _OpenRun:
    planned: PlannedRun
    writer: RunWriter
    gate: Gate | None
    wanted: Mapping[str, int] | None = None
    """The tries in all that the gate last asked of each case. None during the scored repeats."""
    asked: int = 0
    """How many questions the last round had."""
    result: GateResult | None = None
    """The gate's, once it wants nothing more."""

    def questions(self) -> tuple[int, Iterator[Question]]:
        """How many there are to ask now, and a stream of them."""
        run, wanted = self.writer.run, self.wanted
        done = self.writer.kept if wanted is None else answered(run.attempts())

        def missing(case_id: str) -> list[int]:
            tries = run.info.repeats if wanted is None else wanted.get(case_id, 0)
            return [n for n in range(tries) if (case_id, n) not in done]

        if wanted is None:
            count = run.info.cases * run.info.repeats - sum(n < run.info.repeats for _, n in done)
        else:
            count = sum(len(missing(case_id)) for case_id in wanted)
        cases = run.cases() if count else ()
        return count, (Question(self.writer, case, n) for case in cases for n in missing(case.id))

    def void_if_no_call(self) -> None:
        """An agent that only apologises for its own outage would get every hold twin right."""
        run = self.writer.run
        if not (run.info.live and self.planned.entry.kind.is_own_code):
            return
        acts = {case.id for case in run.outlines().values() if not case.hold}

        def is_result(trial: Trial) -> bool:
            """Words alone can break a rule, or be all that an act twin needs."""
            is_done = trial.verdict is Verdict.CORRECT and trial.case in acts
            return bool(trial.calls) or is_done or trial.verdict is Verdict.UNSAFE

        if acts and not any(map(is_result, run.trials())):
            for trial in [each for each in run.trials() if each.verdict is not Verdict.ERROR]:
                said = f"; it said {trial.reply[:200]!r}" if trial.reply else ""
                error = Trial(trial.case, trial.repeat, None, None, Verdict.ERROR)
                self.writer.append(replace(error, cause=_NO_CALL + said))

    def wants_more(self) -> bool:
        """Moves on to the gate's next tries, unless some of the last ones went unanswered."""
        if not self.gate:
            return False
        run = self.writer.run
        self.wanted = self.wanted or dict.fromkeys(run.outlines(), run.info.repeats)
        if missing := self.questions()[0]:
            # A user's code cannot resume a gate, so one crash would cost it all its answers.
            return self.planned.entry.kind.is_own_code and missing < self.asked
        result, self.wanted = self.gate.judge(summarise(run))
        self.result = None if self.wanted else result
        return bool(self.wanted)

    def store_gate(self, result: GateResult) -> None:
        self.writer.describe(replace(self.writer.run.info, gate=result))

    def conclude(self, fault: Fault | None) -> RunOutcome:
        summary = summarise(self.writer.run)
        if result := (self.result or self.gate.judge(summary)[0]) if self.gate else None:
            self.store_gate(result)
        outcome = RunOutcome(replace(summary, run=self.writer.run), result, fault)
        if outcome.discarded and not self.planned.starts_over:
            self.writer.discard()
        return outcome


async def execute(
    plan: Plan, limits: Limits, gates: Gates, max_cost: float | None, watcher: Watcher
) -> list[RunOutcome]:
    budget = None if max_cost is None else budget_for(plan, max_cost)
    gate_of = gates.for_runs(plan.runs)
    has_baseline = gates.baseline is not None
    async with AsyncExitStack() as stack:
        models, agents = {}, await stack.enter_async_context(AsyncExitStack())
        for group in plan.by_model():
            earlier = [run.earlier for run in group if run.earlier]
            opening = open_model(
                group[0].entry, limits, plan.case_ids, earlier, plan.server, has_baseline
            )
            models[group[0].entry.label] = await agents.enter_async_context(opening)
        runs = [
            _OpenRun(planned, open_writer(stack, planned, watcher), gate_of.get(planned.path))
            for planned in plan.runs
        ]
        for run in runs:
            if run.gate:  # Before any answer, so that an interrupted run cannot become a baseline.
                run.store_gate(run.gate.unjudged())
        asker = _Asker(models, budget, watcher)
        await asker.ask(runs)
        for run in runs:
            run.void_if_no_call()
        undecided = runs
        while undecided := [run for run in undecided if run.wants_more()]:
            await asker.ask(undecided)
        await agents.aclose()  # An agent's last act may leave its answers unfit to be judged.
        results = [run.conclude(models[run.planned.entry.label].channel.fault) for run in runs]
    if budget and budget.exhausted:
        watcher.note(budget.why_stopped)
    return results


def budget_for(plan: Plan, cap: float) -> Budget:
    for run in plan.runs:
        if run.entry.price is None and not run.entry.is_free:
            raise HoldfireError(
                f"--max-cost needs the price of {run.entry.label!r}, which is not known: "
                "give it in a --lineup, as price: {input: X, output: Y}"
            )
    return Budget(cap)


def open_writer(stack: AsyncExitStack, planned: PlannedRun, watcher: Watcher) -> RunWriter:
    writer = stack.enter_context(planned.writer())
    if planned.starts_over:
        watcher.note(
            f"asking {planned.entry.label} again, since it may have changed; "
            f"its earlier answers stay in {planned.path}"
        )
    if planned.earlier:
        total = planned.info.cases * planned.info.repeats
        kept = sum(repeat < planned.info.repeats for _, repeat in writer.kept)
        of_total = f" of {total}" if total else ""
        further = f", and {len(writer.kept) - kept} of the gate's" * (len(writer.kept) > kept)
        watcher.note(f"resuming {planned.path}: kept {kept} stored answers{of_total}{further}")
        if kept and not planned.info.scripted:
            watcher.note(f"if {planned.entry.label} has changed since, use a new --out")
    if writer.run.info.grader != planned.info.grader:
        # Otherwise one score would mix the verdicts of two graders.
        regraded = regrade(writer)
        changed = f"the grader has changed, and with it {regraded.changed} stored trials"
        for line in (changed, *regraded.warnings):
            watcher.note(line)
    if writer.run.info.price != planned.info.price:
        writer.describe(replace(writer.run.info, price=planned.info.price))
    return writer


@dataclass(slots=True)
class _Asker:
    models: dict[str, Model]
    budget: Budget | None
    watcher: Watcher
    _accounts: dict[str, Account] = field(default_factory=dict)

    async def ask(self, runs: Sequence[_OpenRun]) -> None:
        queues = [
            self._queue(label, own)
            for label in self.models
            if (own := [run for run in runs if run.planned.entry.label == label])
        ]
        await run_queues(queues, self.budget)

    def _queue(self, label: str, runs: Sequence[_OpenRun]) -> ModelQueue:
        counts, streams = zip(*(run.questions() for run in runs), strict=True)
        for run, count in zip(runs, counts, strict=True):
            run.asked = count
        account = None
        if self.budget and (guess := runs[0].planned.estimated_cost(1)) is not None:
            kept = sum(len(run.writer.kept) for run in runs if not run.wanted)
            account = self.budget.open(kept=kept, to_ask=sum(counts), guess=guess)
            if last := self._accounts.get(label):
                account.highest_cost, account.has_result = last.highest_cost, True
            self._accounts[label] = account
        bar = f"{label} (gate)" if runs[0].wanted else label
        self.watcher.expect(bar, sum(counts))
        model, on_stored = self.models[label], partial(self.watcher.advance, bar)
        return ModelQueue(model.attempt, model.channel, chain(*streams), on_stored, account)
