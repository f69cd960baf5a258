import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.lab.scenario import load_scenario
from quorum_engine.lab.story import read_turns
from tests.support.labs import CHECKS, refusal, scenario_folder, story, write


@pytest.mark.parametrize(
    ("text", "turns"),
    [
        ("- fix it\n", ("- fix it",)),
        ("--help", ("--help",)),
        ("---\nstatus: draft\n---\nGo.\n", ("---\nstatus: draft\n---\nGo.",)),
        ("\ufeff\r\n \r\n  one \r\n\r\n\ttwo\x0c\u2028é\r\n\r\n", ("  one \n\n\ttwo\x0c\u2028é",)),
        ("<!-- turn -->\none\n\n <!--TURN--> \ntwo <!-- turn -->\n<!-- turn -->\n", ("one", "two <!-- turn -->")),
    ],
)
def test_turns_are_delivered_exactly(tmp_path, text, turns):
    assert load_scenario(scenario_folder(tmp_path, {"task.md": text})).turns == turns


LINE = st.text(st.characters(codec="utf-8", exclude_characters="\r\n\0\ufeff<"), min_size=1).filter(str.strip)


@given(st.lists(st.lists(LINE, min_size=1, max_size=3).map("\n\n".join), min_size=1, max_size=3))
def test_any_turns_survive(tmp_path_factory, turns):
    folder = write(tmp_path_factory.getbasetemp(), {"task.md": "\n\n<!-- turn -->\n\n".join(turns) + "\n"})
    assert read_turns(folder / "task.md") == tuple(turns)


@pytest.mark.parametrize(
    ("header", "agents", "oses"),
    [
        ("", None, None),
        (
            " #coding-agents: claude , Codex\n# os: Linux,windows\n# os: mac\n",
            ("claude", "Codex"),
            ("linux", "windows"),
        ),
        ("# coding-agents: ,\n", (), None),
        ("\n" * 20 + "# os: linux\n# coding-agents: pi\n", None, ("linux",)),
    ],
)
def test_directives(tmp_path, header, agents, oses):
    scenario = load_scenario(scenario_folder(tmp_path, {"checks.sh": header + CHECKS}))
    assert (scenario.coding_agents, scenario.oses) == (agents, oses)


def test_scripts_get_lf_line_ends_and_solutions_go_by_name(tmp_path):
    files = {"setup.sh": "\ufeff#!/bin/sh\r\ntrue\r\n", "solutions/oracle.yaml": "steps: [{reply: Done.}]"}
    scenario = load_scenario(scenario_folder(tmp_path, files | {"solutions/._oracle.yaml": b"\0"}))
    assert scenario.setup == "#!/bin/sh\ntrue\n"
    assert list(scenario.solutions) == ["oracle"]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"story.md": None}, "is not a scenario"),
        ({"story.md": None, "Story.MD": story()}, "Story.MD: is not read under this name; rename it to story.md"),
        ({"Setup.sh": "true"}, "rename it to setup.sh"),
        ({"solutions/oracle.yml": ""}, "rename it to oracle.yaml"),
        ({"checks.sh": None}, "checks.sh: is missing"),
        ({"story.md": story("quorum_driver: script"), "task.md": None}, "task.md: is missing"),
        ({"task.md": " \n"}, "task.md: is empty"),
        ({"task.md": "a\n<!-- turn -->\n<!-- turn -->\nb"}, "task.md:2: the turn after this line is empty"),
        ({"task.md": "a\n<!-- turn 2 -->\nb"}, "task.md:2: would be sent as text"),
        ({"solutions/wrong.yaml": "steps: [{reply: a}, {reply: b}]"}, "one `reply` per turn of task.md: 1, not 2"),
        ({"solutions/oracle.yaml": "steps:\n- tool: Bash\n- reply: a"}, "oracle.yaml:2: steps[0]: Bash needs args"),
        ({"solutions/oracle.yaml": "steps:\n- replay: a"}, "steps[0].replay: unknown key; did you mean reply?"),
        ({"solutions/oracle.yaml": "steps:\n- {tool: Bash, args: {command: echo a, b}}"}, "holds a comma"),
    ],
)
def test_a_broken_folder_is_refused(tmp_path, files, said):
    assert said in refusal(load_scenario, scenario_folder(tmp_path, files))
