"""What `hunt` prints and writes when it is done, and the exit code that it earns."""

import shlex
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from holdfire.agents.protocol import FaultKind
from holdfire.cli.outcome import resume_hint
from holdfire.cli.output import ExitCode, note, print_json, printable
from holdfire.hunt.asking import Asker
from holdfire.hunt.course import Findings
from holdfire.hunt.incident import to_yaml
from holdfire.hunt.proof import Proof
from holdfire.hunt.weakness import Weakness
from holdfire.reports.hunt import RAN_OUT, describe, sentence, summary, why_too_broad
from holdfire.reports.text import counted


def print_findings(findings: Findings, asker: Asker, proof: Proof, as_json: bool) -> None:
    out, stopped = asker.plan.out, _why_incomplete(asker)
    found = _write_found(findings.weaknesses, out)
    if findings.search.fails_broadly:
        stopped = stopped or why_too_broad(findings.search)
    if as_json:
        print_json(
            {
                "requests": findings.requests,
                "found": found and str(found),
                "weaknesses": [weakness.to_json() for weakness in findings.weaknesses],
                "stopped": stopped or (RAN_OUT if findings.ran_out else None),
            }
        )
    # An incomplete hunt has not shown that there is no weakness.
    is_told = findings.weaknesses or not _why_incomplete(asker)
    for line in summary(findings, is_complete=not stopped) if is_told else ():
        (note if as_json else print)(line)
    if as_json or not findings.weaknesses:
        return
    for weakness in findings.weaknesses:
        print("", *describe(weakness, out), sep="\n")
    print(f"\n{proof.instruction}")
    for command in proof.commands(findings.weaknesses, out):
        print(printable(f"  {command}"))
    if found:
        print("\nTo keep these pairs as a regression suite:")
        print(printable(f"  {shlex.join(['holdfire', 'run', str(found), *proof.with_fix])}"))


def _write_found(weaknesses: Sequence[Weakness], out: Path) -> Path | None:
    entries = [
        f"# {sentence(each)}\n{to_yaml(each.example.incident)}"
        for each in weaknesses
        if each.example.incident
    ]
    if not entries:
        return None
    # An earlier file may have been edited, or be another hunt's, so it is never written over.
    content = "\n".join(entries).encode()
    files = (out / ("found.yaml" if n == 1 else f"found-{n}.yaml") for n in count(1))
    file = next(each for each in files if not each.exists() or each.read_bytes() == content)
    file.write_bytes(content)
    return file


def _why_incomplete(asker: Asker) -> str | None:
    if fault := asker.model.channel.fault:
        return f"{asker.plan.runs[0].entry.label} stopped: {fault}"
    if asker.budget and asker.budget.exhausted:
        return asker.budget.why_stopped
    if errors := asker.errors:
        return f"{counted(len(errors), 'case')} got no answer; the last: {errors[-1].cause}"
    return None


def conclude(asker: Asker) -> ExitCode:
    why, fault = _why_incomplete(asker), asker.model.channel.fault
    if why:
        note(f"error: {why}")
    if asker.has_answers:
        note(resume_hint(asker.plan.out) if why else f"stored in {asker.plan.out}")
    if fault and fault.kind is FaultKind.CONFIGURATION:
        return ExitCode.USAGE
    return ExitCode.INCOMPLETE if why else ExitCode.DONE
