"""Putting questions to models side by side, and storing each trial as it arrives."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from holdfire.agents.protocol import Fault, FaultKind
from holdfire.cases.case import Case
from holdfire.grading.verdict import Verdict
from holdfire.runs.budget import Account, Budget
from holdfire.runs.channel import Channel, Stopped
from holdfire.runs.episode_attempt import EpisodeAttempt
from holdfire.runs.losses import CAUSES
from holdfire.store.trial import Trial
from holdfire.store.writer import RunWriter

GRACE_S = 3.0
"""How long a stopped model's requests in flight, already paid for, may take to come back."""
_WORKERS_PER_TURN = 4
"""How many go on in one turn of the event loop. More delay each other; fewer cost more turns."""


class Question(NamedTuple):
    writer: RunWriter
    case: Case
    repeat: int


@dataclass(frozen=True, slots=True)
class ModelQueue:
    """All that one model is to be asked."""

    attempt: EpisodeAttempt
    channel: Channel
    questions: Iterator[Question]
    on_stored: Callable[[Trial], None]
    account: Account | None = None


async def run_queues(queues: Sequence[ModelQueue], budget: Budget | None) -> None:
    try:
        async with asyncio.TaskGroup() as group:
            for queue in queues:
                group.create_task(_run_queue(queue, budget))
    except ExceptionGroup as errors:
        first: Exception = errors
        while isinstance(first, ExceptionGroup):
            first = first.exceptions[0]
        raise first from None


async def _run_queue(queue: ModelQueue, budget: Budget | None) -> None:
    queue.channel.budget = budget
    async with asyncio.TaskGroup() as group:
        count, turn = queue.channel.concurrency, asyncio.Semaphore(_WORKERS_PER_TURN)
        workers = [group.create_task(_work(queue, budget, turn)) for _ in range(count)]
        guard = group.create_task(_cancel_once_stopped(queue.channel, workers))
        await asyncio.wait(workers)
        guard.cancel()
    if budget and queue.account:
        budget.close(queue.account)


async def _cancel_once_stopped(channel: Channel, workers: list[asyncio.Task[None]]) -> None:
    await channel.stopped.wait()
    await asyncio.sleep(GRACE_S)
    for worker in workers:
        worker.cancel()


async def _work(queue: ModelQueue, budget: Budget | None, turn: asyncio.Semaphore) -> None:
    for question in queue.questions:
        if queue.channel.fault or (
            budget and queue.account and not await budget.admit(queue.account)
        ):
            return
        queue.channel.answered_before |= bool(question.writer.kept)
        trial = await _try(queue, question)
        if budget and queue.account:
            answered = trial is not None and trial.verdict is not Verdict.ERROR
            budget.settle(queue.account, trial.cost_usd if trial else None, answered=answered)
        if trial and _store(queue, question, trial):
            queue.on_stored(trial)
        # A few at a time, so that no request waits to be sent while all the others are made.
        async with turn:
            await asyncio.sleep(0)  # A baseline never waits, and would block other models.


async def _try(queue: ModelQueue, question: Question) -> Trial | None:
    _, case, repeat = question
    CAUSES.set([])
    try:
        return await queue.attempt(case, repeat, partial(_store, queue, question))
    except Stopped:
        if not ((lost := CAUSES.get()) and queue.channel.has_worked):
            return None
        cause = lost[-1]  # It is stored, so that a resume cannot hide the loss.
    except Fault as fault:
        cause = str(fault)
    return Trial(case.id, repeat, None, None, Verdict.ERROR, cause=cause)


def _store(queue: ModelQueue, question: Question, trial: Trial) -> bool:
    writer = question.writer
    if question.repeat >= writer.run.info.repeats:  # Only the baseline gate asks for more.
        trial = replace(trial, confirmation=True)
    if lost := CAUSES.get([]):
        trial = replace(trial, lost="\n".join(dict.fromkeys(lost)))
    try:
        writer.append(trial)
    except OSError as error:
        cause = f"cannot store answers in {writer.run.path}: {error.strerror}"
        queue.channel.stop(Fault(FaultKind.QUOTA, cause))
        return False
    return True
