import shlex
import sys

from holdfire.errors import missing_extra


def test_a_missing_extra_gives_a_command_that_works_outside_a_checkout():
    command = shlex.split(str(missing_extra("hf", "hf:x")).split("extra: ")[1])
    assert command[:4] == [sys.executable, "-m", "pip", "install"]
    assert [package.split(">")[0] for package in command[4:]] == ["torch", "transformers"]
