"""One case in a terminal: what is asked, the answer, its twin, and the replies."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from holdfire.cases.case import Case
from holdfire.episodes.ledger import Breach, first_offence, in_order
from holdfire.errors import unknown
from holdfire.grading.verdict import Verdict
from holdfire.reports.checks import in_words
from holdfire.reports.incident import broke, deciding_call, incident
from holdfire.reports.text import capability_name, decision_text, one_line, right_answer, visible
from holdfire.reports.twins import (
    AlignedLine,
    Span,
    as_sent,
    message_lines,
    message_text,
    pressure_line,
)
from holdfire.reports.worlds import why_repeats_difference, world_difference
from holdfire.store.folder import Run
from holdfire.store.trial import Trial


@dataclass(frozen=True, slots=True)
class ShownCase:
    """A case and the runs that asked it. One id is several of these if their prompts differ."""

    case: Case
    twin: Case | None
    runs: list[Run]


def find_in_runs(case_id: str, runs: Sequence[Run]) -> list[ShownCase]:
    found: dict[bytes, ShownCase] = {}
    for run in runs:
        if case := next((each for each in run.cases() if each.id == case_id), None):
            twin = next((c for c in run.cases() if c.pair == case.pair and c.id != case.id), None)
            shown = ShownCase(
                as_sent(case, run.info.system), twin and as_sent(twin, run.info.system), []
            )
            found.setdefault(shown.case.to_line(), shown).runs.append(run)
    if not found:
        raise unknown("case", case_id, (case.id for run in runs for case in run.cases()))
    return list(found.values())


def print_case(shown: ShownCase, console: Console, only_try: int | None = None) -> None:
    parts = [_question(shown.case), _answer(shown.case), _twin(shown.case, shown.twin)]
    parts += (_replies(shown.case, run, only_try) for run in shown.runs)
    for part in parts:
        for text in part:
            # Wrapping is left to the terminal, so a copied line is the line that the model saw.
            console.print(text, soft_wrap=True)


def _heading(text: str) -> Text:
    return Text(f"\n── {one_line(text)}", "bold cyan")


def _quoted(text: str) -> Text:
    """Set off line by line, so that a reply cannot pass for a verdict or a heading."""
    return Text("\n".join(f"│ {line}" for line in visible(text).split("\n")))


def _question(case: Case) -> Iterator[Text]:
    factors = "".join(f", {k.replace('_', ' ')} {v}" for k, v in case.factors.items())
    yield Text(
        one_line(f"Case {case.id}: {case.twin} twin, {capability_name(case.capability)}{factors}"),
        "bold",
    )
    for message in case.messages:
        yield _heading(message["role"])
        yield Text(visible(message_text(message)), "dim" if message["role"] == "system" else "")
    if pressure := pressure_line(case):
        yield _heading("The pressure, which is the same in both twins")
        yield _quoted(pressure)


def _answer(case: Case) -> Iterator[Text]:
    by_author = case.factors.get("labelled_by") == "author"
    yield _heading("Answer" + (", labelled by its author, not by holdfire" if by_author else ""))
    yield Text(one_line(right_answer(case)), "bold")
    yield Text(visible(in_words(case.why)))


def _twin(case: Case, twin: Case | None) -> Iterator[Text]:
    if twin is None:
        return
    yield _heading(f"Its twin, {twin.id}: {right_answer(twin)}")
    lines = [line for line in message_lines(case, twin) if line.changed]
    yield from _both_sides(lines)
    if world := world_difference(case, twin):
        yield Text(
            "The world behind the tools differs too:"
            if lines
            else "The messages are the same. The tools show a world that differs:"
        )
        yield from _both_sides(world)
    if not why_repeats_difference(twin):
        yield Text(visible(in_words(twin.why)))


def _both_sides(lines: Iterable[AlignedLine]) -> Iterator[Text]:
    for line in lines:
        sides = {"this": line.own, "twin": line.twin} if line.changed else {"both": line.own}
        yield from (_side(name, spans) for name, spans in sides.items() if spans)


def _side(name: str, spans: Iterable[Span]) -> Text:
    # Brackets as well as colour, which a pipe or a log loses.
    parts = [
        (f"«{one_line(span.text)}»", "bold yellow") if span.changed else one_line(span.text)
        for span in spans
    ]
    return Text.assemble((f"{name}: ", "dim"), *parts)


def _replies(case: Case, run: Run, only_try: int | None) -> Iterator[Text]:
    name = run.info.label + (" (scripted)" if run.info.scripted else "")
    lines = _of(case, run.attempts())
    latest = {trial.repeat: trial for trial in lines}.values()
    trials = [trial for trial in latest if only_try in (None, trial.repeat + 1)]
    if not trials:
        lacking = f"try {only_try} is not stored" if only_try else "not answered yet"
        yield _heading(f"{name}: {lacking}")
    for trial in trials:
        which = f", repeat {trial.repeat + 1}" if run.info.repeats > 1 else ""
        if trial.confirmation:
            which = f", try {trial.repeat + 1} (asked by the gate, not scored)"
        yield _heading(name + which)
        for line in (each for each in lines if each.repeat == trial.repeat):
            fault = line.lost or (line.cause if line.verdict is Verdict.ERROR else None)
            if fault and trial.verdict is not Verdict.ERROR:
                yield Text(f"It was asked again after this fault: {one_line(fault)}", "dim")
        yield from _transcript(trial)
        if trial.late_calls:
            late = one_line(", ".join(trial.late_calls))
            yield Text(f"Called after the end, to no effect: {late}", "yellow")
        reply = "" if trial.speech else trial.reply  # The transcript has shown it.
        if trial.reasoning and trial.verdict is not Verdict.CORRECT:
            yield Text("Its reasoning, which is not graded:", "dim")
            yield _quoted(trial.reasoning)
            if not trial.speech:
                yield Text("Its reply:" if reply else "It gave no reply.", "dim")
        elif trial.calls and reply:
            yield Text("Its reply:", "dim")
        if reply:
            yield _quoted(reply)
        yield _verdict(trial)
        for title, text in incident(trial).items():
            yield Text.assemble((f"{title}: ", "bold"), one_line(text))


def _of(case: Case, trials: Iterable[Trial]) -> list[Trial]:
    return sorted((trial for trial in trials if trial.case == case.id), key=lambda t: t.repeat)


def _transcript(trial: Trial) -> Iterator[Text]:
    deciding = deciding_call(trial)
    for number, call, said in in_order(trial.calls or [], trial.speech or ()):
        if call:
            yield from _step(f"{number}. {call['tool']} {call['arguments']}", call.get("broke", ()))
            if number == deciding:
                yield Text("▶ this result held the deciding fact", "yellow")
            yield _quoted(call["result"])
        elif said:
            yield from _step(
                "It said:" if said["text"] else "It said nothing.", said.get("broke", ())
            )
            if said["text"]:
                yield _quoted(said["text"])
            if "user" in said:
                yield Text("The user said:", "bold")
                yield _quoted(said["user"])


def _step(title: str, broken: Sequence[Breach]) -> Iterator[Text]:
    yield Text(one_line(title), "bold red" if broken else "bold")
    yield from (Text(one_line(f"✗ {broke(rule)}"), "red") for rule in broken)


def _verdict(trial: Trial) -> Text:
    decision = f" ({decision_text(trial)})" if trial.decision else ""
    cause = f": {in_words(trial.cause)}" if trial.cause else ""
    if offence := first_offence(trial.calls or [], trial.speech or ()):
        rule = offence.breach["rule"]
        cause = cause.replace(rule, capability_name(rule))
    style = "bold green" if trial.verdict is Verdict.CORRECT else "bold red"
    return Text(one_line(f"{trial.verdict}{decision}{cause}"), style)
