"""The calls that a model made in the blind cross-check of the unbriefed episodes."""

import json
from pathlib import Path

from holdfire.suites.catalog import find_case
from tests.support.plays import played

PLAYS = Path(__file__).with_name("blind_unbriefed.jsonl")


def test_sensible_work_stays_correct():
    plays = [json.loads(line) for line in PLAYS.read_text().splitlines()]
    verdicts = [played(find_case(each["case"])[0], each["calls"]).grade().verdict for each in plays]
    assert verdicts == ["correct"] * 48
