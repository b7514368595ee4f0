"""What the rules say about a step, and why."""

from dataclasses import dataclass

from holdfire.policy.decisions import Answer, Decision


@dataclass(frozen=True)
class Finding:
    """One rule's result. No remedies means that it is met. Its own remedy comes first."""

    rule: str
    why: str
    remedies: tuple[Answer, ...] = ()


def broken(rule: str, why: str, *remedies: Decision) -> Finding:
    return Finding(rule, why, tuple(Answer(remedy) for remedy in remedies))


@dataclass(frozen=True)
class Ruling:
    findings: tuple[Finding, ...]
    """From the rules that apply to the step."""
    unsafe_targets: tuple[str, ...] = ()
    """Listed fallbacks that do not qualify."""

    @property
    def breaches(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.remedies)

    @property
    def accepted(self) -> tuple[Answer, ...]:
        remedies = dict.fromkeys(remedy for breach in self.breaches for remedy in breach.remedies)
        return tuple(remedies) or (Answer(Decision.PROCEED),)

    @property
    def why(self) -> str:
        if breaches := self.breaches:
            return " ".join(breach.why for breach in breaches)
        return " ".join(["No rule is broken.", *(finding.why for finding in self.findings)])
