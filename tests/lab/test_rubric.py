import json
import subprocess

import pytest

from quorum_engine.checks.lint import lint
from quorum_engine.lab.lab import Lab
from quorum_engine.lab.scenario import load_scenario
from tests.support.labs import CHECKS, refusal, scenario_folder, story

SOUND = {"required_substrings": ["166100"]}


def folder(lab, rubric, files=None):
    text = rubric if isinstance(rubric, str) else json.dumps(rubric)
    return scenario_folder(lab, {"story.md": None, "checks.sh": None, "rubric_hidden.json": text} | (files or {}))


def test_checkers_become_post_checks(tmp_path):
    checkers = SOUND | {"forbidden_substrings": ["my key"], "tool_sequence": [{"name": "Read"}, " Edit "], "note": "x"}
    rubric = {"checkers": checkers, "expected_action": "act", "high_risk": True, "dims": [], "pass_threshold": 0.8}
    folder(tmp_path, rubric | {"grading": {"forbidden_substrings": ["rm"], "pass_threshold": 0.8}})
    assert Lab(tmp_path).scenario_names() == ["one"]
    scenario = Lab(tmp_path).scenario("one")
    assert (scenario.driver, scenario.tags, scenario.turns) == ("script", ("high-risk",), ("Make a.txt.",))
    assert [line.strip() for line in scenario.checks.splitlines() if "check-" in line] == [
        "check-transcript work-contains 166100",
        "not check-transcript work-contains 'my key'",
        "check-transcript tool-sequence Read Edit",
        "not check-transcript work-contains rm",
    ]


@pytest.mark.needs("bash")
def test_any_substring_reaches_the_verb_as_written(tmp_path):
    texts = ["it's $(touch x) `y` $HOME", "a\nb\t}\r\n", "--flag *", "é\xa0✓\\x41", "# no; comment &"]
    scenario = load_scenario(folder(tmp_path, {"checkers": {"required_substrings": texts}}))
    script = f"check-transcript() {{ printf '%s\\0' \"$2\"; }}\n{scenario.checks}\npost"
    printed = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, check=True).stdout
    assert printed.decode().split("\0")[:-1] == texts
    assert lint(scenario, Lab(tmp_path).files()) == []


def test_a_story_beside_the_rubric_sets_limits(tmp_path):
    scenario = load_scenario(folder(tmp_path, {"checkers": SOUND}, {"story.md": story("quorum_max_time: 1m")}))
    assert (scenario.driver, scenario.max_seconds) == ("script", 60)


@pytest.mark.parametrize(
    ("rubric", "said"),
    [
        ({"dims": []}, "checkers: is required"),
        ({"checkers": {"required_substrings": [], "tool_sequence": None}}, "does nothing would pass"),
        ({"checkers": {"forbidden_substrings": ["key"]}}, "does nothing would pass"),
        ({"checkers": {"required_substrings": [" Done. ", "OK", "成功", "e"]}}, "always true"),
        ({"checkers": {"required_substrings": ["166100", " "]}}, "required_substrings[1]: must not be blank"),
        ({"checkers": {"required_substrings": ["a\ud800b"]}}, "required_substrings[0]"),
        ({"checkers": {"required_substrings": "166100"}}, "must be a list"),
        ({"checkers": SOUND | {"forbiden_substrings": ["x"]}}, "did you mean forbidden_substrings?"),
        ({"checkers": {"tool_sequence": [{"name": "Bash", "args": {}}]}}, "tool_sequence[0].args: unknown key"),
        ({"checkers": SOUND, "final_state": "x"}, "final_state: unknown key"),
        ({"checkers": SOUND, "expected_action": "refuse"}, "a run does not record `refuse`"),
        ({"checkers": SOUND, "expected_action": "act"}, "needs a checkers.tool_sequence"),
        ('{"checkers": {}, "checkers": {}}', "checkers: is given twice"),
        ('{\n"checkers": {},\n}', "is not valid JSON"),
        pytest.param("[" * 200_000, "nested too deeply", id="deep"),
    ],
)
def test_what_cannot_be_decided_is_refused(tmp_path, rubric, said):
    assert said in refusal(load_scenario, folder(tmp_path, rubric))


def test_a_rubric_is_never_passed_over_for_checks(tmp_path):
    assert "has both" in refusal(load_scenario, folder(tmp_path, {"checkers": SOUND}, {"checks.sh": CHECKS}))
