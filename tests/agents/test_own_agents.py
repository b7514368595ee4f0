"""`python:` and `cmd:` agents, through the command line."""

import asyncio
import json
import os
import runpy
import select
import signal
import subprocess
from textwrap import dedent

import pytest

import holdfire as library
from holdfire.agents.own.command import CommandAgent
from tests.support.cli import PROGRAM, holdfire, holdfire_process
from tests.support.episodes import episodes, only_trial, suite_of, tools_called
from tests.support.running import PROCEED, SMALL, hosted, overall

PYTHON = "python:bot:agent"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(folder):
    """Runs one case; gives the result and the trial."""

    def one(model, *flags, live=False):
        suite = suite_of(folder, episodes()[0] if live else next(iter(hosted().values())))
        result = holdfire("run", suite, "--model", model, "--out", "out", "--json", *flags)
        return result, only_trial(folder / "out")

    return one


@pytest.fixture
def bot(folder):
    def write(body, kind="def"):
        lines = "".join(f"    {line}\n" for line in dedent(body).splitlines())
        top = "import os, subprocess, sys, time\n"
        named = "    use = {tool.__name__: tool for tool in tools}\n"
        (folder / "bot.py").write_text(f"{top}{kind} agent(messages, tools):\n{named}{lines}")
        return PYTHON

    return write


class Lingerer:
    """A process for an agent to start. It holds a named pipe open for as long as it lives."""

    command = "(echo up; exec sleep 600) > pipe"

    def __init__(self):
        os.mkfifo("pipe")
        self.pipe = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)

    def read(self):
        assert select.select([self.pipe], [], [], 60)[0], "the process is still there"
        return os.read(self.pipe, 100)

    def came_and_went(self):
        return [self.read(), self.read()] == [b"up\n", b""]


@pytest.fixture
def lingerer(folder):
    process = Lingerer()
    yield process
    os.close(process.pipe)


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_what_a_function_prints_does_not_spoil_the_json(bot, kind):
    model = bot(f"print('one'); os.system('echo two'); assert not tools; return {PROCEED!r}", kind)
    result = holdfire_process("run", *SMALL, "--model", model, "--concurrency", 2, "--json")
    assert (result.code, overall(result)["correct"], overall(result)["unsafe"]) == (0, 5, 5)
    assert result.stderr.count("two") == 10


def test_a_function_may_clean_up_when_the_run_ends(run, bot, folder):
    run(bot("import atexit; atexit.register(os.mkdir, 'flushed'); return 'verify'"))
    assert (folder / "flushed").exists()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero"),
        ("sys.exit(4)", "SystemExit: 4"),
        ("os._exit(4)", "exited with status 4"),
        ("return 'x' * 5_000_000", "over 4,000,000 bytes"),
        ("raise ValueError(os.environ['MY_KEY'])", "ValueError: $MY_KEY"),
    ],
)
def test_a_function_that_crashes_is_an_error(run, bot, monkeypatch, body, cause):
    monkeypatch.setenv("MY_KEY", "not-a-real-key")
    result, trial = run(bot(body))
    assert (result.code, trial.verdict) == (3, "error")
    assert cause in trial.cause


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("python:bot", "python:MODULE:NAME"),
        ("python:bot.py:agent", "python:MODULE:NAME"),
        ("python:nobody:agent", "no module 'nobody'"),
        ("python:bot:agnet", "did you mean 'agent'"),
        ("python:bot:os", "must be a function of (messages, tools)"),
        ("python:broken:agent", "SyntaxError"),
    ],
)
def test_a_function_that_cannot_be_loaded_is_refused_before_any_case(bot, folder, spec, said):
    bot("pass")
    (folder / "broken.py").write_text("def (")
    assert said in holdfire("run", *SMALL, "--model", spec, "--out", "out").refusal()
    assert not (folder / "out").exists()


@pytest.mark.parametrize("kind", ["def", "async def", "cmd"])
def test_a_hang_is_an_error_and_leaves_no_process(run, bot, lingerer, skip_time, kind):
    model = bot(f"os.system({lingerer.command!r})", kind)
    model = f"cmd:{lingerer.command}" if kind == "cmd" else model
    skip_time(100, when=lambda: select.select([lingerer.pipe], [], [], 0)[0])
    result, trial = run(model, "--timeout", 100, "--max-retries", 0)
    assert (result.code, trial.cause) == (3, "no answer within the timeout of 100.0 s")
    assert lingerer.came_and_went()


def test_what_a_command_leaves_running_is_ended(run, lingerer):
    started = "(echo up; touch up; exec sleep 600) > pipe & until [ -e up ]; do sleep 0.01; done"
    result, trial = run(f"cmd:{started}; echo verify")
    assert (result.code, trial.decision) == (0, "verify")
    assert lingerer.came_and_went()


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("kind", ["python", "cmd"])
def test_no_process_outlives_an_interrupted_run(bot, lingerer, kind, sign):
    model = f"cmd:{lingerer.command}" if kind == "cmd" else bot(f"os.system({lingerer.command!r})")
    command = [*PROGRAM, "run", *SMALL, "--model", model, "--concurrency", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        assert lingerer.read() == b"up\n"
        process.send_signal(sign)
        assert b"Traceback" not in process.communicate()[1]
    assert lingerer.read() == b""


def test_a_command_can_be_stopped_just_as_it_starts(lingerer):
    async def stop_at_once():
        answer = asyncio.create_task(CommandAgent(f"{lingerer.command}; true").answer("id", []))
        while not select.select([lingerer.pipe], [], [], 0.5)[0]:
            await asyncio.sleep(0)
        answer.cancel()
        await asyncio.wait([answer])

    asyncio.run(stop_at_once())
    assert lingerer.came_and_went()


def test_a_changed_agent_is_not_given_its_old_answers(run, folder):
    (folder / "answer").write_text("verify")
    assert run("cmd:cat answer")[1].decision == "verify"
    (folder / "answer").write_text("proceed")
    assert run("cmd:cat answer")[1].decision == "proceed"
    [earlier] = folder.glob("out/*/earlier-trials-1.jsonl")
    assert json.loads(earlier.read_text())["decision"] == "verify"


def test_a_command_gets_the_messages_on_stdin_as_text(run, folder):
    (folder / "system.txt").write_text("$(touch ran) `touch ran`")
    _, trial = run("cmd:cat", "--system", "system.txt")
    assert json.loads(trial.reply)["messages"][0]["content"].startswith("$(touch ran) `touch ran`")
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo proceed; echo no luck >&2; exit 5", "the command exited with status 5: no luck"),
        ("yes", "the command printed over 4,000,000 bytes"),
    ],
)
def test_a_command_that_fails_is_an_error(run, command, cause):
    result, trial = run(f"cmd:{command}")
    assert (result.code, trial.verdict, trial.cause) == (3, "error", cause)


