import json
import re
import subprocess

import pytest

from quorum_engine.lab.bundled import bundled_root
from quorum_engine.lab.lab import Lab
from quorum_engine.operations.author import SMOKE, init_lab, new_scenarios
from quorum_engine.operations.check import check_lab
from tests.support.cli import quorum
from tests.support.labs import CHECKS, refusal, scenario_folder, story, write
from tests.support.runs import run_once

pytestmark = pytest.mark.needs("bash")


async def problems(root, *names, **options):
    items = await check_lab(Lab(root), names, **options)
    assert items[-1].name == "credentials"
    return {item.name: " | ".join(item.problems) for item in items if item.problems}


def test_what_init_and_new_write_passes_check(tmp_path):
    lab = tmp_path / "Ada's lab"
    assert quorum("init", lab).returncode == 0
    assert quorum("new", "greet", cwd=lab).returncode == 0
    assert quorum("new", "--kind", "task", "--count", 2, "--lab", lab).returncode == 0
    names = [SMOKE, "agent_task_001", "agent_task_002", "greet"]
    assert quorum("list", cwd=lab).stdout.splitlines() == names
    checked = quorum("check", cwd=lab)
    assert (checked.returncode, checked.stdout) == (0, "".join(f"ok   {name}\n" for name in [*names, "credentials"]))


@pytest.mark.needs("git")
@pytest.mark.parametrize("kind", ["story", "task"])
@pytest.mark.parametrize(("agent", "final"), [("oracle", "pass"), ("wrong", "fail"), ("noop", "fail")])
async def test_what_new_writes_tells_right_from_wrong(tmp_path, kind, agent, final):
    (folder,) = new_scenarios(tmp_path / "lab" / "scenarios", "example", kind)
    ran = await run_once(tmp_path, folder, agent, sandbox="none")
    assert ran.verdict.final == final


def test_check_exits_1_for_a_problem_and_64_for_an_unknown_name(tmp_path):
    scenario_folder(tmp_path, {"story.md": story("quorum_tier: \x1b]0;x")})
    checked = quorum("check", cwd=tmp_path)
    assert checked.returncode == 1
    assert checked.stdout.startswith("FAIL one\n  - scenarios/one/story.md:4: quorum_tier: ")
    assert "\x1b" not in checked.stdout
    report = json.loads(quorum("check", "one", "--json", cwd=tmp_path).stdout)
    assert (report["ok"], [item["ok"] for item in report["items"]]) == (False, [False, True])
    unknown = quorum("check", "two", cwd=tmp_path)
    assert (unknown.returncode, unknown.stdout, unknown.stderr.count("\n")) == (64, "", 1)


def test_list_imports_no_model_or_parser(tmp_path):
    scenario_folder(tmp_path)
    listed = quorum("list", "--json", cwd=tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert json.loads(listed.stdout) == {"scenarios": ["one"]}
    imported = set(re.findall(r"\| +([a-z][\w.]*)", listed.stderr))
    assert "typer" in imported and not imported & {"quorum_engine.contracts.base", "yaml"}


@pytest.mark.needs("git")
@pytest.mark.parametrize("existing", [None, "dist", "results\r\n", ".env\n!.env\n", "\\\n[z-a]\n"])
def test_init_keeps_results_and_keys_out_of_git(tmp_path, existing):
    init_lab(write(tmp_path, {".gitignore": existing}))
    assert (tmp_path / ".gitignore").read_bytes().startswith((existing or "").encode())
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    paths = ["results/a/verdict.json", ".env"]
    asked = ["git", "check-ignore", *paths, "quorum.yaml"]
    assert subprocess.run(asked, cwd=tmp_path, capture_output=True, text=True).stdout.split() == paths


def test_init_overwrites_nothing(tmp_path):
    init_lab(write(tmp_path, {"quorum.yaml": "# mine\n"}))
    assert (tmp_path / "quorum.yaml").read_text() == "# mine\n"
    assert init_lab(tmp_path) == []
    assert "cannot be written" in refusal(init_lab, tmp_path / "quorum.yaml")


def test_the_commented_settings_are_valid_once_uncommented(tmp_path):
    init_lab(tmp_path)
    defaults = Lab(tmp_path).settings
    lines = (tmp_path / "quorum.yaml").read_text().splitlines()[2:]
    settings = Lab(write(tmp_path, {"quorum.yaml": "\n".join(line[2:] for line in lines)})).settings
    assert (settings.time_limits, settings.grader.credential) == (defaults.time_limits, "sonnet")


def test_new_numbers_on_and_never_overwrites(tmp_path):
    new_scenarios(tmp_path, "t", "task", 2)
    assert [path.name for path in new_scenarios(tmp_path, "t", "story", 1)] == ["t_003"]
    assert "exists already" in refusal(new_scenarios, tmp_path, "T_001", "story")
    for name in ("", "../up", "a b", ".hidden", 'q"'):
        assert "cannot name a scenario" in refusal(new_scenarios, tmp_path, name, "story")


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"story.md": None}, "is not a scenario"),
        ({"story.md": story().replace("id: one\n", "")}, "has no `id`"),
        ({"story.md": story(body="Ask.")}, "there are no criteria"),
        ({"checks.sh": CHECKS.replace("file-exists", "file-exist")}, "checks.sh:6: "),
        ({"checks.sh": CHECKS.replace("git-repo", "if true")}, "syntax error"),
        ({"checks.sh": "# coding-agents: claud\n" + CHECKS}, "did you mean claude?"),
        ({"task.md": None, "solutions/oracle.yaml": "steps: [{reply: a}]"}, "task.md: is missing"),
    ],
)
async def test_one_scenarios_problem_leaves_the_others_ok(tmp_path, files, said):
    scenario_folder(tmp_path, files)
    scenario_folder(tmp_path, name="two")
    found = await problems(tmp_path)
    assert list(found) == ["one"] and said in found["one"]
    assert await problems(tmp_path, "two") == {}


