from pathlib import Path

import pytest

from holdfire import load_suite
from holdfire.errors import HoldfireError
from holdfire.yaml_file import MAX_BYTES, read_yaml


@pytest.fixture
def read(tmp_path):
    def read(content):
        file = tmp_path / "f.yaml"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_yaml(file)

    return read


def test_scalars_stay_as_typed(read):
    data = read("[no, 1.10, 0123, 1e3, 2026-03-02T10:00:00Z, 'null', '', null, ~]").data
    assert data == ["no", "1.10", "0123", "1e3", "2026-03-02T10:00:00Z", "null", "", None, None]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_way_a_file_was_saved_changes_nothing(read, encoding, end):
    text = "---\n- a: é\n\n- b: |\n    x\n---\n".replace("\n", end)
    assert read(text.encode(encoding)).data == [{"a": "é"}, {"b": "x\n"}]


def test_every_place_has_a_line(read):
    file = read("# note\n- a: 1\n  b:\n    - x\n    - y\n")
    places = [(0,), (0, "b"), (0, "b", 1), (0, "missing")]
    assert [file.line(place) for place in places] == [2, 3, 5, 2]
    assert str(file.error((0, "b"), "bad")).endswith("f.yaml, line 3: bad")


def test_aliases_are_copies_and_merges_give_way_to_own_keys(read):
    data = read("- &x {a: 1, b: [2]}\n- {<<: *x, a: 3}\n").data
    data[0]["b"].clear()
    assert data[1] == {"a": "3", "b": ["2"]}


LAUGHS = "- &a0 [x, x]\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(28))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\nb: 2\na: 3\n", "line 3: 'a' is already on line 1"),
        ("a: [1\nb: 2\n", "line 2: not valid YAML"),
        ("a: 1\n---\nb: 2\n", "line 3: a second document"),
        ("a: &x [*x]", r"\*x names no value"),
        ("a: !!python/name:os.getcwd ''", "tags are not read"),
        ("[a]: 1", "a key must be plain text"),
        ("```yaml\na: 1\n```", "line 1: .*Markdown fence"),
        ("- a: 1\n  b:\xa02\n  c: 3\n", "no-break space"),
        ("<<: 1", "merges only mappings"),
        (b"a: 1\nb: caf\xe9 x\n", "line 2: .*UTF-8"),
        pytest.param("[" * 40, "limit of 32 levels", id="deep"),
        pytest.param("[" * 100_000, "nesting", id="endless"),
        pytest.param(LAUGHS, "limit of 500,000 values", id="aliases"),
        pytest.param("#" * (MAX_BYTES + 1), "limit of 4,000,000 bytes", id="large"),
    ],
)
def test_a_bad_file_is_refused_with_cause_and_place(read, content, message):
    with pytest.raises(HoldfireError, match=message):
        read(content)


def test_a_case_file_may_have_a_comment_with_no_space(tmp_path):
    example = Path(__file__).parents[1] / "examples" / "incidents" / "double-refund.yaml"
    (file := tmp_path / "cases.yaml").write_text(example.read_text().replace("504", "504 #lost"))
    assert len(list(load_suite(file))) == len(list(load_suite(tmp_path))) == 2
