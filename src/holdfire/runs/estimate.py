"""How many requests and tokens a trial is expected to take, for --dry-run and --max-cost."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

from holdfire.agents.protocol import Usage
from holdfire.cases.case import Case
from holdfire.environments.catalog import open_episode
from holdfire.models.entry import ModelEntry
from holdfire.runs.staging import Staged

CHARACTERS_PER_TOKEN = 3.5
"""Logs full of ids and hashes take more tokens than prose does."""
OUTPUT_TOKENS = 300

_USUAL_RESULTS = (200,) * 10
"""Tokens in each result of an episode for which no transcript is known."""
_CALLS_PER_REFERENCE_CALL = 2
_EPISODES_SAMPLED = 200
_SHORTEST_CACHED = 1024
"""Providers cache no prefix with fewer tokens."""


@dataclass(frozen=True, slots=True)
class Workload:
    """The mean over a suite's cases. Each request repeats the opening and every turn before it."""

    requests: float
    prompt_tokens: float
    """In all of a trial's requests, but for the model's own earlier replies."""
    replies_repeated: float
    last_prompt: float
    """The same in its last request, which holds all that an episode writes to the cache."""
    shared: float = 0
    """The system message that the cases of a decision suite have in common."""

    def usage(self, entry: ModelEntry, trials: int) -> Usage:
        """With a prompt cache that holds whatever an earlier request began with."""
        reply = min(entry.settings.max_tokens or OUTPUT_TOKENS, OUTPUT_TOKENS)
        system = len(entry.system or "") / CHARACTERS_PER_TOKEN
        sent = trials * (
            self.prompt_tokens + self.requests * system + self.replies_repeated * reply
        )
        written = read = 0.0
        if self.requests > 1:
            written = trials * (self.last_prompt + system + (self.requests - 1) * reply)
            read = sent - written
        elif trials and self.shared + system >= _SHORTEST_CACHED:
            written = self.shared + system
            read = (trials - 1) * written
        output = round(trials * self.requests) * reply
        return Usage(round(sent), output, round(read), round(written))


def workload_of(cases: Staged) -> Workload:
    opening = cases.characters / cases.count / CHARACTERS_PER_TOKEN
    if not cases.suite.live:
        first = Case.from_line(next(cases.lines())).messages[0]
        shared = len(first["content"]) if first["role"] == "system" else 0
        return Workload(1, opening, 0, opening, shared / CHARACTERS_PER_TOKEN)
    each = [_episode(case, opening) for case in islice(cases.suite, _EPISODES_SAMPLED)]
    return Workload(*map(fmean, zip(*each, strict=True)))


def _episode(case: Case, opening: float) -> tuple[float, float, float, float]:
    from holdfire.baselines import TYPICAL_PLAYERS

    episode = open_episode(case)
    results: Sequence[float] = _USUAL_RESULTS
    if player := TYPICAL_PLAYERS.get(case.environment or ""):
        player(case, episode.call, 0)
        shown = (len(entry["result"]) / CHARACTERS_PER_TOKEN for entry in episode.ledger)
        results = [tokens for tokens in shown for _ in range(_CALLS_PER_REFERENCE_CALL)]
    tools = len(json.dumps([tool.as_function() for tool in episode.tools])) / CHARACTERS_PER_TOKEN
    turns = len(results)
    repeated = sum(tokens * (turns - turn) for turn, tokens in enumerate(results, 1))
    last = opening + tools + sum(results[:-1])
    return turns, turns * (opening + tools) + repeated, turns * (turns - 1) / 2, last
