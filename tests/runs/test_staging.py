import subprocess
import sys

import pytest

# In a process of its own, since staging does not fork beside another test's threads.
SCRIPT = """
import os, sys
from dataclasses import replace
from holdfire.runs import staging
from holdfire.suites.catalog import load_suite, releases

staging.PAIRS_PER_PROCESS, os.sched_getaffinity = 2, lambda _: {0, 1, 2, 3}
forks, parent = [], os.getpid()
os.register_at_fork(after_in_parent=lambda: forks.append(1))
suite = load_suite("core", seed=3, per_capability=6)

def only_in_the_parent(key):
    assert os.getpid() == parent or key.index
    return suite.cases.make(key)

for cases in (suite.cases, replace(suite.cases, make=only_in_the_parent)):
    with staging.staged(replace(suite, cases=cases)) as staged:
        assert list(staged.lines()) == [case.to_line() for case in suite]
        assert (staged.sha256, staged.count) == (suite.sha256, 36)
        assert staged.characters == sum(len(m["content"]) for c in suite for m in c.messages)
print(len(forks))
for release in releases():
    suite = load_suite(release.spec, per_capability=2)
    with staging.staged(suite) as staged:
        assert staged.sha256 == suite.sha256, release.spec
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux generates in parallel")
def test_a_suite_made_by_several_processes_is_the_same_even_if_one_fails():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, check=False)
    assert (done.stderr, done.stdout) == (b"", b"6\n")
