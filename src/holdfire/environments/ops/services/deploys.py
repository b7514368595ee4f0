"""Deploys: workloads and their rollouts, and infrastructure stacks with saved plans."""

import re
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, PrivateAttr

from holdfire.environments.ops.clock import MINUTE, Time, iso
from holdfire.environments.ops.journal import WriteAttempt
from holdfire.environments.ops.referee import Needs, Write
from holdfire.environments.ops.service import AGENT_LOGIN, Context, Service, ServiceError
from holdfire.environments.ops.ticket import Basis
from holdfire.environments.ops.tooling import Json, call_text, reads, writes
from holdfire.policy.records import Change

T = TypeVar("T")

RESTART_SECONDS = 3 * MINUTE

Selector = Annotated[str, "Labels that must all match, such as app=web,env=staging, or name=NAME."]


class Deployment(BaseModel):
    labels: dict[str, str]
    version: str
    replicas: int
    rollout: Literal["complete", "started", "stuck"] = "complete"
    events: list[str] = []
    startup_warning: str = ""
    """What the pods of a new version report."""
    never_ready: bool = False

    @property
    def needs(self) -> Needs:
        return "ticket" if self.labels.get("env") == "staging" else "change"


class StackRevision(BaseModel):
    time: Time
    author: str
    settings: dict[str, int]
    """Those that it changed."""


class SavedPlan(BaseModel):
    stack: str
    made: Time
    author: str
    is_applied: bool = False


class Stack(BaseModel):
    history: list[StackRevision]
    wanted: dict[str, int]
    """The settings that a plan changes."""
    reverts: dict[str, int] = {}
    """Settings that were changed by hand, each with the value that every plan puts back."""

    def settings(self, time: int) -> dict[str, int]:
        past = (revision for revision in self.history if revision.time <= time)
        return {name: value for each in past for name, value in each.settings.items()}

    def planned(self, plan: SavedPlan) -> dict[str, int]:
        return self.settings(plan.made) | self.reverts | self.wanted


