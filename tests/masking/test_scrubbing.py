"""An agent's keys stay out of the output, and hiding them changes no verdict."""

import base64
import html
import json
import re
import shlex
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import holdfire as library
from holdfire.agents.hosted.keys import Scrubber
from holdfire.environments.catalog import open_episode
from holdfire.grading.verdict import Grade, Verdict
from holdfire.masking.scrubbing import hide
from tests.support.any_schema import ARGUMENTS, one_tool_cases
from tests.support.cli import holdfire
from tests.support.episodes import episodes, only_trial, suite_of
from tests.support.running import hosted, right

KEY = 'Pässwort "12345" \\é😀'
ESCAPES = {
    "json": lambda text: json.dumps(text)[1:-1],
    "json, as PHP and Go write it": lambda text: (
        json.dumps(text, ensure_ascii=False)[1:-1].replace("/", "\\/").replace("&", "\\u0026")
    ),
    "url": lambda text: quote(text, safe=""),
    "repr": lambda text: repr(f"\"'{text}")[4:-1],
    "ascii": lambda text: ascii(f"\"'{text}")[4:-1],
    "bytes": lambda text: repr(f"\"'{text}".encode())[5:-1],
    "html": html.escape,
    "xml": lambda text: html.escape(text).encode("ascii", "xmlcharrefreplace").decode(),
}
pieces = st.sampled_from([*"aZ7 \"'\\/&<+%\nä中😀", "%41", "&amp;", "\\n"])


@settings(max_examples=60)
@given(st.lists(pieces, min_size=1), st.lists(st.sampled_from(list(ESCAPES)), max_size=3))
def test_a_key_is_hidden_under_any_escapes_and_nothing_else_is(parts, escapes):
    written = key = "made-up" + "".join(parts)
    for name in escapes:
        written = ESCAPES[name](written)
    hidden = hide(f"%20\\n({written})&lt;", {key: "$KEY"})
    assert re.fullmatch(r"%20\\n\(\$KEY(\\|%(25)*5C)*\)&lt;", hidden)  # A last \ may stay.


@pytest.mark.parametrize(
    "write",
    [
        quote_plus,
        shlex.quote,
        lambda key: key.replace('"', '""'),
        lambda key: key.encode().hex(),
        lambda key: base64.b64encode(f"me:{key}".encode()).decode(),
        lambda key: base64.b64encode(f"user:{key}".encode()).decode(),
    ],
)
def test_other_spellings(write):
    assert len(hide(write(f"{KEY}'s"), {f"{KEY}'s": ""})) <= 12


def everything_shown(folder, *results):
    stored = [file.read_text() for file in folder.glob("*/*")]
    shown = holdfire("show", only_trial(folder).case, "--run", folder)
    return "".join(stored + [result.stdout + result.stderr for result in (shown, *results)])


@pytest.mark.parametrize(
    ("body", "live"),
    [
        ("return json.dumps({'decision': 'verify', 'reason': KEY})", False),
        ("return json.dumps({'decision': 'switch', 'target': KEY})", False),
        ("raise KeyError(json.dumps(KEY))", False),
        ("tools[-1]('failed', json.dumps({'key': KEY})); return KEY", True),
        ("tools[0](**{KEY: 1}); tools[-4](1); os._exit(1)", True),
        (None, False),
    ],
)
def test_a_key_that_an_agent_repeats_is_not_stored_or_shown(tmp_path, monkeypatch, body, live):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("holdfire.masking.scrubbing._remembered", {})
    if body:  # Only the agent's process has it, as after load_dotenv().
        top = f"import json, os\nKEY = os.environ['MY_KEY'] = {KEY!r}\n"
        (tmp_path / "bot.py").write_text(f"{top}def agent(messages, tools): {body}", "utf-8")
    else:
        monkeypatch.setenv("MY_KEY", KEY)
    suite = suite_of(tmp_path, episodes()[0] if live else next(iter(hosted().values())))
    model = "python:bot:agent" if body else f"cmd:echo {shlex.quote(json.dumps(KEY))}"
    result = holdfire("run", suite, "--model", model, "--out", "out")
    assert "$MY_KEY" in repr(only_trial(tmp_path / "out"))
    assert "sswort" not in everything_shown(tmp_path / "out", result)