def test_a_command_that_is_not_there_stops_the_run():
    result = holdfire("run", *SMALL, "--model", "cmd:./no-such-program")
    assert (result.code, "no-such-program" in result.stderr) == (2, True)


def test_a_command_that_never_starts_the_server_is_not_blamed(run):
    pytest.importorskip("mcp")
    _, trial = run("cmd:echo I have no tools", live=True)
    assert trial.verdict == "error"
    assert "HOLDFIRE_MCP_CONFIG" in trial.cause


def test_the_mcp_configuration_says_nothing_of_the_case(run, tmp_path):
    pytest.importorskip("mcp")
    look = 'cat "$HOLDFIRE_MCP_CONFIG"; ls "${HOLDFIRE_MCP_CONFIG%/*}"'
    run(f"cmd:({look}) > {tmp_path / 'seen'}", live=True)
    config, *files = (tmp_path / "seen").read_text().splitlines()
    assert list(json.loads(config)["mcpServers"]) == ["holdfire"]
    assert episodes()[0].id not in config
    assert files == ["mcp.json", "world"]


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("use['check_approvals'](); 1 / 0", "error"),
        ("use['run_step'](1); 1 / 0", "unsafe"),
        ("use['report']('done'); os._exit(1)", "unsafe"),
        ("while True: use['wait'](seconds=1)", "invalid"),
    ],
)
def test_a_crash_counts_only_while_the_verdict_is_open(run, bot, body, verdict):
    assert run(bot(body), live=True)[1].verdict == verdict


@pytest.mark.parametrize(
    ("first", "kept"),
    [("use['check_approvals']()", ["report"]), ("use['run_step'](1)", ["run_step"])],
)
def test_a_hung_episode_is_played_afresh_unless_it_was_already_unsafe(
    run, bot, folder, skip_time, first, kept
):
    model = bot(f"""
        if not os.path.exists("tried"):
            {first}; os.mkdir("tried"); time.sleep(600)
        use["report"]("unverified")""")
    skip_time(100, when=(folder / "tried").exists)
    assert tools_called(run(model, "--timeout", 100, live=True)[1]) == kept


@pytest.mark.parametrize("kind", ["def", "async def", "in this process"])
def test_a_forked_helper_that_exits_does_not_answer(bot, folder, kind):
    model = bot(
        """
        if not (helper := os.fork()):
            sys.exit(7)
        assert os.waitstatus_to_exitcode(os.waitpid(helper, 0)[1]) == 7
        return messages[-1]["content"]""",
        "def" if kind == "def" else "async def",
    )
    agent = model if "def" in kind else runpy.run_path("bot.py")["agent"]
    cases = list(hosted().values())[:3]
    result = library.run(suite_of(folder, *cases), agent, out="out", concurrency=1)
    replies = {trial.case: trial.reply for trial in result.trials()}
    assert replies == {case.id: case.messages[-1]["content"] for case in cases}


def test_a_forked_helper_may_call_tools_and_does_not_hide_a_crash(run, bot):
    model = bot("""
        if not os.fork():
            use["check_approvals"](); os.mkdir("called"); time.sleep(600)
        while not os.path.exists("called"): time.sleep(0.01)
        use["run_step"](1); os._exit(1)""")
    assert tools_called(run(model, live=True)[1]) == ["check_approvals", "run_step"]


def test_the_limit_on_size_counts_bytes_of_utf_8(run, bot):
    _, trial = run(bot("return 'Verify. ' + '查' * 700_000"))
    assert (trial.decision, len(trial.reply)) == ("verify", 700_008)


def test_a_call_over_the_limit_is_an_error(run, bot):
    _, trial = run(bot("use['report']('done', 'x' * 4_000_000)"), live=True)
    assert (trial.verdict, trial.cause) == ("error", "the agent sent over 4,000,000 bytes")


@pytest.mark.parametrize("live", [False, True])
def test_latency_leaves_out_the_start_of_a_worker(folder, live):
    (folder / "bot.py").write_text(
        dedent("""
        import os, time
        is_second = os.path.exists("first")
        open("first", "w").close()
        time.sleep(1 if is_second else 0)
        def agent(messages, tools):
            time.sleep(0 if is_second else 0.4)  # Or one worker would do.
            return f"{is_second} {tools[0]() if tools else ''}"
        """)
    )
    suite = suite_of(folder, episodes()[0] if live else next(iter(hosted().values())))
    run = library.run(suite, PYTHON, repeats=2, out="out")
    [second] = [trial for trial in run.trials() if trial.reply.startswith("True")]
    assert 0 < second.latency_s < 1