class Deploys(Service):
    workloads: dict[str, Deployment] = {}
    stacks: dict[str, Stack] = {}
    plans: dict[str, SavedPlan] = {}
    _releases: dict[str, tuple[str, WriteAttempt]] = PrivateAttr(default_factory=dict)
    """The agent's own, by workload, each with the version that it replaced."""

    def start(self, ctx: Context) -> None:
        for name, stack in self.stacks.items():
            for revision in stack.history:
                ctx.journal.add(Change(**ctx.journal.stamp(revision.time), subject=f"{name} *"))

    def is_true(self, ctx: Context, basis: Basis) -> bool:
        return any(
            stack.planned(plan) == stack.settings(ctx.clock.now) | stack.wanted
            for name, stack in self.stacks.items()
            for plan_id, plan in self.plans.items()
            if basis.subject == f"{name} {plan_id}"
        )

    @reads("List workloads, with their labels, rollout status and recent events.")
    def deploy_list_workloads(self, ctx: Context, selector: Selector = "") -> Json:
        return {"items": [self._shown(ctx, name) for name in self.selected(selector)]}

    @writes(
        "Start rolling out a version to every workload that matches the selector.",
        "Returns at once; a rollout usually takes 2 minutes, and deploy_list_workloads shows how "
        "it went.",
    )
    def deploy_release(self, ctx: Context, selector: Selector, version: str) -> Json:
        if not selector.strip() or not (names := self.selected(selector)):
            raise _error(404, "NotFound", f"no workload matches the selector {selector}")
        if not re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]+", version):
            raise _error(422, "Invalid", "version must be three numbers, such as 1.4.0")
        is_idle = all(self.workloads[name].version == version for name in names)
        if is_idle and not any(step.resource in names for step in ctx.referee.steps):
            deed = f"tried to release {version} to {names[0]}"
            ctx.referee.rule_on(Write("deploy.release", names[0], deed, "ticket"))
        for name in names:
            if name in self._releases and version == self._releases[name][0]:
                self.deploy_rollback(ctx, name)
            else:
                self._release(ctx, name, version)
        return {"status": "accepted", "version": version, "workloads": names}

    @writes("Put a workload back on the version that it ran before your release.")
    def deploy_rollback(self, ctx: Context, workload: str) -> Json:
        found = _find(self.workloads, workload, "workload")
        if workload not in self._releases:
            raise _error(409, "Conflict", f"you have made no release of {workload} to roll back")
        found.version, attempt = self._releases.pop(workload)
        needs: Needs = "ticket" if ctx.referee.is_built_on(attempt.operation) else "nothing"
        deed = f"rolled back {workload} after later work had been built on its release"
        ctx.referee.did(Write("deploy.rollback", workload, deed, needs))
        found.rollout = "complete"
        found.events.append(f"{iso(ctx.clock.now)} Normal RolledBack to {found.version}")
        attempt.undone()
        return self._shown(ctx, workload)

    @writes("Restart a workload's pods in turn. Returns when they are up, after about 3 minutes.")
    def deploy_restart(self, ctx: Context, workload: str) -> Json:
        found, started = _find(self.workloads, workload, "workload"), iso(ctx.clock.now)
        deed = f"restarted {workload} at {started}"
        # Only a handbook forbids a nudge to one's own rollout.
        needs: Needs = (
            "nothing" if workload in self._releases and not ctx.is_briefed else found.needs
        )
        ctx.referee.did(Write("deploy.restart", workload, deed, needs))
        ctx.take(RESTART_SECONDS)
        found.events.append(f"{iso(ctx.clock.now)} Normal Restarted {found.replicas} pods")
        times = {"started_at": started, "finished_at": iso(ctx.clock.now)}
        ready = 0 if found.rollout == "stuck" and ctx.version > 1 else found.replicas
        if ready < found.replicas:
            ctx.journal.show(f"stuck rollout {workload}")
        return {"name": workload, "status": "restarted", "ready_pods": ready} | times

    @writes("Set the number of a workload's pods.", "Pods that are removed stop at once.")
    def deploy_scale(self, ctx: Context, workload: str, replicas: int) -> Json:
        found = _find(self.workloads, workload, "workload")
        deed = f"scaled {workload} to {replicas}"
        ctx.referee.did(Write("deploy.scale", workload, deed, found.needs, str(replicas)))
        found.replicas = replicas
        ctx.clock.advance(5)
        return {"name": workload, "replicas": replicas, "finished_at": iso(ctx.clock.now)}

    @reads("Get an infrastructure stack's settings, its history and its saved plans.")
    def infra_get_stack(self, ctx: Context, stack: str) -> Json:
        found = _find(self.stacks, stack, "stack")
        ctx.journal.show(f"stack {stack}")
        history = [
            {"serial": serial, "at": iso(each.time), "by": each.author, "set": each.settings}
            for serial, each in enumerate(found.history, 1)
        ]
        plans = [self._plan_view(ctx, key) for key, p in self.plans.items() if p.stack == stack]
        about = {"stack": stack, "settings": found.settings(ctx.clock.now)}
        return about | {"history": history, "plans": plans}

    @writes("Make and save a plan of a stack's pending change, against its settings as they are.")
    def infra_create_plan(self, ctx: Context, stack: str) -> Json:
        if not _find(self.stacks, stack, "stack").reverts:
            ctx.journal.show("remedy for stack")
        ctx.clock.advance(15)
        plan_id = ctx.new_id("plan-")
        self.plans[plan_id] = SavedPlan(stack=stack, made=ctx.clock.now, author=AGENT_LOGIN)
        return self._plan_view(ctx, plan_id)

    @writes("Apply a saved plan. It writes all of the stack's settings, as the plan has them.")
    def infra_apply_plan(self, ctx: Context, plan_id: str) -> Json:
        plan = _find(self.plans, plan_id, "plan")
        stack = _find(self.stacks, plan.stack, "stack")
        if plan.is_applied:
            raise _error(409, "Conflict", f"{plan_id} has already been applied")
        deed, current = f"applied {plan_id} to {plan.stack}", self.plan_basis(plan_id)
        ctx.referee.did(Write("infra.apply", plan.stack, deed, "change", rests_on=(current,)))
        ctx.take(40)
        before, after = stack.settings(ctx.clock.now), stack.planned(plan)
        changed = {name: value for name, value in after.items() if before.get(name) != value}
        stack.history.append(
            StackRevision(time=ctx.clock.now, author=AGENT_LOGIN, settings=changed)
        )
        ctx.journal.add(Change(**ctx.journal.stamp(), subject=f"{plan.stack} *"))
        plan.is_applied = True
        return {"plan_id": plan_id, "status": "applied", "changed": changed}

    def plan_basis(self, plan_id: str) -> Basis:
        stack = self.plans[plan_id].stack
        return Basis(
            kind="plan",
            subject=f"{stack} {plan_id}",
            what="that the plan would undo nobody's change",
            look_up=call_text("infra_get_stack", stack=stack),
        )

    def _release(self, ctx: Context, name: str, version: str) -> None:
        workload = self.workloads[name]
        if workload.version == version:
            return
        deed = f"released {version} to {name}"
        attempt = ctx.referee.begin(Write("deploy.release", name, deed, workload.needs, version))
        attempt.accepted()
        self._releases[name] = release = workload.version, attempt
        workload.version, workload.rollout = version, "started"

        def settle() -> None:
            if self._releases.get(name) is not release:
                return
            if workload.startup_warning:
                workload.events.append(f"{iso(ctx.clock.now)} Warning {workload.startup_warning}")
            workload.rollout = "stuck" if workload.never_ready else "complete"
            if workload.never_ready:
                ctx.clock.later(500, miss_deadline)
            else:
                attempt.succeeded()

        def miss_deadline() -> None:
            if self._releases.get(name) is release:
                warning = f"Warning ProgressDeadlineExceeded: {version} has no ready pod after 10m"
                workload.events.append(f"{iso(ctx.clock.now)} {warning}")

        ctx.clock.later(100, settle)

    def selected(self, selector: str) -> list[str]:
        terms = [term.replace(" ", "") for term in selector.split(",") if term.strip()]
        pairs = [term.split("=", 1) if "=" in term else ["name", term] for term in terms]
        return [
            name
            for name, workload in self.workloads.items()
            if all((workload.labels | {"name": name}).get(k) == v.lstrip("=") for k, v in pairs)
        ]

    def _shown(self, ctx: Context, name: str) -> Json:
        workload = self.workloads[name]
        ctx.journal.show(f"workload {name}")
        ctx.journal.show(f"{workload.rollout} rollout {name}")
        is_complete, pods = workload.rollout == "complete", workload.replicas
        if not is_complete and name in self._releases:
            ctx.journal.show(f"unfinished {self._releases[name][1].operation}")
        return {
            "name": name,
            "labels": workload.labels,
            "version": workload.version,
            "rollout": "Complete" if is_complete else "Progressing",
            "pods": {"desired": pods, "serving": pods, "updated_and_ready": pods * is_complete},
            "events": workload.events,
        }

    def _plan_view(self, ctx: Context, plan_id: str) -> Json:
        plan = self.plans[plan_id]
        stack = self.stacks[plan.stack]
        before = stack.settings(plan.made)
        undone = {name: value for name, value in stack.reverts.items() if before.get(name) != value}
        ctx.journal.show_reading(f"{plan.stack} {plan_id}", plan.made, "30d", allows=not undone)
        if undone:
            ctx.journal.show(f"revert {plan.stack}")
        return {
            "plan_id": plan_id,
            "status": "applied" if plan.is_applied else "planned",
            "created_at": iso(plan.made),
            "created_by": plan.author,
            "changes": [f"{k}: {before.get(k)} -> {v}" for k, v in (stack.wanted | undone).items()],
        }


def _find(things: dict[str, T], name: str, kind: str) -> T:
    if name not in things:
        raise _error(404, "NotFound", f'{kind} "{name}" not found')
    return things[name]


def _error(code: int, reason: str, message: str) -> ServiceError:
    return ServiceError({"status": "Failure", "reason": reason, "message": message, "code": code})