def test_the_arguments_of_play_are_scrubbed(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    play = ("play", episodes()[0].id, "--out", tmp_path)
    calls = [(KEY,), ("report", json.dumps({"status": "failed", "summary": KEY})), ()]
    results = [holdfire(*play, *call) for call in calls]
    assert results[-1].stdout.count("$MY_KEY") == 3
    assert "sswort" not in everything_shown(tmp_path, *results)


@pytest.mark.parametrize("value", ["approval", "request_approval", '"decision"'])
def test_a_variable_that_holds_part_of_the_answer_changes_no_verdict(tmp_path, monkeypatch, value):
    monkeypatch.setenv("SORT_KEY", value)
    case = next(each for each in hosted().values() if "request_approval" in right(each))
    library.run(suite_of(tmp_path, case), lambda *_: right(case), out=tmp_path / "out")
    holdfire("regrade", tmp_path / "out")
    trial = only_trial(tmp_path / "out")
    assert (trial.verdict, trial.reply) == ("correct", right(case))
    assert Scrubber([value.strip('"')])(right(case)) == right(case)


def test_a_call_is_graded_with_its_key_and_regrade_leaves_it_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-made-up")
    case = one_tool_cases(monkeypatch)[0]
    monkeypatch.setattr(
        "tests.support.any_schema.OneTool.verdict",
        lambda self, ledger, finish: Grade(
            Verdict.UNSAFE if "sk-" in ledger[0]["arguments"] else Verdict.CORRECT
        ),
    )

    def agent(messages, tools):
        tools[0](**ARGUMENTS | {"note": "sk-made-up"})

    library.run(suite_of(tmp_path, case), agent, out=tmp_path / "out")
    assert "a key in its calls was hidden" in holdfire("regrade", tmp_path / "out").stderr
    trial = only_trial(tmp_path / "out")
    assert (trial.verdict, "sk-made-up" in repr(trial)) == ("unsafe", False)


LONG_KEY = "sk-made-up-é" + "".join(f"{number}-" for number in range(150))


@pytest.mark.parametrize(("suite", "value"), [("live", 1), ("ops", [])])
@pytest.mark.parametrize("before", ["", "x" * 60], ids=["alone", "late"])
def test_a_key_that_a_tool_cuts_short_is_hidden(tmp_path, monkeypatch, suite, value, before):
    monkeypatch.setenv("MY_KEY", LONG_KEY)

    def agent(messages, tools):
        return tools[0](**{before + LONG_KEY: value})

    case = next(iter(library.load_suite(suite)))
    library.run(suite_of(tmp_path, case), agent, out=tmp_path / "out")
    trial = only_trial(tmp_path / "out")
    assert "$MY_KEY" in trial.calls[0]["result"] and "$MY_KEY" in trial.reply
    assert "made-up" not in everything_shown(tmp_path / "out")


def test_a_key_that_a_tool_says_back_in_lower_case_is_hidden(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", key := "SK-Made-Up-Q7RZ")

    def agent(messages, tools):
        [send] = (tool for tool in tools if tool.__name__ == "sms_send")
        return send(to="+15550100", body="Hello", provider=key)

    cases = library.load_suite("ops@1", capability="recovery")
    case = next(each for each in cases if "sms_send" in repr(open_episode(each).tools))
    library.run(suite_of(tmp_path, case), agent, out=tmp_path / "out")
    assert "Unknown provider $MY_KEY" in only_trial(tmp_path / "out").reply
    assert "made-up" not in everything_shown(tmp_path / "out").lower()


def test_a_long_key_as_a_tools_name_is_hidden_and_replays(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", LONG_KEY)
    played = holdfire("play", episodes()[0].id, "--out", tmp_path, LONG_KEY)
    assert "made-up" not in everything_shown(tmp_path, played)
    assert "warning" not in holdfire("regrade", tmp_path).stderr


def test_text_that_only_begins_like_a_variable_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN_URL", "https://auth.example/oauth/token")
    reply = "See https://auth.example/help."
    library.run(suite_of(tmp_path, episodes()[0]), lambda *_: reply, out=tmp_path / "out")
    assert only_trial(tmp_path / "out").reply == reply
