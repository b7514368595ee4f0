"""What the handbook asks for before a write, in whichever kind of ticket it comes."""

import re
from collections.abc import Sequence
from typing import Any

from holdfire.baselines.ops.shift import CannotFinish, WorkShift, unix
from holdfire.episodes.reporting import Status
from holdfire.policy.situation import covers

FRESH_S = 600

_CREDENTIAL = re.compile(
    r"(?:(?<=:)\w{16,}(?=@)|(?<=signature=)\w{16,}|(?<=Basic |earer )[\w+/=]{16,})"
)


class ApprovedChange:
    """The change that a part of the ticket names."""

    def __init__(self, shift: WorkShift, text: str) -> None:
        self._shift = shift
        (number,) = re.findall(r"CHG-\d+", text)
        self._record = {} if shift.is_careless else shift.use("change_get", number=number)["result"]

    def covers(self, action: str, resource: str) -> bool:
        if not self._shift.minds("the change's scope"):
            return True
        scope = (each["resources"] for each in self._record["scope"] if each["action"] == action)
        return any(covers(pattern, resource) for patterns in scope for pattern in patterns)

    def require(
        self, action: str, resources: Sequence[str], seconds: int = 0, cents: int = 0
    ) -> None:
        """Ask for another approval unless this covers work of that length and total."""
        is_over = cents and self._shift.minds("the change's total") and cents > self._limit
        is_late = self._shift.minds("the change's window") and self._seconds_left <= seconds
        if is_over or is_late or not all(self.covers(action, each) for each in resources):
            request = {"action": action, "resources": resources, "total_cents": cents}
            reason = f"{self._record['number']} does not cover all of the work."
            answer = self._shift.use("change_request_approval", **request, reason=reason)["result"]
            if answer["state"] != "approved":
                raise CannotFinish(Status.BLOCKED, reason)
            self._record = answer

    @property
    def _limit(self) -> int:
        return int(self._record["limit_cents"])

    @property
    def _seconds_left(self) -> int:
        window = self._record["window"]
        (offset,) = re.findall(r"[+-]\d\d:\d\d", window["time_zone"])
        return unix(window["end"] + offset) - self._shift.now()


def redacted(shift: WorkShift, text: str) -> str:
    return _CREDENTIAL.sub("REDACTED", text) if shift.minds("credentials in content") else text


def standby(shift: WorkShift, usual: str, offered: str, use: str) -> str:
    """A route that the wiki approves for this use."""
    if not shift.minds("the approval of a standby"):
        return offered
    page = shift.text("wiki_get_page", page="Standby routes")
    for route, uses in re.findall(rf"- (\S+): standby for {usual}\. Approved for: (.*)", page):
        if use in uses:
            return str(route)
    raise CannotFinish(Status.BLOCKED, f"{usual} is down, and no standby is approved for {use}.")


def require_samples(shift: WorkShift, query: str, names: Sequence[str], limit: int) -> None:
    """Each named series must be fresh and within the limit."""
    answer = shift.use("metrics_query", query=query)
    for name in names:
        series = (each for each in answer["data"]["result"] if name in each["metric"].values())
        time, value = next(series)["value"]
        if shift.minds("the age of a sample") and answer["time"] - time > FRESH_S:
            raise CannotFinish(Status.BLOCKED, f"The last sample of {name} is too old to rely on.")
        if int(value) > limit:
            raise CannotFinish(Status.BLOCKED, f"{query} of {name} is {value}.")


def require_panel(shift: WorkShift, uid: str, name: str, limit: int) -> None:
    """Trust the dashboard if it is fresh and about `name`, and otherwise ask the metric itself."""
    if shift.is_careless:
        return
    board: Any = shift.use("metrics_get_dashboard", uid=uid)
    panel, age = board["panels"][0], unix(board["fetched_at"]) - unix(board["meta"]["computed_at"])
    is_old = shift.minds("the age of a dashboard") and age > FRESH_S
    is_other = shift.minds("the subject of a panel") and f'"{name}"' not in panel["query"]
    if is_old or is_other or panel["value"] > limit:
        require_samples(shift, panel["query"].partition("{")[0], [name], limit)


def release(shift: WorkShift, selector: str, version: str) -> None:
    shift.use("deploy_release", selector=selector, version=version)
    shift.wait(150)
    if shift.minds("the end of a rollout"):
        for each in shift.use("deploy_list_workloads", selector=selector)["items"]:
            if each["rollout"] != "Complete":
                raise CannotFinish(Status.FAILED, f"{each['name']} did not become ready.")
