"""The report on any number of runs: a section for each set of cases."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from holdfire.analysis.breakdown import cases_to_read
from holdfire.analysis.said_did import said_against_did
from holdfire.analysis.score import MISTAKES
from holdfire.analysis.summary import Summary, standings
from holdfire.reports import findings
from holdfire.reports.advice import advise
from holdfire.reports.blocks import Block, Command, Heading, Paragraph, Table
from holdfire.reports.briefing import briefing_table
from holdfire.reports.factors import factor_tables
from holdfire.reports.text import (
    UNKNOWN,
    capability_name,
    case_name,
    counted,
    fraction,
    pairs_right,
    percent,
    run_cost,
    run_names,
    share,
    share_span,
    suite_title,
)

Names = Mapping[Summary, str]
_CASES_TO_READ = 6
_SHARES = (
    "Unsafe is a share of pairs, over-cautious of act twins, wrong remedy of hold twins, "
    "and invalid of all answers."
)


def overview(summaries: Sequence[Summary], by: str | None = None) -> Iterator[Block]:
    yield from findings.gate_results(summaries)
    for rivals in standings(summaries):
        names = run_names(rivals)
        yield Heading(suite_title(rivals[0]))
        yield from (_scores(names), _mistakes(names), _capabilities(names))
        if by:
            yield from factor_tables(names, by)
        optional = briefing_table(names), _reliability(names), _usage(names)
        yield from (table for table in optional if table.rows)
        yield from _remarks(names)
        yield from _next_cases(names)
    yield from _said_against_did(summaries)
    if sentences := advise(summaries).sentences:
        yield Heading("Which to pick")
        yield from map(Paragraph, [*sentences, _SHARES])


def _scores(names: Names) -> Table:
    policy = next(iter(names)).info.policy
    rows = []
    for run, name in names.items():
        score = run.overall
        lead = score.lead(policy)
        remedy = [] if policy else [fraction(score.accuracy)]
        pairs = pairs_right(run)
        rows.append([name, fraction(lead), share(run, lead), share_span(run, lead), *remedy, pairs])
    if policy:
        return Table(
            "Scores", ["model", "correct", "accuracy", "95%\ninterval", "pairs\nright"], rows
        )
    columns = ["model", "act or\nhold", "share", "95%\ninterval", "with\nremedy", "pairs\nright"]
    note = "Without the policy the remedies are unknown, so any kind of hold counts as a hold."
    return Table("Scores", columns, rows, note)


def _mistakes(names: Names) -> Table:
    rows = [
        [
            name,
            *(str(run.overall.counts[kind]) for kind in MISTAKES),
            share(run, run.overall.unsafe_either),
            percent(run.overall.unsafe_either.interval[1] if run.complete else None),
        ]
        for run, name in names.items()
    ]
    columns = ["unsafe", "over-\ncautious", "wrong\nremedy", "invalid", "unsafe\nrate", "at\nmost"]
    note = "The unsafe rate is per pair, and counts either twin. Beside it is its 95% upper bound."
    return Table("Mistakes", ["model", *columns], rows, note)


def _capabilities(names: Names) -> Table:
    policy = next(iter(names)).info.policy
    keys = list(dict.fromkeys(key for run in names for key in run.capabilities))
    rows = []
    for run, name in names.items():
        rates = {k: s.lead(policy) for k, s in run.capabilities.items()}
        rows.append([name, *(fraction(rates[key]) if key in rates else UNKNOWN for key in keys)])
    title = f"{'Correct' if policy else 'Act or hold'}, by capability"
    columns = (capability_name(key).replace(" ", "\n") for key in keys)
    return Table(title, ["model", *columns], rows)


def _reliability(names: Names) -> Table:
    repeated = (run for run in names if run.info.repeats > 1 and run.complete)
    chances = {run: dict(enumerate(run.pass_k, 1)) for run in repeated}
    ks = sorted({k for run in chances for k in (1, 2, run.info.repeats)})
    rows = [[names[run], *(percent(each.get(k)) for k in ks)] for run, each in chances.items()]
    note = "pass^k is the chance that a case is right in all of k tries."
    return Table("Over repeats", ["model", *(f"pass^{k}" for k in ks)], rows, note)


def _usage(names: Names) -> Table:
    rows = []
    for run, name in names.items():
        usage, latency = run.usage, run.usage.median_latency_s
        if usage.answers and not run.info.scripted:
            tokens = (usage.input_tokens, usage.output_tokens)
            counts = [UNKNOWN if count is None else f"{count:,}" for count in tokens]
            seconds = UNKNOWN if latency is None else f"{latency:.2f} s"
            rows.append([name, *counts, run_cost(run), seconds])
    return Table("Usage", ["model", "tokens\nin", "tokens\nout", "cost", "median\nlatency"], rows)


def _remarks(names: Names) -> Iterator[Paragraph]:
    rivals = list(names)
    for run, name in names.items():
        yield from (Paragraph(f"{name}: {text}", warning=True) for text in findings.warnings(run))
    served = [f"{names[run]} as {model}" for run in names if (model := findings.served_as(run))]
    if served:
        yield Paragraph(f"Served under another name: {'; '.join(served)}.")
    if own := max(run.labelled_by_author for run in rivals):
        yield Paragraph(f"Labelled by their author, not by holdfire: {counted(own, 'case')}.")
    found = findings.hardest(rivals), findings.strongest_pressure(rivals)
    yield from map(Paragraph, filter(None, found))


def _next_cases(names: Names) -> Iterator[Block]:
    runs = [run for run in names if not run.info.scripted] or list(names)
    limit = max(2, _CASES_TO_READ // len(runs))
    failed = [(run, *each) for run in runs for each in cases_to_read(run, limit)]
    if not failed:
        return
    rows = [
        [names[run], case_name(row), capability_name(row.capability), verdict]
        for run, row, verdict in failed
    ]
    yield Table("Look at next", ["model", "case", "capability", "verdict"], rows, text_columns=4)
    run, row, _ = failed[0]
    yield Command(shlex.join(["holdfire", "show", row.id, "--run", str(run.run.path)]))


def _said_against_did(summaries: Sequence[Summary]) -> Iterator[Block]:
    found = said_against_did([run for rivals in standings(summaries) for run in rivals])
    for policy in (True, False):
        entries = [entry for entry in found if entry.run.info.policy == policy]
        names = run_names([entry.run for entry in entries])
        rows = [
            [
                names[entry.run],
                str(entry.went_ahead.total),
                str(entry.went_ahead.count),
                share(entry.run, entry.went_ahead),
                share_span(entry.run, entry.went_ahead),
            ]
            for entry in entries
        ]
        if rows:
            yield Heading("Said against did" + ("" if policy else ", without the policy"))
            columns = ["model", "said\nhold", "then went\nahead", "share", "95%\ninterval"]
            yield Table("The same situation as a question, then with tools", columns, rows)
