import pytest

from quorum_engine.lab.bundled import bundled_root
from quorum_engine.lab.lab import Lab
from quorum_engine.lab.schemas import schema_files
from tests.support.labs import refusal, scenario_folder, story, write
from tests.support.tools import ROOT

TYPESCRIPT_AGENT = """
name: fast
runtime_family: opencode
binary: opencode
home_config_subdir: "."
session_log_dir: "${QUORUM_AGENT_HOME}/.quorum/session-exports"
session_log_glob: "[0-9]*-ses_*.json"
normalizer: acp
required_env: [SUPERPOWERS_ROOT]
max_time: 20m
project_prompt: fast.md
owner: someone
"""


def test_scenarios_go_by_folder_name_or_path(tmp_path, monkeypatch):
    for name in ("b", "Z", "a-1"):
        scenario_folder(tmp_path, name=name)
    write(tmp_path / "scenarios", {"notes.md": "", "shared/x": "", "misnamed/STORY.md": story()})
    lab = Lab(tmp_path)
    assert lab.scenario_names() == ["Z", "a-1", "b", "misnamed"]
    monkeypatch.chdir(tmp_path / "scenarios")
    assert lab.scenario("./b/") == lab.scenario("b")
    assert "did you mean a-1?" in refusal(lab.scenario, "a-12")
    assert "no such scenario folder" in refusal(lab.scenario, "x/b")


def test_a_missing_folder_is_named(tmp_path):
    assert "absent: no such folder" in refusal(Lab, tmp_path / "absent")
    assert "quorum init" in refusal(Lab(tmp_path).scenario_names)


def test_an_agent_is_laid_over_its_family_except_for_where_logs_are(tmp_path):
    lab = Lab(write(tmp_path, {"coding-agents/fast.yaml": TYPESCRIPT_AGENT, "coding-agents/fast.md": "Be brief."}))
    changed = {
        "name": "fast",
        "home_config_subdir": ".",
        "required_env": ("SUPERPOWERS_ROOT",),
        "max_time": "20m",
        "project_prompt": lab.root / "coding-agents/fast.md",
    }
    assert lab.agent("fast").model_dump() == lab.agent("opencode").model_dump() | changed
    assert {"fast", "claude", "oracle", "wrong", "noop"} <= set(lab.agent_names())


def test_a_file_named_like_a_bundled_agent_keeps_its_family(tmp_path):
    lab = Lab(write(tmp_path, {"coding_agents/oracle.yaml": "name: oracle\nmax_time: 30\n"}))
    assert (lab.agent("oracle").runtime_family, lab.agent("oracle").max_time) == ("offline", "30")


def test_command_words_that_name_lab_files_become_absolute(tmp_path):
    agent = "name: stub\nruntime_family: command\ncommand: [./stub.sh, near.py, other.txt, '{prompt}', .]\n"
    files = {"coding_agents/stub.yaml": agent, "stub.sh": "", "coding_agents/near.py": ""}
    lab = Lab(write(tmp_path, files | {"quorum.yaml": "setup_helper_command: [bash, stub.sh]"}))
    stub, near = str(lab.root / "stub.sh"), str(lab.root / "coding_agents/near.py")
    assert lab.agent("stub").command == (stub, near, "other.txt", "{prompt}", ".")
    assert lab.files().settings.setup_helper_command == ("bash", stub)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("name: b", "a.yaml:1: name: must equal the file's name"),
        ("binary: x", "name: is required"),
        ("name: a\nruntime_family: command", "needs `command"),
        ("name: a\nruntime_family: command\ncommand: ./stub.sh -v", "a.yaml:3: command: must be a list"),
        ("name: a\nmax_time: long", "a.yaml:2: max_time: 'long' is not a duration"),
        ("name: a\nmax-time: 5m", "did you mean max_time?"),
        ("name: a\nproject_prompt: absent.md", "project_prompt: there is no file"),
        ("name: a\nhome_config_subdir: ../x", "relative path"),
        ("name: a\nruntime_family: claude\nmodel: other", "model: would lose to the credential opus"),
    ],
)
def test_a_broken_agent_is_refused(tmp_path, text, said):
    assert said in refusal(Lab(write(tmp_path, {"coding_agents/a.yaml": text})).agent, "a")


def test_a_misnamed_file_is_not_taken_for_an_absent_one(tmp_path):
    lab = Lab(write(tmp_path, {"quorum.yml": "", "Credentials.yaml": "", "coding_agents/claude.yml": ""}))
    assert "rename it to quorum.yaml" in refusal(lab.files)
    assert "rename it to credentials.yaml" in refusal(lab.credential, "opus")
    assert "rename it to claude.yaml" in refusal(lab.agent, "claude")
    assert "did you mean codex?" in refusal(lab.agent, "Codx")


def test_dotenv_lies_under_the_process_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_SET", "process")
    monkeypatch.setenv("LAB_EMPTY", "")
    write(tmp_path, {".env": "\ufeffLAB_NEW='a b' # c\r\n\r\nexport LAB_SET=file\r\nLAB_EMPTY = file\r\n"})
    environment = Lab(tmp_path).environment
    assert [environment[f"LAB_{name}"] for name in ("NEW", "SET", "EMPTY")] == ["a b", "process", "file"]


@pytest.mark.parametrize("line", ["sk-SECRET", "KEY: SECRET", "KEY='SECRET", "sk-SECRET=="])
def test_a_bad_dotenv_line_is_placed_but_not_repeated(tmp_path, line):
    said = refusal(lambda: Lab(write(tmp_path, {".env": f"A=1\n\n{line}\n"})).environment)
    assert ".env:3: " in said and "SECRET" not in said


def test_the_labs_fixtures_come_first_and_all_scenarios_are_private(tmp_path):
    files = Lab(write(tmp_path, {"fixtures/a": "", "setup-helpers/b": ""})).files()
    assert files.fixtures == (files.root / "fixtures", bundled_root() / "fixtures")
    assert files.setup_helpers == files.root / "setup-helpers"
    assert files.private == (files.root / "scenarios", bundled_root() / "scenarios")


def test_the_published_schemas_are_current():
    published = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "schemas").iterdir()}
    assert published == schema_files(), "run scripts/write-schemas"
