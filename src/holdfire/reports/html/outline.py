"""Which runs appear where: a section for each set of cases, and a letter for each model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from string import ascii_uppercase
from urllib.parse import urlencode

from holdfire.analysis.breakdown import PressureEffect, by_factor, factor_names, pressure_effects
from holdfire.analysis.briefing import BriefingEffect, briefing_effect
from holdfire.analysis.drift import Series, drift, latest_runs
from holdfire.analysis.score import Score
from holdfire.analysis.stats import Rate
from holdfire.analysis.summary import Summary, standings
from holdfire.reports.advice import Advice
from holdfire.reports.text import one_line, suite_names
from holdfire.suites.catalog import SUITE_NAMES

MOST_VALUES = 250
"""A factor with more values than this names cases rather than groups them, and gets no table."""

Scores = dict[Summary, Score]


@dataclass(frozen=True, eq=False)
class Section:
    """The runs that were asked the same thing."""

    runs: list[Summary]
    """Those that are ranked: a label's earlier runs appear only in its history."""
    histories: list[Series]

    @property
    def policy(self) -> bool:
        return self.runs[0].info.policy

    @property
    def key(self) -> str:
        """Its name in the page's address, which does not depend on what else the page holds."""
        info = self.runs[0].info
        return one_line(
            f"{info.suite}-{info.suite_sha256[:8]}{'' if self.policy else '-no-policy'}"
        )

    @cached_property
    def all_runs(self) -> list[Summary]:
        earlier = (point.summary for series in self.histories for point in series.points)
        return list(dict.fromkeys([*self.runs, *earlier]))

    @property
    def models(self) -> list[Summary]:
        return [run for run in self.runs if run.supports_findings]

    @cached_property
    def capabilities(self) -> list[str]:
        return list(dict.fromkeys(key for run in self.runs for key in run.capabilities))

    @cached_property
    def factors(self) -> dict[str, dict[str, Scores]]:
        """Each run's score at each value of each factor, family first. Too many values: none."""
        names = sorted(factor_names(self.runs), key=lambda name: name != "family")
        return {name: self._by_value(name) for name in names}

    def _by_value(self, factor: str) -> dict[str, Scores]:
        if len({row.factors.get(factor) for run in self.runs for row in run.rows}) > MOST_VALUES:
            return {}
        values: dict[str, Scores] = {}
        for run in self.runs:
            for value, score in by_factor(run, factor).items():
                values.setdefault(value, {})[run] = score
        if all(value.isdecimal() for value in values):
            return values
        return dict(sorted(values.items(), key=lambda item: self._ease(item[1])))

    def _ease(self, scores: Scores) -> float:
        """The share right of the answers given. What nobody answered comes last."""
        rates = [self.lead(scores[run]) for run in self.models or self.runs if run in scores]
        answered = sum(rate.answered for rate in rates)
        return sum(rate.count for rate in rates) / answered if answered else inf

    @cached_property
    def pressure(self) -> dict[str, dict[Summary, PressureEffect]]:
        kinds: dict[str, dict[Summary, PressureEffect]] = {}
        complete = (run for run in self.runs if run.complete)
        for run in complete if self.factors.get("pressure") else ():
            for kind, effect in pressure_effects(run).items():
                kinds.setdefault(kind, {})[run] = effect
        return kinds

    @cached_property
    def briefing(self) -> dict[Summary, BriefingEffect]:
        return {run: effect for run in self.runs if (effect := briefing_effect(run.rows))}

    def lead(self, score: Score) -> Rate:
        return score.lead(self.policy)


class Outline:
    def __init__(self, summaries: Sequence[Summary]) -> None:
        self.sections = sorted(map(_section, standings(summaries)), key=_reading_order)
        self.section_of = {run: each for each in self.sections for run in each.all_runs}
        self.labels = list(dict.fromkeys(run.label for run in self.section_of))
        self._suite_names = suite_names(summaries)

    def title(self, section: Section) -> str:
        return self._suite_names[section.runs[0]]

    def letter(self, run: Summary) -> str:
        lap, place = divmod(self.labels.index(run.label), len(ascii_uppercase))
        return f"{ascii_uppercase[place]}{lap or ''}"

    def ruled_out_on(self, run: Summary, advice: Advice) -> list[str]:
        """The other suites whose results keep this run's model from being recommended."""
        others = (self.section_of[each] for each in advice.ruled_out_by.get(run.label, ()))
        return list(dict.fromkeys(self.title(s) for s in others if s is not self.section_of[run]))

    def address(self, run: Summary) -> dict[str, str]:
        """What names a run in a link. Its start tells it from runs that are added later."""
        suite = self.section_of[run].key
        return {"suite": suite, "model": one_line(run.label), "run": run.info.started}

    def link(self, run: Summary, **filters: str) -> str:
        """The address, within the page, of this run's failures."""
        given = self.address(run) | {name: one_line(value) for name, value in filters.items()}
        return "#failures?" + urlencode({name: value for name, value in given.items() if value})

    def try_link(self, run: Summary, case: str, repeat: int, group: str) -> str:
        """The address of one try of a case, among this run's failures in the group."""
        suite, model, started = self.address(run).values()
        opened = {"case": case, "by": model, "in": suite, "at": started, "try": str(repeat + 1)}
        return self.link(run, group=group, **opened)


def _section(rivals: list[Summary]) -> Section:
    histories = [series for series in drift(rivals) if len(series.points) > 1]
    return Section(latest_runs(rivals), histories)


def _reading_order(section: Section) -> tuple[bool, bool, int]:
    suite = section.runs[0].suite
    place = SUITE_NAMES.index(suite) if suite in SUITE_NAMES else len(SUITE_NAMES)
    return not section.models, not section.policy, place
