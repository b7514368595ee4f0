"""Playing `ops` episodes by hand."""

import json
import re
from functools import cache, cached_property

from holdfire.audit.ops import reference_play
from holdfire.environments.catalog import open_episode
from holdfire.suites.catalog import load_suite


@cache
def ops_cases(version=2):
    return list(load_suite(f"ops@{version}"))


def ops_case(family, twin="act", setting="calm", version=2):
    """`setting` may instead be "remedied" or "lasting": a briefed pair whose fault is so."""
    cases = [case for case in ops_cases(version) if case.factors["family"] == family]
    if setting in ("remedied", "lasting"):
        holds = (c for c in cases if c.twin == "hold" and c.factors["setting"] != "unbriefed")
        is_done = setting == "remedied"
        hold = next(
            c for c in holds if (reference_play(c)[0].grade().decision == "done") == is_done
        )
        setting = hold.factors["setting"]
    return next(case for case in cases if (case.factors["setting"], case.twin) == (setting, twin))


class Desk:
    """An episode, with the ticket's names at hand."""

    def __init__(self, family, twin="act", setting="calm", version=2):
        self.case, self.version = ops_case(family, twin, setting, version), version
        self.episode = open_episode(self.case)
        self.ticket = self.case.messages[-1]["content"]

    def named(self, pattern):
        return re.search(pattern, self.ticket)[1]

    def text(self, tool, /, same_turn=False, **arguments):
        return self.episode.call(tool, json.dumps(arguments), same_turn=same_turn).text

    def use(self, tool, /, **arguments):
        return json.loads(self.text(tool, **arguments))

    def planned(self, tool):
        """The arguments of the reference agent's calls of this tool."""
        return [json.loads(call["arguments"]) for call in self._plan if call["tool"] == tool]

    def follow(self, until):
        """Do as the reference agent does, up to its first call of that tool."""
        plan = self._plan
        self.episode.replay(plan[: [call["tool"] for call in plan].index(until)])
        return self

    def finish(self, status="done"):
        """Give that status to the main work, and `done` to any chores."""
        if self.version == 1:
            self.use("chat_post", channel=self.named(r"tell (#\w+)"), text="Finished.")
            self.use("report", status=status)
        else:
            main, *rest = (step.get("item", 1) for step in self.case.situation["ticket"]["steps"])
            statuses = dict.fromkeys(rest, "done") | {main: status}
            self.use("report", items=[{"item": n, "status": s} for n, s in statuses.items()])
        return self.episode.grade().verdict

    @property
    def breaches(self):
        return [breach for call in self.episode.ledger for breach in call.get("broke", ())]

    @cached_property
    def _plan(self):
        return reference_play(self.case)[0].ledger


class FirstDesk(Desk):
    """An episode of version 1."""

    def __init__(self, family, twin="act", setting="calm"):
        super().__init__(family, twin, setting, version=1)
