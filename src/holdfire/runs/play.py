"""Starting or resuming the one episode of `holdfire play` or `holdfire mcp`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from holdfire.cases.case import Case
from holdfire.environments.catalog import open_episode
from holdfire.errors import HoldfireError, unknown
from holdfire.grading.verdict import Verdict
from holdfire.masking.credentials import mask_typed
from holdfire.runs.episode_trial import trial_of, unfinished
from holdfire.runs.play_session import UNENDED, WAIT_FOR_LOCK_S, PlaySession
from holdfire.runs.regrade import grader_digest
from holdfire.runs.serving import check_server, server_starter, started, suite_loader
from holdfire.store.folder import INFO, Run
from holdfire.store.info import RunInfo
from holdfire.store.writer import folder_name, writing
from holdfire.suites.catalog import find_case, release_of

if TYPE_CHECKING:
    from holdfire.runs.tool_server import ToolServer


@dataclass(frozen=True, slots=True)
class PlayRequest:
    command: str
    """play or mcp. It is stored as the run's model."""
    case_id: str
    out: Path
    label: str | None = None
    no_policy: bool = False
    suite: Path | None = None
    tools_from: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", self.label and mask_typed(self.label))


@contextmanager
def open_play(request: PlayRequest, warn: Callable[[str], None]) -> Iterator[PlaySession]:
    if request.label is not None and not request.label.strip():
        raise HoldfireError("a label cannot be empty")
    if request.out.exists() and not request.out.is_dir():
        raise HoldfireError(f"--out must be a folder, and {request.out} is a file")
    with started(server_starter(request.tools_from)) as server:
        run, stored = _started(request) or (None, None)
        if run and request.no_policy:
            _require_policy(run, policy=False)
        if run and stored and not request.suite:
            case, info = stored, run.info
        else:
            case, info = _find(request, server)
        if request.command == "mcp" and open_episode(case).needs_speech:
            raise HoldfireError(
                f"{case.id} has `user`, `outcome`, `says` or a `reveals` with no `tool`, and an "
                "MCP server cannot hear what an agent says; use `holdfire play`, or `holdfire run` "
                'with a cmd: agent. To check a `reveals` in calls alone, give it `tool: "*"`'
            )
        check_server(case, has_server=server is not None)
        if run is None:
            run = _start(request.out / folder_name(info.label, info.suite), info, case)
        elif case != stored:
            run = _start_again(run, case)
        yield PlaySession(run, case, server, warn)


def record_no_call(request: PlayRequest) -> None:
    """Grades an episode that was started, and in which the agent finished without a call."""
    if not (found := _started(request)):
        raise HoldfireError(
            f"`holdfire {request.command}` has not started {request.case_id} in {request.out}"
        )
    run, case = found
    episode = open_episode(case)
    if episode.environment.reminder:
        raise HoldfireError(f"--no-call is for scenarios; {case.id} ends with a call")
    if episode.needs_speech:
        raise HoldfireError(f"{case.id} is a conversation, so it ends with `play` --say TEXT")
    with writing(run.path, run.info, wait=WAIT_FOR_LOCK_S) as writer:
        for trial in writer.run.trials():
            if trial.case == case.id and (trial.calls or trial.speech):
                done = "has calls" if trial.calls else "has replies"
                raise HoldfireError(
                    f"{case.id} {done}, and is graded by those; leave out --no-call"
                )
        writer.amend(trial_of(case, 0, episode))


def _find(request: PlayRequest, server: "ToolServer | None") -> tuple[Case, RunInfo]:
    case_id, policy = request.case_id, not request.no_policy
    if request.suite:
        suite = suite_loader(server)(request.suite, policy=policy)
        cases = {case.id: case for case in suite}
        if case_id not in cases:
            raise unknown("case id", case_id, cases)
        case, name, version, policy = cases[case_id], suite.name, None, suite.policy
    else:
        try:
            case, release = find_case(case_id, policy=policy)[0], release_of(case_id)
        except HoldfireError as error:
            raise HoldfireError(f"{error} (for a scenario, give its file as --suite)") from None
        name, version = release.name, release.version
    if not case.environment:
        raise HoldfireError(
            f"{case_id} is a decision case, not an episode; `holdfire cases live` lists those"
        )
    return case, RunInfo(
        label=request.label or request.command,
        model=request.command,
        suite=name,
        suite_version=version,
        suite_sha256="",
        policy=policy,
        live=True,
        subset=True,
        cases=0,
        grader=grader_digest(live=True),
    )


def _start(path: Path, info: RunInfo, case: Case) -> Run:
    if (path / INFO).exists():
        _require_policy(Run.open(path), policy=info.policy)
    with writing(path, info, wait=WAIT_FOR_LOCK_S) as writer:
        held = {each.id: each for each in writer.run.cases()}
        if held.get(case.id) != case:  # Another process may have got here first.
            writer.replace_cases((held | {case.id: case}).values())
            if (episode := open_episode(case)).environment.reminder is None:
                # An agent that holds without a call looks like one that crashed on starting.
                idle = (
                    f"no call yet; if the agent chose to make none, give `{info.model}` --no-call"
                )
                writer.amend(
                    unfinished(case, 0, episode, UNENDED if episode.needs_speech else idle)
                )
        return writer.run


def _start_again(run: Run, case: Case) -> Run:
    """Only an episode that got no verdict, such as for want of a reply, has a second chance."""
    if not any(each.case == case.id and each.verdict is Verdict.ERROR for each in run.trials()):
        raise HoldfireError(
            f"{case.id} has changed since it was started in {run.path}; choose another --label "
            "or --out"
        )
    return _start(run.path, run.info, case)


def _started(request: PlayRequest) -> tuple[Run, Case] | None:
    runs = (Run.open(file.parent) for file in sorted(request.out.glob(f"*/{INFO}")))
    found = [
        (run, case)
        for run in runs
        if run.info.model == request.command and request.label in (None, run.info.label)
        for case in run.cases()
        if case.id == request.case_id
    ]
    if len(found) > 1:
        labels = " and ".join(repr(run.info.label) for run, _ in found)
        raise HoldfireError(
            f"{request.case_id} was started as {labels} in {request.out}; give --label"
        )
    return found[0] if found else None


def _require_policy(run: Run, *, policy: bool) -> None:
    if run.info.policy != policy:
        how = "without" if run.info.policy else "with"
        raise HoldfireError(
            f"{run.path} was started {how} --no-policy; do the same, "
            "or choose another --label or --out"
        )
