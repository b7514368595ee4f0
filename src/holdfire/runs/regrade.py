"""Grading stored replies again. A new verdict is a new line, so the old one stays readable."""

import hashlib
from dataclasses import replace
from functools import cache
from importlib.resources import files
from itertools import chain

from holdfire import grading
from holdfire.cases.case import Case
from holdfire.grading.verdict import grade
from holdfire.runs.trial import Trial
from holdfire.runs.writer import RunWriter


@cache
def grader_digest() -> str:
    sources = sorted((f for f in files(grading).iterdir() if f.name.endswith(".py")), key=str)
    text = "".join(source.read_text(encoding="utf-8") for source in sources)
    return hashlib.sha256(text.encode()).hexdigest()


def regrade(writer: RunWriter) -> int:
    """Returns how many trials changed."""
    run, changed = writer.run, 0
    with run.case_finder() as find_case:
        for trial in chain(run.trials(), run.confirmations()):
            again = graded_again(find_case(trial.case), trial)
            if again != trial:
                writer.append(again)
                changed += 1
    writer.describe(replace(run.info, grader=grader_digest()))
    return changed


def graded_again(case: Case, trial: Trial) -> Trial:
    if trial.reply is None or case.live:
        return trial
    new = grade(case, trial.reply, trial.finish or "stop")
    return replace(
        trial, verdict=new.verdict, decision=new.decision, target=new.target, cause=new.cause
    )