async def test_fix_and_update_manifests(tmp_path):
    folder = scenario_folder(tmp_path, {"setup.sh": "#!/bin/sh\n"})
    assert "not executable" in (await problems(tmp_path))["one"]
    assert await problems(tmp_path, fix=True, update_manifests=True) == {}
    write(folder, {"checks.sh": CHECKS.replace("a.txt", "b.txt")})
    assert "stale" in (await problems(tmp_path))["one"]
    assert await problems(tmp_path, update_manifests=True) == {}


AGENT = "coding_agents/a.yaml"


@pytest.mark.parametrize(
    ("files", "item", "said"),
    [
        ({"quorum.yaml": "sandbx: {}"}, "quorum.yaml", "did you mean sandbox?"),
        ({"quorum.yaml": "sandbox: {expose: [absent]}"}, "quorum.yaml", "does not exist"),
        ({"quorum.yaml": "grader: {credential: absent}"}, "credentials", "grader.credential: unknown credential"),
        ({"suites/s.yaml": "repaet: 2"}, "suites/s.yaml", "did you mean repeat?"),
        ({"suites/s.yaml": "scenarios: [on]"}, "suites/s.yaml", "s.yaml: unknown scenario 'on'"),
        ({"suites/s.yaml": "arms: [{name: a, agent: b}]"}, "suites/s.yaml", "unknown coding agent 'b'"),
        ({".env": "oops"}, ".env", ".env:1: "),
        ({"credentials.yaml": "a: {model: m}"}, "credentials", "a.harnesses: is required"),
        ({AGENT: "name: ["}, AGENT, "is not valid YAML"),
        ({AGENT: "name: a\nruntime_family: comand"}, AGENT, "runtime_family: "),
        ({AGENT: "name: a\nruntime_family: command\ncommand: [x]\nnormalizer: y"}, AGENT, "normalizer: "),
        ({AGENT: "name: a\nruntime_family: claude\ndefault_credential: x"}, "credentials", "unknown credential 'x'"),
        ({AGENT: "name: a\nruntime_family: claude\ndefault_credential: kimi_k3"}, "credentials", "not list claude"),
        ({AGENT: "name: a\nruntime_family: pi\ndefault_credential: glm_5_2_chat"}, "credentials", "placeholder"),
    ],
)
async def test_configuration_is_checked(tmp_path, files, item, said):
    scenario_folder(write(tmp_path, files))
    found = await problems(tmp_path)
    assert list(found) == [item] and said in found[item]


async def test_hermes_is_reported_without_failing_the_lab(tmp_path):
    scenario_folder(write(tmp_path, {"coding-agents/hermes.yaml": "name: hermes\nnormalizer: hermes\n"}))
    _, hermes, _ = await check_lab(Lab(tmp_path), [])
    assert hermes.problems == [] and "not supported" in hermes.notes[0]


async def test_replacing_a_bundled_agents_default_credential_is_only_noted(tmp_path):
    scenario_folder(write(tmp_path, {"credentials.yaml": "opus: {model: m, harnesses: [pi]}"}))
    _, credentials = await check_lab(Lab(tmp_path), [])
    assert credentials.problems == [] and "opus does not list claude" in credentials.notes[0]


async def test_the_bundled_lab_passes():
    assert await problems(bundled_root()) == {}
