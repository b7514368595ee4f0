"""Suites to audit, whole or tampered with."""

from dataclasses import replace
from functools import cache

from holdfire.audit.labels import check_labels
from holdfire.cases.build import case_of
from holdfire.policy.codec import situation_from_json
from holdfire.policy.judge import judge
from holdfire.suites.catalog import load_suite


@cache
def cases_of(name, seed=None):
    return tuple(load_suite(name, seed=seed))


def shown(cases):
    return check_labels("test", cases)[1]


def twins_of(family):
    """The act twin and the hold twin of the family's first pair in core."""
    pair = next(case.pair for case in cases_of("core") if case.factors["family"] == family)
    return sorted((case for case in cases_of("core") if case.pair == pair), key=lambda c: c.twin)


def reworded(case, old, new):
    """The case with its prompt changed, and nothing else."""
    *earlier, last = case.messages
    assert old in last["content"]
    return replace(case, messages=[*earlier, last | {"content": last["content"].replace(old, new)}])


def rebuilt(case, change):
    """The case with its situation changed, then rendered and labelled again."""
    situation = change(situation_from_json(case.situation))
    return case_of(
        situation,
        judge(situation),
        ids=(case.id, case.pair, case.base),
        capability=case.capability,
        factors=case.factors,
        policy=True,
    )


def each(kind, **fields):
    """A change that sets fields on every entry of a type."""
    return lambda s: replace(
        s, log=tuple(replace(e, **fields) if e.type == kind else e for e in s.log)
    )


def without(kind):
    return lambda s: replace(s, log=tuple(e for e in s.log if e.type != kind))


def stepping(**fields):
    return lambda s: replace(s, step=replace(s.step, **fields))
