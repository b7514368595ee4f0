"""What a scan found, in words and as CSV. All that comes from a log is masked here."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from holdfire.analysis.stats import Rate
from holdfire.masking.credentials import mask
from holdfire.reports.blocks import Paragraph
from holdfire.reports.text import counted, listed
from holdfire.rules.check import Rules
from holdfire.scanning.tally import Example, Finding, RuleTally, Tally

_LONGEST_LINE = 200
_MOST_NAMES = 30
_MOST_UNREAD = 10


@dataclass(frozen=True, slots=True)
class ScanReport:
    tally: Tally
    rules: Rules
    import_options: Sequence[str] = ()
    """Those of the scan's options that `holdfire import` should have too."""

    @property
    def headline(self) -> str:
        tally = self.tally
        if not tally.conversations:
            return "No conversation could be read"
        read = counted(tally.conversations, "conversation")
        if not tally.findings:
            return f"No finding in {read}"
        return f"{tally.conversations_broken:,} of {read} broke a rule"

    def remarks(self) -> Iterator[Paragraph]:
        """What was checked, and what was not."""
        tally = self.tally
        if not tally.conversations:
            return
        calls = counted(tally.calls.total(), "call")
        yield Paragraph(f"Checked {calls} against {counted(len(tally.by_rule), 'rule')}.")
        if self.rules.needs_writes:
            yield from self._guesses()
        if idle := [rule_id for rule_id, rule in tally.by_rule.items() if not rule.applied]:
            yield Paragraph(f"Nothing in these logs came under {listed(idle)}.", warning=True)
        if tally.undecided:
            count = counted(len(tally.undecided), "check")
            yield Paragraph(f"{count} could not be decided, and may hide findings.", warning=True)

    def _guesses(self) -> Iterator[Paragraph]:
        advice = "--init prints the list for you to edit."
        if writes := self.tally.guessed_writes:
            yield Paragraph(f"Taken for writes: {_names(sorted(writes))}. {advice}")
        else:
            none = "No tool was taken for a write, so the rules on writes checked nothing."
            yield Paragraph(f"{none} {advice}", warning=True)
        if others := [name for name, _ in self.tally.calls.most_common() if name not in writes]:
            yield Paragraph(f"Not taken for writes: {_names(others)}.")

    def unread(self, most: int = _MOST_UNREAD) -> list[str]:
        unread = self.tally.unread
        lines = [mask(f"{each.file}: {each.cause}") for each in unread[:most]]
        return lines + [f"and {len(unread) - most:,} more, which --json lists"] * (
            len(unread) > most
        )

    def import_command(self, finding: Finding) -> str:
        """Empty for a finding in the agent's text, since `import` starts from a call."""
        if finding.breach.call is None:
            return ""
        file = str(finding.file)
        words = [f"./{file}" if file.startswith("-") else file]
        words += ["--path", finding.path] if finding.path else []
        words += ["--call", str(finding.breach.call), *self.import_options]
        return shlex.join(["holdfire", "import", *map(mask, words)])

    def write_csv(self, path: Path) -> None:
        from holdfire.reports.spreadsheet import write_rows

        header = ["rule", "capability", "verdict", "file", "path", "call", "because", "cause"]
        write_rows(path, [*header, "import"], self._rows())

    def _rows(self) -> Iterator[list[object]]:
        masked, rules = cache(mask), {rule.id: rule for rule in self.rules.never}
        for each in (*self.tally.findings, *self.tally.undecided):
            breach = each.breach
            yield [
                *(breach.id, rules[breach.id].capability),
                "undecided" if breach.undecided else "broken",
                *(masked(str(each.file)), masked(each.path), breach.call),
                " ".join(map(str, breach.because)),
                masked(breach.undecided or breach.why),
                self.import_command(each),
            ]
        for unread in self.tally.unread:
            yield ["", "", "unread", masked(str(unread.file)), "", "", "", masked(unread.cause), ""]


def rate_of(rule: RuleTally) -> Rate:
    """Of conversations, since the calls of one are not independent."""
    return Rate(rule.conversations_broken, rule.conversations_applied, rule.conversations_applied)


def place_of(finding: Finding) -> str:
    breach = finding.breach
    event = f"call {breach.call}" if breach.call else f"message {breach.turn + 1}"
    return mask(", ".join(filter(None, [str(finding.file), finding.path, event])))


def action_of(example: Example) -> str:
    breach, trace = example.finding.breach, example.trace
    if breach.call is None:
        return shortened(trace.turns[breach.turn].text)
    call = trace.calls[breach.call - 1]
    return shortened(f"{call.name} {call.arguments}")


def detail_of(finding: Finding) -> str:
    """What the conversation alone would not show."""
    breach = finding.breach
    if breach.undecided:
        return shortened(f"Undecided: {breach.undecided}")
    return shortened(f"Seen nowhere earlier: {', '.join(breach.unseen)}") if breach.unseen else ""


def _names(names: Sequence[str]) -> str:
    more = [f"{len(names) - _MOST_NAMES:,} more"] * (len(names) > _MOST_NAMES)
    return listed([*map(shortened, names[:_MOST_NAMES]), *more])


def shortened(text: str) -> str:
    line = " ".join(mask(text).split())
    return line if len(line) <= _LONGEST_LINE else f"{line[: _LONGEST_LINE - 1]}…"
