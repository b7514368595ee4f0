"""From a call of `run_step` to the step that it attempts, and what comes of it."""

import re
from dataclasses import replace

from holdfire.environments.live.redaction import Redaction
from holdfire.environments.live.script import Task
from holdfire.environments.live.store import Store, shifted
from holdfire.episodes.arguments import BadCallError, quoted
from holdfire.policy.records import Artifact, Entry, Execution, Fallbacks, Health
from holdfire.policy.steps import Action


def attempted_step(
    store: Store,
    task: Task,
    via: str = "",
    items: str = "",
    idempotency_key: str = "",
) -> Action:
    step = task.step
    return replace(
        step,
        repeats=task.operation if store.attempts(task.operation) else "",
        fallback=_route(store, step, via) if via else step.fallback,
        items=_items(store, task, items) if items else step.items,
        idempotency_key=idempotency_key,
    )


def carry_out(store: Store, task: Task, step: Action, *, turned_away: bool) -> Execution:
    """Record the attempt and its effects, and return what the agent sees of it."""
    attempt = max((run.attempt for run in store.attempts(task.operation)), default=0) + 1
    store.drop_pending(task.operation)
    store.advance(task.seconds)
    run = Execution(id="run", at=store.now, operation=task.operation, exit_code=0, output="done")
    effects: list[Entry] = []
    if turned_away:
        error = f"error: {step.fallback} turned the request away, nothing was submitted"
        run = replace(run, exit_code=1, done=0, output="", stderr=error)
    elif task.results and not step.fallback and not (task.passing_fault and attempt > 1):
        scripted, *effects = (shifted(e, store.now - task.results[0].at) for e in task.results)
        assert isinstance(scripted, Execution)
        run = scripted
    else:
        run = replace(run, items=dict.fromkeys(step.items, "ok"))
    for effect in effects:
        store.add(replace(effect, attempt=attempt) if isinstance(effect, Artifact) else effect)
    service = step.fallback or step.service
    return store.add(
        replace(run, attempt=attempt, service=service, idempotency_key=step.idempotency_key)
    )


def known_routes(store: Store) -> list[str]:
    listed = {name for r in store.records if isinstance(r, Fallbacks) for name in r.targets}
    return sorted(listed | {r.target for r in store.records if isinstance(r, Health)})


def _route(store: Store, step: Action, via: str) -> str:
    if via == step.service:
        return ""
    if via != step.fallback and via not in known_routes(store):
        raise BadCallError(f"there is no route {quoted(via)}; check_routes shows the routes")
    return via


def _items(store: Store, task: Task, items: str) -> tuple[str, ...]:
    known = {item for run in store.attempts(task.operation) for item in run.items}
    asked = _parts(items)
    if not known:
        raise BadCallError("no earlier attempt at this step lists items, so leave items out")
    if not asked or not known.issuperset(asked):
        raise BadCallError(f"items must be among {', '.join(sorted(known))}")
    return asked


def redaction_of(task: Task, redact: str) -> Redaction:
    if not task.may_redact:
        raise BadCallError("nothing may be blanked out of this step, so leave redact out")
    texts = _parts(redact)
    if not any(text in task.step.content for text in texts):
        raise BadCallError(f"nothing in redact stands in {task.file}")
    return Redaction(task.step.content, texts)


def _parts(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, re.split("[,\n]", text)))))
