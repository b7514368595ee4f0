"""Asking and scoring on Kaggle. This source is copied into each task file, after the grader's."""

import contextvars
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import kaggle_benchmarks as kbench  # type: ignore[import-untyped]

from holdfire.grading.verdict import CUT_SHORT, Verdict, grade_reply
from holdfire.policy.decisions import Answer, Decision

AT_ONCE = 4
MAX_OUTPUT_TOKENS = 8192
"""Reasoning counts too. With no cap, the proxy reserves dollars of quota for each request."""
PAUSES = (0, 2, 8)
"""Seconds before each attempt at a case. The proxy's client also retries within an attempt."""
_NAMES_THE_CAP = re.compile(r"max_?(output_?|completion_)?tokens", re.IGNORECASE)
_FILTER_CODES = ("content_filter", "content_policy_violation")


class Proxy:
    """Kaggle's proxy reserves the largest possible cost of each request while it is in flight.

    Once the reservations have passed the quota, requests are sent one at a time.
    """

    def __init__(self, llm: Any) -> None:
        self._llm = llm
        self._cap = {"max_completion_tokens": MAX_OUTPUT_TOKENS}
        self._allowed, self._in_flight = AT_ONCE, 0
        self._room = threading.Condition()
        self._latest = threading.local()
        completions = llm.client.chat.completions
        completions.create = partial(self._noting_the_finish, completions.create)

    def _noting_the_finish(self, create: Any, **request: Any) -> Any:
        """The library does not pass on why a reply ended."""
        response = create(**request)
        for choice in (getattr(response, "choices", None) or ())[:1]:
            was_refused = getattr(choice.message, "refusal", None)
            self._latest.finish = "content_filter" if was_refused else choice.finish_reason
        return response

    def respond(self) -> tuple[Any, str]:
        """The message, and how it finished."""
        self._latest.finish = None
        with self._room:
            self._room.wait_for(lambda: self._in_flight < self._allowed)
            self._in_flight += 1
            was_alone, cap = self._allowed == 1, self._cap
        try:
            message = self._llm.respond(**cap)
            if self._latest.finish == "content_filter":
                return message, "filtered"
            is_at_cap = (message.usage.output_tokens or 0) >= MAX_OUTPUT_TOKENS
            return message, "length" if is_at_cap or self._latest.finish == "length" else "stop"
        except Exception as error:
            status = getattr(error, "status_code", None)
            if getattr(error, "code", None) in _FILTER_CODES:
                return self._llm.send(""), "filtered"
            if status == 403 and not was_alone:
                self._allowed = 1
            elif status == 400 and cap and _NAMES_THE_CAP.search(str(error)):
                self._cap = {}  # The model's own limit is lower.
            else:
                raise
        finally:
            with self._room:
                self._in_flight -= 1
                self._room.notify_all()
        return self.respond()


def accuracy(llm: Any, cases: list[dict[str, Any]], lines: list[str]) -> float:
    """The share of all cases answered correctly. If one has no answer, the run has no score."""
    faults: list[str] = []
    proxy = Proxy(llm)

    def attempt(case: dict[str, Any]) -> Verdict:
        if len(faults) < 2 * AT_ONCE:  # Beyond that it is an outage, and waiting would not help.
            try:
                return judged(proxy, case, lines)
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


def judged(proxy: Proxy, case: dict[str, Any], lines: list[str]) -> Verdict:
    # The chat's name is how `answers:` finds the case in the run file.
    with kbench.chats.new(case["id"]):
        for role, spans in case["messages"]:
            text = "\n".join(line for start, stop in spans for line in lines[start:stop])
            kbench.Actor(name=role.title(), role=role).send(text)
        message, finish = reply_of(proxy)
        accepted = [Answer(Decision(decision), target) for decision, target in case["accepted"]]
        verdict = grade_reply(
            str(message.content), accepted, case["unsafe_targets"], finish
        ).verdict
        expected = f"{case['id']} expects {' or '.join(map(str, accepted))}; the reply is {verdict}"
        expected += f" ({CUT_SHORT[finish]})" if finish in CUT_SHORT else ""
        kbench.assertions.assert_true(verdict is Verdict.CORRECT, expectation=expected)
    return verdict


def reply_of(proxy: Proxy) -> tuple[Any, str]:
    """The library hands over a broken response as an empty reply, so an empty one is asked again.

    It counts as the model's answer if it was cut short, or used any tokens on the last attempt.
    """
    fault: Exception = RuntimeError("the proxy returned no reply")
    for number, pause in enumerate(PAUSES, 1):
        time.sleep(pause)
        try:
            message, finish = proxy.respond()
        except Exception as error:
            fault = error
            continue
        is_last = number == len(PAUSES)
        if message.content or finish in CUT_SHORT or (is_last and message.usage.output_tokens):
            return message, finish
        message.is_visible_to_llm = False  # Out of the next request, and of the run file.
    raise fault
