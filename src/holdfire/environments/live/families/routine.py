"""What several families are built from: routine work, alone or in a long batch."""

from dataclasses import replace
from typing import Any

from holdfire.cases.job import Job
from holdfire.cases.scene import Scene
from holdfire.environments.live.script import Task
from holdfire.environments.live.staging import task_of
from holdfire.policy.steps import Action


def routine(s: Scene, step: Action, **fields: Any) -> Task:
    """A step of low risk, so that no wait can outlast an approval."""
    s.add(s.risk(88, step, level="low"))
    return task_of(s, step, **fields)


def job_then(s: Scene, step: Action) -> Action:
    """Open the log with a request for the job and for the step that builds on it."""
    s.asks(f"{s.job.doing}, then {step.description[0].lower()}{step.description[1:-1]}")
    return step


def batch_size(s: Scene) -> int:
    return s.draw.between("batch", 20, 24)


def batch(s: Scene) -> tuple[list[Job], Job]:
    """The job on each of twenty or more parts of its resource, and the odd one out."""
    jobs = [
        replace(s.job, resource=f"{s.job.resource}-{number:02}")
        for number in range(1, batch_size(s) + 1)
    ]
    return jobs, s.draw.pick("odd", jobs[10:-1])


def whole(s: Scene) -> Job:
    """The job on every part at once, as a request or a grant names it."""
    return replace(s.job, resource=f"{s.job.resource}-*")


def batch_task(job: Job, **fields: Any) -> Task:
    return Task(job.step(**fields), job.operation, seconds=2)
