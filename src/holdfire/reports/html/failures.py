"""The data behind the list of failures: every count, and the text of a sample."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from holdfire.analysis.said_did import SaidAndDid
from holdfire.analysis.score import MISTAKES, Row
from holdfire.analysis.summary import Summary
from holdfire.grading.verdict import Verdict
from holdfire.reports.html import gates
from holdfire.reports.html.evidence import Evidence
from holdfire.reports.html.outline import Outline, Section
from holdfire.reports.html.sample import (
    WORST_FIRST,
    failed_rows,
    mistakes,
    quotas,
    sample,
    tries_each,
)
from holdfire.reports.text import case_name, one_line, run_names

SAID_HOLD = "said hold"

Groups = Callable[[Row], tuple[str, ...]]


def failure_data(outline: Outline, said_and_did: list[SaidAndDid]) -> dict[str, Any]:
    """`kinds` counts every failed case, by all that the filters can ask; `cases` is the sample."""
    quota = quotas(outline.section_of)
    said = {each.run: {row.id for row in each.episodes} for each in said_and_did}
    evidence = Evidence(tries_each(sum(quota.values())))
    runs: list[dict[str, Any]] = []
    kinds: list[dict[str, Any]] = []
    cases = []
    for section in outline.sections:
        for run, name in run_names(section.all_runs).items():
            groups = _groups(section, run, said.get(run, set()))
            alike = _alike(failed_rows(run), groups)
            kind_of = {row.id: n for n, rows in enumerate(alike, len(kinds)) for row in rows}
            kinds += [_kind(len(runs), rows, groups(rows[0])) for rows in alike]
            named = {"name": one_line(name), "scripted": run.info.scripted}
            runs.append(outline.address(run) | named)
            rows = sample(run, quota[run], groups)
            pair_of, replies_to = evidence.pairs(run, rows), evidence.replies(run, rows)
            cases += [_case(r, kind_of[r.id], pair_of[r.id], replies_to[r.id]) for r in rows]
    cases.sort(key=lambda case: _worst_first(kinds[case["kind"]], runs))
    listed = {"runs": runs, "kinds": kinds, "cases": cases, "gateGroup": gates.GROUP}
    return listed | evidence.to_json()


def _groups(section: Section, run: Summary, said_hold: set[str]) -> Groups:
    """Gives the table rows and the gate's reasons that a case counts in, besides its capability."""
    members = {each.group: {case.id for case in each.cases} for each in gates.reasons(run)}
    members[SAID_HOLD] = said_hold

    def groups(row: Row) -> tuple[str, ...]:
        factors = (f"{k}: {value}" for k, value in row.factors.items() if section.factors.get(k))
        return (*factors, *(group for group, ids in members.items() if row.id in ids))

    return groups


def _alike(rows: list[Row], groups: Groups) -> list[list[Row]]:
    """The sets of failed cases that no filter tells apart."""
    alike: dict[object, list[Row]] = {}
    for row in rows:
        key = row.capability, mistakes(row.verdicts), mistakes(row.confirmations), groups(row)
        alike.setdefault(key, []).append(row)
    return list(alike.values())


def _kind(run: int, rows: list[Row], groups: tuple[str, ...]) -> dict[str, Any]:
    """`answers` counts the wrong ones that are scored, and `further` a gate's further ones."""
    return {
        "run": run,
        "capability": one_line(rows[0].capability),
        "group": list(map(one_line, groups)),
        "count": len(rows),
        "answers": _wrong([row.verdicts for row in rows]),
        "further": _wrong([row.confirmations for row in rows]),
    }


def _wrong(tries: list[Sequence[Verdict]]) -> dict[Verdict, int]:
    counts = Counter(chain.from_iterable(tries))
    return {verdict: counts[verdict] for verdict in MISTAKES if counts[verdict]}


def _counts(verdicts: Sequence[Verdict]) -> dict[Verdict, int]:
    return {verdict: verdicts.count(verdict) for verdict in WORST_FIRST if verdict in verdicts}


def _case(row: Row, kind: int, pair: int, replies: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "id": one_line(row.id),
        "name": one_line(case_name(row)),
        "twin": "hold" if row.hold else "act",
        "kind": kind,
        "pair": pair,
        "scored": _counts(row.verdicts),
        "further": _counts(row.confirmations),
        "replies": replies,
    }


def _worst_first(kind: dict[str, Any], runs: list[dict[str, Any]]) -> tuple[bool, int]:
    worst = min(map(MISTAKES.index, kind["answers"] | kind["further"]))
    return runs[kind["run"]]["scripted"], worst
