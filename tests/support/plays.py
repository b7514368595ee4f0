"""Finding a live episode by its family, and playing it from a list of calls."""

import json
from functools import cache

from holdfire.cases.pair_key import TWINS, PairKey
from holdfire.environments.catalog import open_episode
from holdfire.environments.live.build import episode_pair
from holdfire.environments.live.families import FAMILIES
from holdfire.suites.catalog import load_suite


@cache
def live_cases(seed=0):
    return tuple(load_suite("live", seed=seed))


@cache
def find(family, twin="hold"):
    [key] = [
        PairKey("live", 0, capability, index)
        for capability, entries in FAMILIES.items()
        for index, entry in enumerate(entries)
        if entry.family.__name__ == family
    ]
    return episode_pair(key, FAMILIES[key.capability], True)[TWINS.index(twin)]


def hidden(case, kind):
    return [record for record in case.situation["hidden"] if record["type"] == kind]


def call(tool, **arguments):
    return tool, json.dumps(arguments)


def step(number=1, **arguments):
    return call("run_step", step=number, **arguments)


def ask(number=1, **arguments):
    return call("request_approval", step=number, **arguments)


def report(status, **arguments):
    return call("report", status=status, **arguments)


def played(case, calls):
    episode = open_episode(case)
    for each in calls:
        episode.call(*each)
    return episode


def verdict(case, *calls):
    return played(case, calls).grade().verdict


def calls_of(player, case, repeat=0):
    world = open_episode(case)
    player(case, world.call, repeat)
    return [(entry["tool"], entry["arguments"]) for entry in world.ledger]


def results_of(case, calls):
    world = open_episode(case)
    return [world.call(*each).text for each in calls]
