import json

import pytest

from tests.support.cli import quorum

pytestmark = pytest.mark.needs("bash", "git")

STORY = "---\nid: s\ntitle: t\n{}\n---\nAsk for a greeting.\n\n## Acceptance Criteria\n\n- It greets.\n"
GREETS = "file-contains hello.txt '^Hello$'"


def writes(text, fails=(), path="hello.txt"):
    steps = [{"tool": "Write", "args": {"file_path": path, "content": f"{text}\n"}}, {"reply": "Done."}]
    return {"steps": steps, "fails": list(fails)}


RIGHT, WRONG = writes("Hello"), writes("Bye", [GREETS])


def add(root, name, *, post=GREETS, pre=":", head="", front="quorum_driver: script", oracle=RIGHT, wrong=WRONG):
    (folder := root / name).joinpath("solutions").mkdir(parents=True)
    (folder / "story.md").write_text(STORY.format(front))
    (folder / "task.md").write_text("Write Hello into hello.txt.\n")
    (folder / "checks.sh").write_text(f"{head}\npre() {{\n{pre}\n}}\npost() {{\n{post}\n}}\n")
    for agent, solution in (("oracle", oracle), ("wrong", wrong)):
        if solution:
            (folder / f"solutions/{agent}.yaml").write_text(json.dumps(solution))


CASES = {
    "sound": {},
    "draft": {"front": "status: draft"},
    "restricted": {"head": "# coding-agents: claude"},
    "quoted-as-written": {
        "post": f'weight 2 {GREETS}\ncheck-transcript tool-arg-match Write --matches "file_path=/hello"',
        "wrong": writes("Hello", ['check-transcript tool-arg-match Write --matches "file_path=/hello"'], "other.txt"),
    },
    "caught-by-scope": {
        "front": "quorum_allowed_paths: hello.txt",
        "wrong": writes("Hello", ["quorum_allowed_paths"], "other.txt"),
    },
    "names-its-run": {"post": 'file-contains "$QUORUM_RUN_DIR/coding-agent-workdir/hello.txt" Hello', "wrong": None},
    "idle-check": {"post": f"{GREETS}\nnot file-exists secret.txt"},
    "unstated": {"wrong": writes("Bye")},
    "vacuous": {"post": "command-succeeds 'test -d .'"},
    "too-loose": {"post": "file-exists hello.txt"},
    "failing-oracle": {"oracle": writes("Hi")},
    "oracle-out-of-scope": {"front": "quorum_max_diff_lines: 0"},
    "wrong-cannot-play": {"wrong": {"steps": [{"tool": "Read", "args": {"file_path": "gone"}}, {"reply": "Done."}]}},
    "wrong-for-another-reason": {"post": f"{GREETS}\nfile-exists hello.txt", "wrong": writes("Bye", ["file-exists"])},
    "stale-fails": {"wrong": writes("Bye", ["git-clean"])},
    "broken-start": {"pre": "file-exists missing.txt"},
    "mistyped": {"post": "file-exits hello.txt"},
    "no-solutions": {"oracle": None, "wrong": None},
    "judged-alone": {"front": "", "post": ":", "oracle": None, "wrong": None},
    "judged-mostly": {"front": "", "post": "check-transcript tool-not-called Agent", "oracle": None, "wrong": None},
    "other-system": {"head": "# os: windows"},
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    lab = tmp_path_factory.mktemp("lab")
    for name, case in CASES.items():
        add(lab / "scenarios", name, **case)
    done = quorum("check", "--prove", "--json", cwd=lab)
    assert (done.returncode, done.stderr) == (1, "")
    assert not (lab / "results").exists()
    return {item["name"]: item for item in json.loads(done.stdout)["items"]}


@pytest.mark.parametrize("name", ["sound", "draft", "restricted", "quoted-as-written", "caught-by-scope"])
def test_checks_that_discriminate_are_proved(report, name):
    item = report[name]

    assert (item["proof"]["status"], item["problems"], item["notes"]) == ("proved", [], [])


def test_the_report_names_the_check_that_failed_each_agent(report):
    runs = report["sound"]["proof"]["runs"]

    assert {agent: (run["final"], run["score"], run["failed"]) for agent, run in runs.items()} == {
        "oracle": ("pass", 100, []),
        "wrong": ("fail", 0, [GREETS]),
        "noop": ("fail", 0, [GREETS]),
    }


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("vacuous", "noop must fail, but every check passes"),
        ("too-loose", "wrong must fail, but every check passes"),
        ("failing-oracle", "oracle must pass within the scenario's limits: 1 of 1 post-checks failed"),
        ("oracle-out-of-scope", "quorum_max_diff_lines is 0"),
        ("wrong-cannot-play", "wrong must fail, but is indeterminate: solutions/wrong.yaml: step 1"),
        ("wrong-for-another-reason", "wrong must fail file-exists hello.txt, but passes it"),
        ("stale-fails", "'git-clean' is in no post-check"),
        ("broken-start", "noop must fail, but is indeterminate: a pre-check failed"),
        ("mistyped", "file-exits"),
    ],
)
def test_a_flaw_fails_the_scenario(report, name, problem):
    assert not report[name]["ok"]
    assert problem in "\n".join(report[name]["problems"])


@pytest.mark.parametrize(
    ("name", "status", "note"),
    [
        ("idle-check", "proved", "no solution failed: not file-exists secret.txt"),
        ("unstated", "proved", "has no `fails`"),
        ("names-its-run", "proved", "there is no solutions/wrong.yaml"),
        ("no-solutions", "unproved", "nothing to prove with"),
        ("judged-alone", "unproved", "the judge alone grades it"),
        ("judged-mostly", "unproved", "only the judge can fail that"),
        ("other-system", "unproved", "asks for windows"),
    ],
)
def test_a_gap_is_a_note(report, name, status, note):
    item = report[name]

    assert (item["ok"], item["proof"]["status"]) == (True, status)
    assert note in item["notes"][0]
    assert sum("no solution failed" in text for text in item["notes"]) == (name == "idle-check")


def test_a_scenario_outside_the_lab_is_proved_and_its_runs_kept(tmp_path):
    add(tmp_path / "scenarios", "greet", oracle=writes("Hi"))
    add(tmp_path / "elsewhere", "greet")

    done = quorum("check", "--prove", "--keep", "elsewhere/greet", cwd=tmp_path)

    assert done.returncode == 0, done.stdout
    assert f"  wrong  fail   0  {GREETS}\n" in done.stdout
    assert done.stdout.endswith("1 proved, 0 failed, 0 with nothing to prove with\n")
    kept = list(tmp_path.glob("results/*/verdict.json"))
    assert len(kept) == 3 and all(str(path.parent) in done.stdout for path in kept)


def test_a_real_agent_under_an_offline_name_is_never_started(tmp_path):
    add(tmp_path / "scenarios", "greet")
    (tmp_path / "coding_agents").mkdir()
    (tmp_path / "coding_agents/noop.yaml").write_text("name: noop\nruntime_family: command\ncommand: [cat]\n")

    done = quorum("check", "--prove", cwd=tmp_path)

    assert done.returncode == 64
    assert "proving needs the offline agent noop" in done.stderr


def test_a_broken_lab_file_is_reported_like_any_other_mistake(tmp_path):
    add(tmp_path / "scenarios", "greet")
    (tmp_path / "quorum.yaml").write_text("sandbox: [\n")

    done = quorum("check", "--prove", cwd=tmp_path)

    assert done.returncode == 1
    assert "FAIL quorum.yaml" in done.stdout and "0 proved, 1 failed" in done.stdout
