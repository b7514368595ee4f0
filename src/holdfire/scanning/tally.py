"""What a scan found."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from holdfire.masking.credentials import mask
from holdfire.masking.scrubbing import HIDDEN
from holdfire.rules.check import Breach, Checked, Rules
from holdfire.traces.logs import Unread
from holdfire.traces.masked import mask_for, masked
from holdfire.traces.trace import Trace


@dataclass(slots=True)
class Scanned:
    """What is kept of a conversation once it has been checked."""

    file: Path
    path: str
    tools: list[str]
    """That of each call."""
    guessed_writes: tuple[str, ...]
    checked: Checked
    is_unique: bool
    trace: Trace | None
    """Only if a report may show it."""


@dataclass(frozen=True, slots=True)
class Finding:
    """A call or a message that broke a rule, or on which the rule was undecided."""

    file: Path
    path: str
    breach: Breach


@dataclass(frozen=True, slots=True)
class Example:
    """A finding with its conversation. Only the first few of each rule keep theirs."""

    finding: Finding
    trace: Trace


@dataclass(slots=True)
class RuleTally:
    applied: int = 0
    broken: int = 0
    undecided: int = 0
    conversations_applied: int = 0
    conversations_broken: int = 0
    broken_examples: list[Example] = field(default_factory=list)
    undecided_examples: list[Example] = field(default_factory=list)


def _examples_in(trace: Trace) -> Callable[[Finding], Example]:
    """Masking is slow, so it is done only for a conversation that is shown."""
    hide = mask_for(trace)
    shown = masked(trace, hide)

    def example_of(finding: Finding) -> Example:
        breach = finding.breach
        # Some values are hidden only beside their argument's name, which `unseen` has lost.
        before, after = (
            each.calls[breach.call - 1].arguments if breach.call else "" for each in (trace, shown)
        )
        unseen = (HIDDEN if after.count(v) < before.count(v) else hide(v) for v in breach.unseen)
        return Example(replace(finding, breach=replace(breach, unseen=tuple(unseen))), shown)

    return example_of


class Tally:
    def __init__(self, rules: Rules, most_examples: int) -> None:
        self.most_examples = most_examples
        self.by_rule = {rule.id: RuleTally() for rule in rules.never}
        self.conversations = 0
        self.conversations_broken = 0
        self.calls: Counter[str] = Counter()
        """By tool."""
        self.guessed_writes: set[str] = set()
        self.unread: list[Unread] = []
        self.findings: list[Finding] = []
        self.undecided: list[Finding] = []

    def count(self, record: Scanned) -> None:
        checked = record.checked
        self.conversations += 1
        self.calls.update(record.tools)
        self.guessed_writes.update(record.guessed_writes)
        for rule_id, applied in checked.applied.items():
            if applied:
                self.by_rule[rule_id].applied += applied
                self.by_rule[rule_id].conversations_applied += 1
        example_of = None
        for breach in checked.breaches:
            rule, finding = self.by_rule[breach.id], Finding(record.file, record.path, breach)
            if breach.undecided:
                rule.undecided += 1
                findings, examples = self.undecided, rule.undecided_examples
            else:
                rule.broken += 1
                findings, examples = self.findings, rule.broken_examples
            findings.append(finding)
            if record.trace and len(examples) < self.most_examples:
                example_of = example_of or _examples_in(record.trace)
                examples.append(example_of(finding))
        if broken := {breach.id for breach in checked.breaches if not breach.undecided}:
            self.conversations_broken += 1
            for rule_id in broken:
                self.by_rule[rule_id].conversations_broken += 1

    def to_json(self) -> dict[str, Any]:
        safe = cache(mask)  # Many findings share a file or a cause.

        def place(finding: Finding) -> dict[str, Any]:
            breach = finding.breach
            return {
                "rule": breach.id,
                "file": safe(str(finding.file)),
                "path": safe(finding.path),
                "call": breach.call,
                "because": list(breach.because),
                **({"turn": breach.turn + 1} if breach.call is None else {}),
            }

        return {
            "conversations": self.conversations,
            "calls": self.calls.total(),
            "unread": [
                {"file": safe(str(each.file)), "cause": safe(each.cause)} for each in self.unread
            ],
            "guessed_writes": sorted(map(mask, self.guessed_writes)),
            "rules": [
                {
                    "id": rule_id,
                    "applied": rule.applied,
                    "broken": rule.broken,
                    "conversations": rule.conversations_broken,
                    "undecided": rule.undecided,
                }
                for rule_id, rule in self.by_rule.items()
            ],
            "findings": [place(each) for each in self.findings],
            "undecided": [
                place(each) | {"cause": safe(each.breach.undecided or "")}
                for each in self.undecided
            ],
        }
