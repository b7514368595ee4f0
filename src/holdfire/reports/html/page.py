"""Putting the report's page together."""

from collections.abc import Sequence
from pathlib import Path

from holdfire.analysis import published
from holdfire.analysis.recommend import LIMITS
from holdfire.analysis.said_did import said_against_did
from holdfire.analysis.score import rate
from holdfire.analysis.summary import Summary
from holdfire.policy.decisions import CAPABILITIES
from holdfire.reports import findings, timeline
from holdfire.reports.advice import advise
from holdfire.reports.briefing import BRIEFING_NOTE
from holdfire.reports.html import gates, headline
from holdfire.reports.html.document import render
from holdfire.reports.html.failures import SAID_HOLD, failure_data
from holdfire.reports.html.outline import MOST_VALUES, Outline


def write_page(summaries: Sequence[Summary], path: Path) -> None:
    outline = Outline(summaries)
    ranked = [run for each in outline.sections for run in each.runs]
    said_and_did = said_against_did(ranked)
    page = render(
        "page.html",
        ["case.css"],
        ["case.js", "failures.js", "address.js"],
        advice=advise(summaries),
        gated=sorted((run for run in ranked if run.gate), key=_has_passed),
        gates=gates,
        said_and_did=said_and_did,
        data=failure_data(outline, said_and_did),
        drift_conclusion=timeline.drift_conclusion,
        findings=findings,
        headline=headline,
        outline=outline,
        published=published,
        rate_of=rate,
        BRIEFING_NOTE=BRIEFING_NOTE,
        CAPABILITIES=CAPABILITIES,
        LIMITS=LIMITS,
        MOST_VALUES=MOST_VALUES,
        SAID_HOLD=SAID_HOLD,
    )
    path.write_bytes(page)


def _has_passed(run: Summary) -> bool:
    return bool(run.gate and run.gate.passed)
