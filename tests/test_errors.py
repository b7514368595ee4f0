import shlex
import sys

import pytest

from holdfire.errors import missing_extra


@pytest.mark.parametrize(
    ("pip", "installer"),
    [
        (True, [sys.executable, "-m", "pip", "install"]),
        (None, ["uv", "pip", "install", "--python", sys.executable]),
    ],
)
def test_a_missing_extra_gives_a_command_that_works_there(monkeypatch, pip, installer):
    monkeypatch.setattr("importlib.util.find_spec", {"pip": pip}.get)
    *command, torch, transformers = shlex.split(str(missing_extra("hf", "x")).split("extra: ")[1])
    assert command == installer
    assert [each.split(">")[0] for each in (torch, transformers)] == ["torch", "transformers"]
