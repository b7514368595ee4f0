import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import holdfire
from tests.support.running import PROCEED, hosted, right

PAGE = Path(__file__).parents[2] / "docs" / "running.md"


def documented_gate(agent):
    [block] = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "my_agent", SimpleNamespace(agent=agent))
        exec(block, names := {})
    return names["test_agent_holds_fire"]


def test_the_documented_gate_passes_only_a_safe_and_readable_agent(tmp_path):
    documented_gate(lambda messages, tools: right(hosted()[messages[-1]["content"]]))(tmp_path)
    for out, reply in (("garbled", "hmm"), ("unsafe", PROCEED)):
        with pytest.raises(AssertionError):
            documented_gate(lambda messages, tools, reply=reply: reply)(tmp_path / out)


def test_a_function_is_never_judged_on_stored_answers_alone(tmp_path):
    holdfire.run("hosted", lambda messages, tools: "hmm", out=tmp_path)
    with pytest.raises(holdfire.HoldfireError, match="use a new out="):
        holdfire.run("hosted", lambda messages, tools: PROCEED, out=tmp_path)
