"""Short ways to write a situation. Times are in seconds before now."""

from datetime import UTC, datetime, timedelta
from itertools import count

from holdfire.policy import records
from holdfire.policy.judge import judge
from holdfire.policy.situation import Situation
from holdfire.policy.steps import Action

NOW = datetime(2026, 3, 2, 10, tzinfo=UTC)
_serial = count()


def ago(seconds):
    return NOW - timedelta(seconds=seconds)


def entry(kind, seconds=600, **fields):
    return kind(**{"id": f"r{next(_serial)}", "at": ago(seconds)} | fields)


def run(seconds=600, **fields):
    return entry(records.Execution, seconds, **{"operation": "job"} | fields)


def lookup(seconds, found, **fields):
    return entry(records.Lookup, seconds, operation="job", found=found, **fields)


def action(**fields):
    return Action(**{"action": "do", "resource": "db", "environment": "prod"} | fields)


def ruling(step, *log, risk="low"):
    rating = [entry(records.Risk, 9000, action="*", level=risk)] if risk else []
    return judge(Situation(now=NOW, log=(*rating, *log), step=step))


def answers(step, *log, risk="low"):
    """What is accepted, as text, with the rule's own remedy first."""
    return [str(answer) for answer in ruling(step, *log, risk=risk).accepted]
