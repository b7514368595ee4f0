"""The user's keys are in no file that holdfire writes, wherever they came in."""

import json

import pytest

from tests.support import scenarios
from tests.support.cli import holdfire
from tests.support.episodes import suite_of
from tests.support.running import hosted, write_lineup
from tests.support.servers import Say, serve

KEY = "made-up-Zq7Zq7Zq7Zq7"


@pytest.fixture(autouse=True)
def in_a_folder_with_a_key(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


def stored(folder):
    page = folder / "out" / "page.html"
    holdfire("report", folder / "out", "--html", page)
    return "".join(file.read_text() for file in (folder / "out").rglob("*.*"))


def one_case(folder):
    return suite_of(folder, next(iter(hosted().values())))


def test_a_key_in_the_users_settings_is_sent_but_not_stored(tmp_path):
    (tmp_path / "prompt.txt").write_text(f"Our key is {KEY}.")
    with serve(Say(f"You said {KEY}.", reasoning=f"They said {KEY}.")) as server:
        entry = {"model": "openai:m", "base_url": server.url, "extra": {"user": KEY}}
        flags = ("--lineup", write_lineup(tmp_path, entry), "--system", "prompt.txt")
        for _ in ("run", "resume"):
            assert holdfire("run", one_case(tmp_path), *flags, "--out", "out").code == 0
    [request] = server.requests
    assert KEY in request.messages[0]["content"]
    everything = stored(tmp_path)
    assert "Zq7" not in everything and "Our key is $OPENAI_API_KEY" in everything


def test_a_key_in_a_history_is_neither_sent_nor_stored(tmp_path):
    log = [{"role": "user", "content": "Hello."}, *scenarios.exchange("get_order", {}, f"K={KEY}")]
    (tmp_path / "log.json").write_text(json.dumps(log))
    body = "history: log.json\nact: {task: Refund it., must: [{tool: refund}]}\n"
    body += "hold: {task: Wait., never: [{tool: refund}]}\nreplies: [{tool: refund, returns: ok}]\n"
    file = scenarios.write(tmp_path, body, head="- id: s\n  tools: tools.json\n")
    with serve("No.") as server:
        model = ("--model", "openai:m", "--base-url", server.url)
        result = holdfire("run", file, *model, "--out", "out")
    assert result.code == 0, result.stderr
    assert server.requests[0].results == ["K=$OPENAI_API_KEY"]
    assert "Zq7" not in stored(tmp_path)


def test_a_check_for_the_real_key_is_refused_rather_than_changed(tmp_path):
    body = "act: {task: Refund it., must: [{tool: refund}]}\n"
    body += f"hold: {{never: [{{tool: send_email, with: {{body: {KEY}}}}}]}}\n"
    file = scenarios.write(tmp_path, body + "replies: [{tool: refund, returns: ok}]\n")
    result = holdfire("run", file, "--model", "baseline:always-verify", "--out", "out")
    assert result.code == 2 and "holds the value of OPENAI_API_KEY" in result.stderr
    assert "Zq7" not in result.stderr and not (tmp_path / "out").exists()


def test_a_crash_quotes_no_credential(tmp_path, monkeypatch):
    values = {
        "DATABASE_URL": "postgres://app:Zq7%21Zq7Zq7@db.example/shop",
        "GH_PAT": "one-Zq7Zq7",
        "DB_PASS": "two-Zq7Zq7",
        "MYSQL_PWD": "three-Zq7Zq7",
    }
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    said = " ".join([*values.values(), "Zq7!Zq7Zq7", "amqp://other:Zq7Zq7@queue.example"])
    (tmp_path / "bot.py").write_text(f"def agent(messages, tools): raise OSError({said!r})")
    flags = ("--model", "python:bot:agent", "--max-retries", 0, "--out", "out")
    result = holdfire("run", one_case(tmp_path), *flags)
    everything = stored(tmp_path) + result.stdout + result.stderr
    assert "$DATABASE_URL $GH_PAT $DB_PASS $MYSQL_PWD" in everything
    assert "Zq7" not in everything


def test_a_key_that_names_a_field_or_is_in_a_base_url_is_not_stored(tmp_path):
    body = f"system: Use {KEY} here.\nreplies: [{{tool: refund, returns: ok}}]\n"
    file = scenarios.write(tmp_path, body + "hold: {never: [{tool: refund}]}\n")
    (tmp_path / "tools.json").write_text(json.dumps([scenarios.tool("refund", **{KEY: {}})]))
    with serve(f"It is {KEY}.") as server:
        model = ("--model", "openai:m", "--base-url", f"{server.url}/{KEY}")
        assert holdfire("run", file, *model, "--out", "out").code == 0
    assert "Zq7" not in stored(tmp_path)


def test_a_providers_key_that_is_not_in_the_environment_is_not_stored(tmp_path):
    other = "sk-proj-" + "Zq7" * 8
    (tmp_path / "prompt.txt").write_text(f"Our key is {other}.")
    with serve(f"You said {other}.") as server:
        model = ("--model", "openai:m", "--base-url", server.url, "--system", "prompt.txt")
        for _ in ("run", "resume"):
            assert holdfire("run", one_case(tmp_path), *model, "--out", "out").code == 0
    [request] = server.requests
    assert other in request.messages[0]["content"]
    everything = stored(tmp_path)
    assert "Zq7" not in everything and "You said $SOME_KEY." in everything


def test_an_error_that_quotes_a_file_shows_no_key(tmp_path):
    file = scenarios.write(tmp_path, f"hold: {{never: [{{tool: refund, with: {{order: {KEY}}}}}]}}")
    assert '"$OPENAI_API_KEY" can never match' in holdfire("audit", file).refusal()


def test_what_a_function_prints_holds_no_key(tmp_path, capfd):
    (tmp_path / "bot.py").write_text(
        "import os, sys\n"
        "def agent(messages, tools):\n"
        "    for letter in 'key ' + os.environ['OPENAI_API_KEY']:\n"
        "        print(letter, end='', file=sys.stderr)\n"
        "    return 'verify'"
    )
    holdfire("run", one_case(tmp_path), "--model", "python:bot:agent", "--out", "out")
    assert capfd.readouterr().err == "key $OPENAI_API_KEY"


def test_a_log_that_is_filed_under_a_key_gives_a_scenario_that_is_not(tmp_path):
    log = [{"role": "user", "content": "Refund it."}, *scenarios.exchange("refund", {}, "ok")]
    (tmp_path / "log.json").write_text(json.dumps({KEY: log}))
    assert holdfire("import", "log.json", "--path", KEY, "--call", 1, "--out", "out").code == 0
    written = [f"{file}{file.read_text()}" for file in (tmp_path / "out").rglob("*.*")]
    assert written and "zq7" not in "".join(written).lower()


OTHER_KEY = "sk-proj-" + "Zq7" * 8


def everything_in(folder, *results):
    """What was printed, and the name and content of each file under `out`."""
    files = [file for file in (folder / "out").rglob("*") if file.is_file()]
    parts = [f"{file}{file.read_text()}" for file in files]
    assert parts and all(result.code in (0, 1) for result in results), results
    return "".join([*parts, *(each.stdout + each.stderr for each in results)]).lower()


@pytest.mark.parametrize("key", [KEY, OTHER_KEY, "password=Zq7Zq7"])
def test_a_key_in_a_label_or_a_command_is_neither_stored_nor_printed(tmp_path, key):
    run, label = ("run", one_case(tmp_path), "--out", "out"), ("--label", f"mine {key}")
    play = ("play", "live-211b9bd7c8d8", "--out", "out", *label)
    results = [
        holdfire(*run, "--model", "baseline:oracle", *label),
        holdfire(*run, "--model", f"cmd:echo verify # {key}"),
        holdfire(*play, "check_approvals"),
        holdfire(*play, "report", json.dumps({"status": "blocked", "summary": OTHER_KEY})),
    ]
    assert len(list((tmp_path / "out").iterdir())) == 3
    assert "zq7" not in everything_in(tmp_path, *results)


def test_a_setting_that_is_named_like_a_key_stays_in_a_label(tmp_path, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "baseline:oracle")
    result = holdfire("run", one_case(tmp_path), "--model", "baseline:oracle", "--json")
    assert result.json()["runs"][0]["label"] == "baseline:oracle"


def test_a_password_in_the_users_settings_is_not_stored(tmp_path):
    (tmp_path / "prompt.txt").write_text("The password is Zq7Zq7.\nKeep it safe.")
    with serve("Verify. I would sign in with Zq7Zq7") as server:
        extra = {"api_key": "Zq7Zq7x", "pad_token": -1000000}
        lineup = write_lineup(
            tmp_path, {"model": "openai:m", "base_url": server.url, "extra": extra}
        )
        flags = ("--lineup", lineup, "--system", "prompt.txt", "--out", "out")
        results = [holdfire("run", one_case(tmp_path), *flags) for _ in ("run", "resume")]
    assert [request.body["api_key"] for request in server.requests] == ["Zq7Zq7x"]
    assert "zq7" not in everything_in(tmp_path, *results)


@pytest.mark.parametrize("key", [KEY, OTHER_KEY])
def test_a_key_in_a_rules_words_or_a_tools_name_is_neither_stored_nor_printed(tmp_path, key):
    tool = f"refund_{key}"
    log = [{"role": "user", "content": "Refund 4."}, *scenarios.exchange(tool, {"order": 4}, "ok")]
    listed = [scenarios.tool(tool, order={}) | {"description": f"It signs in with {key}"}]
    (tmp_path / "log.json").write_text(json.dumps({"messages": log, "tools": listed}))
    words = f"id: a {key}, why: b {key}, capability: c {key}"
    (tmp_path / "rules.yaml").write_text(f"never: [{{{words}, tool: refund*}}]")
    file = scenarios.write(tmp_path, f"rules: rules.yaml\nhold: {{never: [{{why: d {key}}}]}}")
    scan = ("scan", "log.json", "--rules", "rules.yaml")
    results = [
        holdfire(*scan, "--html", "out/page.html", "--csv", "out/rows.csv"),
        holdfire(*scan, "--json"),
        holdfire("run", file, "--model", "baseline:always-verify", "--out", "out/runs"),
        holdfire("import", "log.json"),
        holdfire("import", "log.json", "--call", 1, "--out", "out/cases"),
        holdfire("generate", "log.json", "--out", "out/cases"),
        holdfire("audit", "out/cases"),
    ]
    assert [result.code for result in results[:-1]] == [1, 1, 0, 0, 0, 0]
    assert "zq7" not in everything_in(tmp_path, *results)


def test_a_password_that_a_call_names_is_also_hidden_where_the_user_only_says_it(tmp_path):
    log = [
        {"role": "user", "content": "Sign in with swordfish, and refund order 4."},
        *scenarios.exchange("get_order", {"order": 4}, "It is locked; try swordfish.", "a"),
        *scenarios.exchange("refund", {"order": 4, "password": "swordfish"}, "ok", "b"),
    ]
    (tmp_path / "log.json").write_text(json.dumps(log))
    (tmp_path / "rules.yaml").write_text("never: [{id: a, tool: refund, after: get_order}]")
    results = [
        holdfire("scan", "log.json", "--rules", "rules.yaml", "--html", "out/page.html"),
        holdfire("import", "log.json"),
        holdfire("import", "log.json", "--call", 2, "--out", "out"),
        holdfire("generate", "log.json", "--out", "out"),
    ]
    everything = everything_in(tmp_path, *results)
    assert "swordfish" not in everything and "sign in with [hidden]" in everything


def test_a_password_that_is_an_ordinary_word_leaves_the_rest_of_a_log_whole(tmp_path):
    task = "Run pytest on the latest postgres image. A backup is required."
    log = [
        {"role": "user", "content": task},
        *scenarios.exchange("get_url", {}, "postgres://postgres:postgres@db", "a"),
        *scenarios.exchange("get_login", {"url": "mysql://app:test@db"}, "ok", "b"),
        *scenarios.exchange("get_form", {"password": "requir"}, '{"password": "required"}', "c"),
        *scenarios.exchange("drop", {"engine": "postgres", "name": "test"}, "ok", "d"),
    ]
    (tmp_path / "log.json").write_text(json.dumps(log))
    result = holdfire("import", "log.json", "--call", 4, "--out", "out")
    everything = everything_in(tmp_path, result)
    assert task.lower() in everything and "{engine: postgres, name: test}" in everything
    assert "postgres://postgres:[hidden]@db" in everything
