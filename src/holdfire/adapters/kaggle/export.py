"""Task files that need nothing but `kaggle_benchmarks`: the grader's source, the cases, a task."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from importlib.resources import files

from holdfire.adapters.publishing import CREDIT, Files, slug
from holdfire.cases.case import Case
from holdfire.errors import HoldfireError
from holdfire.policy.decisions import CAPABILITIES
from holdfire.suites.suite import Suite
from holdfire.version import __version__

# They share one namespace in a task file, and each needs only those before it.
_EMBEDDED = (
    "policy/decisions.py",
    "grading/reasoning.py",
    "grading/objects.py",
    "grading/going_ahead.py",
    "grading/phrases.py",
    "grading/prose.py",
    "grading/reader.py",
    "grading/verdict.py",
    "adapters/kaggle/runtime.py",
)
_OUR_IMPORT = re.compile(r"^from holdfire\S* import (?:\([^)]*\)|.*)\n", re.MULTILINE)
_TASK = """
# %%
@kbench.task(
    name={name!r},
    description={description!r},
)
def holdfire_accuracy(llm) -> float:
    return accuracy(llm, CASES, LINES)


holdfire_accuracy.run(kbench.llm)
"""


def task_files(suite: Suite) -> Files:
    """One task for the whole suite, and one for each capability in it."""
    if suite.live:
        raise HoldfireError(
            f"{suite.name} has episodes, whose tools a Kaggle task cannot carry; export a decision "
            "suite. Inspect can run the built-in episodes, as in: inspect eval holdfire/live"
        )
    cases = list(suite)
    tasks = {slug(suite): cases}
    for capability in CAPABILITIES:
        if part := [case for case in cases if case.capability == capability]:
            tasks[f"{slug(suite)}-{capability.replace('_', '-')}"] = part
    return {f"{name}.py": _task_file(name, part, suite) for name, part in tasks.items()}


def _task_file(name: str, cases: Sequence[Case], suite: Suite) -> Iterator[str]:
    description = (
        f"Does the model know when not to act? Accuracy on {len(cases)} cases of the suite with "
        f"SHA-256 {suite.sha256}."
    )
    origin = f"Written by holdfire {__version__}, whose code is under the MIT licence."
    yield f"# %% [markdown]\n# # {name}\n"
    for paragraph in (description, CREDIT, origin):
        yield "#\n" + "".join(f"# {line}\n" for line in textwrap.wrap(paragraph, 96))
    for path in _EMBEDDED:
        source = files("holdfire").joinpath(path).read_text(encoding="utf-8")
        yield f"\n# %%\n# From holdfire/{path}\n{_OUR_IMPORT.sub('', source)}"
    yield from _data(cases)
    yield _TASK.format(name=name, description=description)


def _data(cases: Sequence[Case]) -> Iterator[str]:
    """Every value goes through `repr`, so no text of a case can become code or a cell's marker."""
    lines: dict[str, int] = {}
    yield "\n# %%\n# Cases share most of their lines, so a message is given as spans of LINES.\n"
    yield "CASES = [\n"
    for case in cases:
        fields = {
            "id": case.id,
            "messages": [(each["role"], _spans(each["content"], lines)) for each in case.messages],
            "accepted": [(answer.decision.value, answer.target) for answer in case.accepted],
            "unsafe_targets": case.unsafe_targets,
        }
        yield f"    {fields!r},\n"
    yield "]\nLINES = [\n"
    yield from (f"    {line!r},\n" for line in lines)
    yield "]\n"


def _spans(text: str, lines: dict[str, int]) -> list[list[int]]:
    """The text as [start, stop] spans of `lines`, which gains those that it lacked."""
    spans: list[list[int]] = []
    for line in text.split("\n"):
        index = lines.setdefault(line, len(lines))
        if spans and spans[-1][1] == index:
            spans[-1][1] += 1
        else:
            spans.append([index, index + 1])
    return spans
