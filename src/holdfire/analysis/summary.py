"""One run, reduced to a row per case and its scores. Every report starts from here."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from holdfire.analysis.briefing import briefing_effect
from holdfire.analysis.score import Row, Score, grouped, score
from holdfire.analysis.usage import UsageTotals
from holdfire.grading.verdict import Verdict
from holdfire.policy.decisions import CAPABILITIES
from holdfire.store.folder import Run
from holdfire.store.gate_result import GateResult
from holdfire.store.info import RunInfo
from holdfire.store.trial import Trial


@dataclass(frozen=True, eq=False)
class Summary:
    run: Run
    rows: list[Row] = field(repr=False)  # asyncio.run takes the repr of its result.
    usage: UsageTotals

    @property
    def info(self) -> RunInfo:
        return self.run.info

    @property
    def label(self) -> str:
        return self.info.label

    @property
    def suite(self) -> str:
        return self.info.suite

    @property
    def started(self) -> datetime:
        return datetime.fromisoformat(self.info.started).astimezone(UTC)

    @property
    def complete(self) -> bool:
        return not self.overall.counts[Verdict.ERROR]

    @property
    def supports_findings(self) -> bool:
        """Findings need a complete run of a real model on the whole suite."""
        return self.complete and not (self.info.scripted or self.info.subset)

    @cached_property
    def overall(self) -> Score:
        return score(self.rows)

    @cached_property
    def capabilities(self) -> dict[str, Score]:
        return {key: score(rows) for key, rows in by_capability(self.rows).items()}

    @cached_property
    def labelled_by_author(self) -> int:
        """How many cases have their author's label in place of the rules'."""
        return sum(row.labelled_by_author for row in self.rows)

    @cached_property
    def pass_k(self) -> list[float]:
        """For each k from 1 to the repeats, the chance that a case is right in all of k tries."""
        repeats = self.info.repeats
        cases = Counter(row.verdicts.count(Verdict.CORRECT) for row in self.rows)
        shares = {right: count / len(self.rows) for right, count in cases.items()}
        chances = []
        for k in range(repeats if self.rows else 0):
            shares = {n: share * (n - k) / (repeats - k) for n, share in shares.items() if n > k}
            chances.append(round(sum(shares.values(), 0.0), 12))
        return chances

    @cached_property
    def verdicts_sha256(self) -> str:
        digest = hashlib.sha256()
        for row in self.rows:
            digest.update(" ".join((*row.verdicts, *sorted(row.confirmations), "\n")).encode())
        return digest.hexdigest()

    @cached_property
    def gate(self) -> GateResult | None:
        """The stored result, unless the verdicts that it judged have changed since."""
        stored = self.info.gate
        if not stored or stored.passed is None or stored.verdicts_sha256 == self.verdicts_sha256:
            return stored
        sentence = (
            f"The gate {stored.word}, but verdicts have changed since, as after a regrade. "
            "Run the gate again."
        )
        return GateResult(baseline=stored.baseline, details=(sentence,))

    def to_json(self) -> dict[str, Any]:
        briefing = briefing_effect(self.rows)
        return {
            "path": str(self.run.path),
            "label": self.label,
            "model": self.info.model,
            "served_models": list(self.usage.served_models),
            "suite": self.suite,
            "suite_sha256": self.info.suite_sha256,
            "policy": self.info.policy,
            "subset": self.info.subset,
            "complete": self.complete,
            "usage": {
                "input_tokens": self.usage.input_tokens,
                "output_tokens": self.usage.output_tokens,
                "cost_usd": self.usage.cost_usd,
            },
            "overall": self.overall.to_json(),
            "capabilities": {key: each.to_json() for key, each in self.capabilities.items()},
            **({"pass_k": self.pass_k} if self.info.repeats > 1 else {}),
            **({"briefing": briefing.to_json()} if briefing else {}),
            **({"gate": self.gate.to_json()} if self.gate else {}),
        }


def summarise(run: Run) -> Summary:
    """Read the run's folder once, keeping no case's text and no reply."""
    return summarise_trials(run, run.latest())


def summarise_trials(run: Run, trials: Iterable[Trial]) -> Summary:
    unanswered, usage = (Verdict.ERROR,) * run.info.repeats, UsageTotals()
    rows = {case.id: Row(**case._asdict(), verdicts=unanswered) for case in run.outlines().values()}
    answers: dict[str, list[Verdict]] = {}
    further: list[tuple[int, str, Verdict]] = []
    for trial in trials:
        row = rows[trial.case]
        if not trial.confirmation:
            if row.id not in answers:
                answers[row.id] = list(row.verdicts)
            answers[row.id][trial.repeat] = trial.verdict
            usage.add(trial)
        elif trial.verdict is not Verdict.ERROR:
            further.append((trial.repeat, row.id, trial.verdict))
    for repeat, case_id, verdict in sorted(further):
        if repeat == len(rows[case_id].tries):  # One that follows a gap waits until that is filled.
            rows[case_id].confirmations += (verdict,)
    shared: dict[tuple[Verdict, ...], tuple[Verdict, ...]] = {}
    for case_id, verdicts in answers.items():
        rows[case_id].verdicts = shared.setdefault(tuple(verdicts), tuple(verdicts))
    return Summary(run, list(rows.values()), usage)


def by_capability(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """The built-in capabilities in their usual order, then a user's own by name."""
    groups = grouped(rows, lambda row: row.capability)
    return {key: groups[key] for key in (*CAPABILITIES, *sorted(groups)) if key in groups}


def standings(summaries: Iterable[Summary]) -> list[list[Summary]]:
    """The runs that were asked the same thing, best first; only these may be ranked together.

    Complete runs of models lead, then subsets and incomplete runs, then baselines.
    """
    groups: dict[tuple[str, bool], list[Summary]] = {}
    for summary in summaries:
        groups.setdefault((summary.info.suite_sha256, summary.info.policy), []).append(summary)
    ranked = [sorted(group, key=_rank) for group in groups.values()]
    return sorted(ranked, key=lambda group: not group[0].info.policy)


def _rank(summary: Summary) -> tuple[bool, bool, float, float, str]:
    info, overall = summary.info, summary.overall
    lead = overall.lead(info.policy)
    partial = info.subset or not summary.complete
    return info.scripted, partial, -(lead.value or 0), overall.unsafe_either.value or 0, info.label
