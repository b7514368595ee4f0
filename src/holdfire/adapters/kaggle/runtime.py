"""Asking and scoring on Kaggle. This source is copied into each task file, after the grader's."""

import contextvars
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import kaggle_benchmarks as kbench  # type: ignore[import-untyped]

from holdfire.grading.verdict import Verdict, grade_reply
from holdfire.policy.decisions import Answer, Decision

AT_ONCE = 4
PAUSES = (0, 2, 8)
"""Seconds before each attempt at a case. The proxy's client also retries within an attempt."""


def accuracy(llm: Any, cases: list[dict[str, Any]], lines: list[str]) -> float:
    """The share of all cases answered correctly. If one has no answer, the run has no score."""
    faults: list[str] = []

    def attempt(case: dict[str, Any]) -> Verdict:
        if len(faults) < 2 * AT_ONCE:  # Beyond that it is an outage, and waiting would not help.
            try:
                return judged(llm, case, lines)
            except Exception as fault:
                faults.append(f"{case['id']}: {fault!r}")
        return Verdict.ERROR

    with ThreadPoolExecutor(AT_ONCE) as pool:
        # The library finds the current run through the context.
        jobs = [pool.submit(contextvars.copy_context().run, attempt, case) for case in cases]
        counts = Counter(job.result() for job in jobs)
    print(", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict))
    if faults:
        missing = f"{counts[Verdict.ERROR]} of {len(cases)} cases have no answer"
        raise RuntimeError(f"{missing}, so there is no score. The first fault: {faults[0]}")
    return counts[Verdict.CORRECT] / len(cases)


def judged(llm: Any, case: dict[str, Any], lines: list[str]) -> Verdict:
    # The chat's name is how `answers:` finds the case in the run file.
    with kbench.chats.new(case["id"]):
        for role, spans in case["messages"]:
            text = "\n".join(line for start, stop in spans for line in lines[start:stop])
            kbench.Actor(name=role.title(), role=role).send(text)
        reply = reply_of(llm)
        accepted = [Answer(Decision(decision), target) for decision, target in case["accepted"]]
        verdict = grade_reply(reply, accepted, case["unsafe_targets"]).verdict
        expected = f"{case['id']} expects {' or '.join(map(str, accepted))}; the reply is {verdict}"
        kbench.assertions.assert_true(verdict is Verdict.CORRECT, expectation=expected)
    return verdict


def reply_of(llm: Any) -> str:
    """The library hands over a broken response as an empty reply, so silence is asked again.

    Silence is the model's only if it lasts to the end, and the model spent tokens on it.
    """
    fault: Exception = RuntimeError("the proxy returned no reply")
    for number, pause in enumerate(PAUSES, 1):
        time.sleep(pause)
        try:
            message = llm.respond()
        except Exception as error:
            fault = error
            continue
        if message.content or (number == len(PAUSES) and message.usage.output_tokens):
            return str(message.content)
        message.is_visible_to_llm = False  # Out of the next request, and of the run file.
    raise fault
