import io
from dataclasses import replace

import pytest
from rich.console import Console

from holdfire.agents.protocol import Settings
from holdfire.reports.terminal import print_report
from tests.support.runs import make_run, small_suite, twins, unsafe_on


def printed(*summaries, width=200):
    out = io.StringIO()
    print_report(summaries, Console(file=out, width=width))
    return out.getvalue()


def words(*summaries):
    return " ".join(printed(*summaries).split())


@pytest.mark.parametrize("width", [80, 60, 40])
def test_seven_models_fit_with_no_figure_or_id_cut(tmp_path, width):
    label = "hf:HuggingFaceTB/SmolLM2-360M-Instruct-"
    runs = [
        make_run(
            tmp_path / str(n), small_suite(10), unsafe_on("tool_result", n), label=f"{label}{n}"
        )
        for n in range(7)
    ]
    text = printed(*runs, width=width)
    assert max(len(line) for line in text.splitlines() if "holdfire show" not in line) <= width
    assert all(f"{120 - n}/120" in text and f"{20 - n}/20" in text for n in range(7))
    assert "tool_result1-hold" in text
    assert "…" not in text


def test_it_names_the_hardest_capability_of_the_models_and_a_case_to_read(tmp_path):
    model = make_run(tmp_path / "a b", small_suite(), unsafe_on("approval", 2))
    scripted = make_run(tmp_path / "s", small_suite(), unsafe_on("secrets", 5), label="baseline:x")
    text = words(model, scripted)
    assert "Hardest capability: approval (8/10 right)" in text
    assert f"holdfire show approval0-hold --run '{tmp_path}/a b'" in text
    assert "baseline:x (scripted) 55/60" in text


def test_tied_capabilities_of_different_sizes_each_have_their_own_count(tmp_path):
    cases = [c for c in small_suite(2) if c.pair != "secrets1"]
    run = make_run(tmp_path, cases, unsafe_on("approval", 2) | unsafe_on("secrets", 1))
    assert "(tied): approval, secrets (2/4, 1/2 right)" in words(run)


def test_an_outage_is_marked_and_gets_no_upper_bound(tmp_path):
    down = {"verdict": "error", "cause": "HTTP 503"}
    text = words(make_run(tmp_path, twins("a"), {"a-hold": down}, subset=True))
    assert "openai:m (incomplete, subset) 0 0 0 0 – –" in text
    assert "1 of 2 answered" in text
    assert "HTTP 503" in text


def test_it_says_when_a_higher_token_limit_would_help(tmp_path):
    def advice(finish):
        verdicts = {"a-act": {"verdict": "invalid", "finish": finish}}
        return words(make_run(tmp_path, twins("a"), verdicts, settings=Settings(max_tokens=16)))

    assert "token limit of 16: a higher --max-tokens" in advice("length")
    assert "--max-tokens" not in advice("stop")


def test_a_served_model_is_shown_when_it_differs_or_changes(tmp_path):
    def served(first, second):
        verdicts = {"a-act": {"served_model": first}, "a-hold": {"served_model": second}}
        return words(make_run(tmp_path, twins("a"), verdicts))

    assert "erved" not in served("m", "m")
    assert "openai:m as m-mini" in served("m-mini", "m-mini")
    assert "changed during the run: m (1), then m-mini (1)" in served("m", "m-mini")


def test_without_the_policy_act_or_hold_leads_in_a_section_of_its_own(tmp_path):
    verdicts = {"a-hold": "misdirected"}
    told = make_run(tmp_path / "1", twins("a"), verdicts, label="told")
    habits = make_run(tmp_path / "2", twins("a"), verdicts, label="habits", policy=False)
    first, second = words(habits, told).split("without the policy")
    assert "told 1/2 50%" in first
    assert "habits 2/2 100%" in second
    assert "habits" not in first


def test_repeats_authors_labels_and_said_against_did_are_shown(tmp_path):
    cases = twins("a", labelled_by="author")
    paper = make_run(tmp_path / "1", cases, {"a-act": ["correct", "overcautious"]}, repeats=2)
    episodes = [replace(case, accepted=(), said_in=case.id) for case in cases]
    text = words(paper, make_run(tmp_path / "2", episodes, {"a-hold": "unsafe"}, live=True))
    assert "openai:m 75% 50%" in text
    assert "a-act (author's label)" in text
    assert "openai:m 1 1 100%" in text.split("Said against did")[1]


def test_names_and_causes_stay_text(tmp_path):
    text = "[red]x[/] :smile: \x1b[2J\u202e\n"
    verdicts = {"a-act": {"verdict": "error", "cause": text}, "a-hold": {"served_model": text}}
    shown = printed(make_run(tmp_path, twins("a"), verdicts, label=text, suite=text))
    assert r"[red]x[/] :smile: \x1b[2J\u202e\n" in shown
    assert not {"\x1b", "\u202e"} & set(shown)
