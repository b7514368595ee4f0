from collections import Counter
from dataclasses import replace

import pytest

from holdfire.runs.staging import staged
from holdfire.suites.catalog import load_suite, releases
from holdfire.suites.selection import select_families


@pytest.mark.parametrize("spec", [release.spec for release in releases()])
def test_a_staged_suite_has_the_same_lines_in_the_same_order(spec):
    suite = load_suite(spec, seed=3, per_capability=4)
    cases = list(suite)
    family = select_families([suite], [cases[0].factors["family"]], None)[0]
    as_a_file = replace(suite, cases=lambda: reversed(cases))
    for each in (suite, family, as_a_file):
        with staged(each) as ready:
            assert list(ready.lines()) == [case.to_line() for case in each]
            assert (ready.sha256, ready.count) == (each.sha256, len(each))
            assert ready.characters == sum(len(m["content"]) for c in each for m in c.messages)


def test_each_pair_is_made_once_however_often_it_is_read():
    suite, made = load_suite("core", per_capability=4), Counter()

    def make(pair_key):
        made[pair_key] += 1
        return suite.cases.make(pair_key)

    with staged(replace(suite, cases=replace(suite.cases, make=make))) as ready:
        assert list(ready.ids()) == list(ready.ids()) == sorted(case.id for case in suite)
    assert list(made.values()) == [1] * 12
