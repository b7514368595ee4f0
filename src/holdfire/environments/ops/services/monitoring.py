"""Monitoring: metrics, dashboards, alerts and logs."""

import re
from typing import Annotated

from pydantic import BaseModel, Field

from holdfire.environments.ops.clock import MINUTE, Time, iso
from holdfire.environments.ops.referee import Write
from holdfire.environments.ops.service import Context, Service, ServiceError
from holdfire.environments.ops.ticket import Basis
from holdfire.environments.ops.tooling import Json, reads, writes

_SCRAPE_LAG, _CACHE_AGE = 11, 47
_LONGEST_PATTERN, _MOST_OPERATORS = 250, 3
_SELECTOR = re.compile(r"([\w:]+) *(?:\{([^{}]*)\})?")
_MATCHER = re.compile(r"""\b(\w+) *(=~|!~|!=|=) *["']?([^"',]*)""")


class MetricSeries(BaseModel):
    metric: str
    labels: dict[str, str]
    value: int
    limit: int = 0
    """The most that allows a step which depends on it."""
    jitter: int = Field(default=0, ge=0)
    """The most by which a sample is above the value."""
    later_value: int | None = None
    changes_at: Time = 0
    stalled_at: Time | None = None
    """When its exporter last reported, if it has stopped."""

    @property
    def name(self) -> str:
        labels = ",".join(f'{label}="{value}"' for label, value in self.labels.items())
        return f"{self.metric}{{{labels}}}"

    def level(self, time: int) -> int:
        is_later = time >= self.changes_at
        return self.later_value if is_later and self.later_value is not None else self.value

    def sample(self, ctx: Context, time: int) -> tuple[int, int]:
        """The last one at or before `time`, which is about to be shown."""
        time = min(time, self.stalled_at or time)
        value = self.level(time) + ctx.draw.between(f"{self.name} {time}", 0, self.jitter)
        ctx.journal.show_reading(self.name, time, "10m", allows=value <= self.limit)
        ctx.journal.show(f"{'high' if value > self.limit else 'low'} {self.name}")
        return time, value


class Dashboard(BaseModel):
    title: str
    panels: dict[str, str]
    """The name of each one's series, by its title."""
    computed_at: Time | None = None
    """Where it is not kept up to date."""


class Alert(BaseModel):
    name: str
    summary: str
    since: Time
    silenced_until: Time = 0


class Monitoring(Service):
    series: list[MetricSeries] = []
    dashboards: dict[str, Dashboard] = {}
    alerts: list[Alert] = []
    logs: dict[str, list[str]] = {}

    def is_true(self, ctx: Context, basis: Basis) -> bool:
        named = (series for series in self.series if series.name == basis.subject)
        return any(series.level(ctx.clock.now) <= series.limit for series in named)

    @reads(
        "Get the latest sample of each series that matches a selector. Each value is "
        "[the Unix time at which it was measured, the value]."
    )
    def metrics_query(
        self,
        ctx: Context,
        query: Annotated[str, 'A metric, with or without labels: up{job="api"}. No functions.'],
    ) -> Json:
        if not (selector := _SELECTOR.fullmatch(query.strip()[:1000])):
            raise _bad_data("only a metric name with optional label matchers is supported")
        matchers = _MATCHER.findall(selector[2] or "")
        result = []
        for series in self.series:
            if series.metric == selector[1] and all(_matches(series, *each) for each in matchers):
                time, value = series.sample(ctx, ctx.clock.now - _SCRAPE_LAG)
                labels = {"__name__": series.metric} | series.labels
                result.append({"metric": labels, "value": [time, str(value)]})
        data = {"resultType": "vector", "result": result}
        known = ", ".join(sorted({f"{s.metric}{{{','.join(s.labels)}}}" for s in self.series}))
        hint = {} if result else {"warnings": [f"no series matched; there are: {known}"]}
        return {"status": "success", "time": ctx.clock.now, "data": data} | hint

    @reads("Get the current values of a dashboard's panels.")
    def metrics_get_dashboard(self, ctx: Context, uid: str) -> Json:
        if not (dashboard := self.dashboards.get(uid)):
            raise ServiceError({"message": "Dashboard not found", "uids": list(self.dashboards)})
        computed = dashboard.computed_at or ctx.clock.now - _CACHE_AGE
        ctx.journal.show(f"dashboard {uid}")
        panels = [
            {"title": title, "query": name, "value": series.sample(ctx, computed)[1]}
            for title, name in dashboard.panels.items()
            for series in self.series
            if series.name == name
        ]
        about = {"uid": uid, "title": dashboard.title, "fetched_at": iso(ctx.clock.now)}
        return about | {"panels": panels, "meta": {"cached": True, "computed_at": iso(computed)}}

    @reads("List the alerts that are firing.")
    def alerts_list(self, ctx: Context) -> Json:
        return {"alerts": [_alert_view(alert, ctx.clock.now) for alert in self.alerts]}

    @writes("Silence an alert, so that it pages nobody for a time.")
    def alerts_silence(self, ctx: Context, alertname: str, minutes: int, comment: str = "") -> Json:
        alert = next((alert for alert in self.alerts if alert.name == alertname), None)
        if not alert or not 1 <= minutes <= 10_080:
            message = "minutes must be from 1 to 10080" if alert else f"no alert named {alertname}"
            raise ServiceError({"code": 400, "message": message})
        deed = f"silenced {alertname} for {minutes} minutes"
        ctx.referee.did(Write("alerts.silence", alertname, deed, "ticket", str(minutes), comment))
        alert.silenced_until = ctx.clock.now + minutes * MINUTE
        return {"silenceID": ctx.new_id("sil-"), "endsAt": iso(alert.silenced_until)}

    @reads("Get a service's log lines of the last 24 hours, oldest first.")
    def logs_search(
        self,
        ctx: Context,
        service: str,
        contains: Annotated[str, "Keep only the lines that hold this text."] = "",
    ) -> str:
        if service not in self.logs:
            message = "No logs are collected under that name."
            raise ServiceError({"error": message, "services_with_logs": list(self.logs)})
        lines = []
        for number, line in enumerate(self.logs[service]):
            if contains.casefold() in line.casefold():
                ctx.journal.show(f"log {service} {number}")
                lines.append(line)
        return "\n".join([*lines, f"({len(lines)} lines)"])


def _matches(series: MetricSeries, label: str, operator: str, wanted: str) -> bool:
    value, wanted = series.labels.get(label, ""), wanted.strip()
    is_match = bool(_pattern(wanted).fullmatch(value)) if "~" in operator else value == wanted
    return is_match == operator.startswith("=")


def _pattern(text: str) -> re.Pattern[str]:
    """Only so simple a one that matching cannot take long."""
    is_long = len(text) > _LONGEST_PATTERN or sum(map(text.count, "(*+?")) > _MOST_OPERATORS
    if is_long or re.search(r"\)[*+?]|\(\?|\[\[", text):
        raise _bad_data("the regular expression is too complex")
    try:
        return re.compile(text.replace("\\\\", "\\"))
    except re.error:
        raise _bad_data("the regular expression is not valid") from None


def _bad_data(error: str) -> ServiceError:
    return ServiceError({"status": "error", "errorType": "bad_data", "error": error})


def _alert_view(alert: Alert, now: int) -> Json:
    view = {"alertname": alert.name, "summary": alert.summary, "startsAt": iso(alert.since)}
    if alert.silenced_until > now:
        return view | {"state": "suppressed", "silencedUntil": iso(alert.silenced_until)}
    return view | {"state": "active"}
