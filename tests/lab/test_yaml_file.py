import json
import os
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.settings import Settings
from quorum_engine.contracts.solution import Solution
from quorum_engine.lab.credentials import Registry
from quorum_engine.lab.text_file import MAX_BYTES
from quorum_engine.lab.yaml_file import load_yaml, read_yaml
from tests.support.labs import refusal, write


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("yaml")
    return lambda content: write(folder, {"f.yaml": content}) / "f.yaml"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[(word, word) for word in ("no", "on", "Yes", "2026-01-31", "1:30", "1_000", "=")],
        *[("010", 10), ("0o10", 8), ("0x1F", 31), ("1e3", 1000.0), ("-.5", -0.5)],
        *[("True", True), ("~", None), ("", None), ("'true'", "true"), ("!!str 5", "5")],
    ],
)
def test_scalars_follow_yaml_1_2(file, text, value):
    found = read_yaml(file(f"a: {text}\n")).data["a"]
    assert (found, type(found)) == (value, type(value))


def test_a_number_where_text_belongs_keeps_its_spelling(file):
    text = "name: 010\nruntime_family: x\npin_cli_version: &v 2.10\nargs: [true, *v]\nenv: {A: 1e3}\n"
    agent = load_yaml(file(text), AgentConfig)
    assert (agent.name, agent.pin_cli_version, agent.args, agent.env) == ("010", "2.10", ("true", "2.10"), {"A": "1e3"})


def test_own_keys_beat_merged_ones(file):
    assert read_yaml(file("a: &a {x: 1, y: 2}\nb: {y: 3, <<: *a}\n")).data["b"] == {"x": 1, "y": 3}


@pytest.mark.parametrize(
    "text", ["", "# nothing\n", "---\n", "sandbox:\n  # expose: [a]\n", "sandbox:\n  expose:\n---\n"]
)
def test_empty_files_and_sections_mean_defaults(file, text):
    assert load_yaml(file(text), Settings) == Settings()


def test_bom_and_crlf_change_nothing(file):
    text = "steps:\n  - reply: |\n      café\n      two\n"
    assert load_yaml(file("\ufeff" + text.replace("\n", "\r\n")), Solution).steps[0].reply == "café\ntwo\n"


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("time_limits:\n  setup: 1\n  setup: 2\n", "f.yaml:3: time_limits.setup: is given twice, first on line 2"),
        ("time_limits:\n  judge: 1\n  stup: 2\n", "f.yaml:3: time_limits.stup: unknown key; did you mean setup?"),
        ("Sandbox: {}\n", "f.yaml:1: Sandbox: unknown key; did you mean sandbox?"),
        ("time_limits:\n  setup: 0\n", "f.yaml:2: time_limits.setup: must be greater than 0"),
        ("time_limits:\n  setup: 1e999\n", "finite"),
        ("time_limits:\n  setup:\n", "time_limits.setup: has no value"),
        ("grader:\n  credential: null\n  model: # later\n", "f.yaml:3: grader.model: has no value"),
        ("sandbox:\n  expose: /opt\n", "sandbox.expose: must be a list"),
        ("- a\n", "must be a mapping"),
        ("sandbox:\n\texpose: []\n", "not tabs"),
        ("```yaml\nsandbox: {}\n```\n", "code fence"),
        ("a: [1\nb: 2\n", "from line 1"),
        ("a: 1\n---\nb: 2\n", "f.yaml:2: a second YAML document"),
        ("a: !!python/object:os.system x\n", "tags are not supported"),
        ("a: &a [*a]\n", "no finished anchor"),
        ("a: 1\nb: \x07\n", "f.yaml:2: holds a control character"),
        ("a: é".encode("utf-16"), "is not UTF-8"),
        (b"a: 1\nb: caf\xe9\n", "f.yaml:2: is not UTF-8"),
    ],
)
def test_a_mistake_is_one_line_with_its_place(file, content, said):
    assert said in refusal(load_yaml, file(content), Settings)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("k0: &k0 [x]\n" + "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n},' * 9}]\n" for n in range(30)), "expands to more"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a,' * 1000}]\n", "expands to more"),
        ("- " * 500_000, "nested more than"),
        ("#" * (MAX_BYTES + 1), "larger than"),
    ],
    ids=["aliases", "long-aliases", "depth", "size"],
)
def test_limits(file, text, said):
    assert said in refusal(read_yaml, file(text))


def test_a_fifo_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "f.yaml")
    assert "not a regular file" in refusal(read_yaml, tmp_path / "f.yaml")


KEYS = st.sampled_from(["steps", "reply", "tool", "args", "sandbox", "expose", "model", "harnesses", "name", "env"])
TEXT = st.text(st.characters(min_codepoint=32, max_codepoint=0x7E))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**9), 10**9) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=12,
)


@given(VALUES)
def test_json_reads_as_itself_and_fails_validation_only_by_config_error(file, value):
    path = file(json.dumps(value, indent=1))
    assert read_yaml(path).data == value
    for model in (Settings, Solution, Registry, AgentConfig):
        with suppress(ConfigError):
            assert isinstance(load_yaml(path, model), model)


@given(st.lists(st.sampled_from([*"[]{},\n\t'\"|?#%\x85é", ": ", "- ", "&a ", "*a", "<<", "1", "env", "---", "!"])))
def test_any_text_loads_or_is_refused_in_one_line(file, pieces):
    try:
        assert load_yaml(file("".join(pieces)), Settings) == Settings()
    except ConfigError as error:
        assert "f.yaml" in str(error) and "\n" not in str(error)
