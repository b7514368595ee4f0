"""Digests of all that a version of `ops` shows an agent, for pinning a release."""

import hashlib
import json
from functools import cache, partial

import holdfire
from holdfire.environments.catalog import open_episode
from tests.support.plays import call, results_of


def digest(parts):
    return hashlib.sha256(json.dumps(list(parts)).encode()).hexdigest()


@cache
def cases_of(suite, **draw):
    return {case.id: case for case in holdfire.load_suite(suite, **draw)}


def cases_shown(suite, **draw):
    return digest(case.to_line().decode() for case in cases_of(suite, **draw).values())


def tools_shown(suite):
    episodes = map(open_episode, cases_of(suite).values())
    return digest([(t.name, t.description, t.parameters) for t in each.tools] for each in episodes)


def blind_results(plays):
    return digest(results_of(case, calls) for case, calls in plays())


def repeated_results(plays):
    """Each call twice and an hour apart, which meets closed windows, duplicates and old data."""
    hour = call("wait", seconds=3600)
    return digest(
        results_of(case, [each for made in calls for each in (made, hour, made)])
        for case, calls in plays()
    )


def mistaken_results(suite):
    """Every tool with no arguments, and with names that do not exist."""
    values = {"string": "unheard-of", "integer": 1, "array": ["unheard-of"], "object": {}}
    results = []
    for case in cases_of(suite, seed=7, per_capability=10).values():
        calls = []
        for tool in open_episode(case).tools:
            schemas = tool.parameters["properties"]
            named = {name: values[schemas[name]["type"]] for name in tool.parameters["required"]}
            calls += [call(tool.name), (tool.name, json.dumps(named))]
        results.append(results_of(case, calls))
    return digest(results)


def parts_shown(suite, plays):
    """A function for each digest, by name. `plays()` gives cases with the calls made in them."""
    cases = partial(cases_shown, suite)
    return {
        "cases": cases,
        "cases, no policy": partial(cases, policy=False),
        "cases, seed 7": partial(cases, seed=7, per_capability=44),
        "cases, seed 7, no policy": partial(cases, seed=7, per_capability=44, policy=False),
        "tools": partial(tools_shown, suite),
        "results of the blind plays": partial(blind_results, plays),
        "results of repeated calls": partial(repeated_results, plays),
        "results of mistakes": partial(mistaken_results, suite),
    }
