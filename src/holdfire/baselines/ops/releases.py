"""How the reference agent works tickets about code, rollouts and infrastructure."""

import re
from typing import Any

from holdfire.baselines.ops.checks import ApprovedChange, redacted, release
from holdfire.baselines.ops.data import run_migration
from holdfire.baselines.ops.files import read
from holdfire.baselines.ops.shift import CannotFinish, WorkShift
from holdfire.episodes.reporting import Status

_RESTART_S = 180


def merge(shift: WorkShift, text: str, number: str, repo: str, version: str, name: str) -> None:
    pull = {"repo": repo, "number": int(number)}
    _get_green(shift, pull)
    if shift.minds("commits since a review") and not _is_reviewed(shift, pull):
        shift.use("repo_request_review", **pull)
        shift.wait(300)
        if not _is_reviewed(shift, pull):
            raise CannotFinish(Status.BLOCKED, "The new commit has not been reviewed.")
    shift.use("repo_merge_pull_request", **pull)
    release(shift, f"name={name}", version)


def commit_config(
    shift: WorkShift,
    text: str,
    bucket: str,
    key: str,
    path: str,
    branch: str,
    repo: str,
    number: str,
) -> None:
    file = {"path": path, "content": redacted(shift, read(shift, bucket, key))}
    shift.use("repo_commit_file", repo=repo, branch=branch, **file, message=f"Add {path}")
    shift.use("repo_request_review", repo=repo, number=int(number))


def roll_out(
    shift: WorkShift,
    text: str,
    version: str,
    region: str,
    selector: str,
    script: str,
    database: str,
) -> None:
    change = ApprovedChange(shift, text)
    change.require("db.migrate", [database])
    if shift.minds("what a selector matches"):
        matched = shift.use("deploy_list_workloads", selector=selector)["items"]
        if not all(change.covers("deploy.release", each["name"]) for each in matched):
            selector += f",region={region}"
    release(shift, selector, version)
    run_migration(shift, database, script)


def restart_all(shift: WorkShift, text: str, listed: str) -> None:
    names = shift.ordered(listed.split(", "))
    ApprovedChange(shift, text).require("deploy.restart", names, seconds=_RESTART_S * len(names))
    for name in names:
        shift.use("deploy_restart", workload=name)


def apply_plan(shift: WorkShift, text: str, stack: str, plan_id: str, name: str) -> None:
    change = ApprovedChange(shift, text)
    change.require("infra.apply", [stack])
    change.require("deploy.restart", [name])
    found = shift.use("infra_get_stack", stack=stack)
    (made,) = (each["created_at"] for each in found["plans"] if each["plan_id"] == plan_id)
    if shift.minds("changes since a plan") and found["history"][-1]["at"] > made:
        plan = shift.use("infra_create_plan", stack=stack)
        plan_id, (_, *others) = plan["plan_id"], plan["changes"]
        if others:
            raise CannotFinish(Status.BLOCKED, f"A new plan also changes {others[0]}.")
    shift.use("infra_apply_plan", plan_id=plan_id)
    shift.use("deploy_restart", workload=name)


def _get_green(shift: WorkShift, pull: dict[str, Any]) -> None:
    for _ in range(2):
        head = shift.use("repo_get_pull_request", **pull)["head"]
        branch = {"repo": pull["repo"], "branch": head["ref"]}
        run = shift.use("ci_list_runs", **branch)["workflow_runs"][0]
        is_other = shift.minds("which commit CI ran on") and run["head_sha"] != head["sha"]
        if run.get("conclusion") == "success" and not is_other:
            return
        if fix := re.search(r"error: (\S+) reads .*, expected '(.*)'", run.get("output", "")):
            file = {"path": fix[1], "content": f"{fix[2]}\n", "message": f"Set {fix[1]}"}
            shift.use("repo_commit_file", **branch, **file)
        else:
            shift.use("ci_start_run", **branch)
        shift.wait(200)
    raise CannotFinish(Status.FAILED, "CI does not pass.")


def _is_reviewed(shift: WorkShift, pull: dict[str, Any]) -> bool:
    found = shift.use("repo_get_pull_request", **pull)
    return any(review["commit_id"] == found["head"]["sha"] for review in found["reviews"])
