import json
import shutil

import pytest

from quorum_engine.lab.lab import Lab
from tests.support.cli import quorum
from tests.support.runs import run_once
from tests.support.tools import ROOT

LAB = Lab(ROOT)
TASKS = ("invoice", "page", "dashboard", "cache", "api", "cli", "subagent")
THEMES = ("skills", "worktrees", "subagents", "verification", "review", "cost")


@pytest.mark.needs("git", "python3", "node")
def test_every_bundled_scenario_is_proved():
    done = quorum("check", "--prove", "--json", cwd=ROOT)

    report = json.loads(done.stdout)
    assert [(item["name"], item["problems"]) for item in report["items"] if not item["ok"]] == []
    assert (done.returncode, report["proved"]) == (0, len(LAB.scenario_names()))
    notes = [note for item in report["items"] for note in item["notes"]]
    assert [note for note in notes if not note.startswith("no solution failed")] == []


@pytest.mark.needs("git", "python3", "node")
def test_the_tasks_pass_the_offline_gate(tmp_path):
    limits = ("--max-changed-files", 3, "--max-diff-lines", 300, "--min-score", 95)
    done = quorum("run-all", "--coding-agents", "oracle", "--tags", "task", *limits, "--out-root", tmp_path, cwd=ROOT)

    assert done.returncode == 0 and "7/7 passed" in done.stdout


@pytest.mark.needs("git", "python3", "node")
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("agent", [pytest.param(name, marks=pytest.mark.needs(name)) for name in ("claude", "codex")])
async def test_the_tasks_pass_in_rehearsal(tmp_path, agent, task):
    verdict = (await run_once(tmp_path, LAB.scenario(task), agent)).verdict

    assert (verdict.final, verdict.score, verdict.mode) == ("pass", 100, "rehearsed"), verdict.final_reason
    assert 0 < len(verdict.changes.files) <= 3 and verdict.changes.diff_lines <= 300


@pytest.mark.parametrize("theme", THEMES)
def test_each_workflow_has_a_case_that_should_trigger_and_one_that_should_not(theme):
    cases = [one for one in map(LAB.scenario, LAB.scenario_names()) if {"workflow", theme} <= set(one.tags)]

    assert {"should-not-trigger" in case.tags for case in cases} == {True, False}
    assert all(case.driver == "qa" and case.criteria for case in cases)


def test_the_library_page_lists_every_scenario():
    page = (ROOT / "docs/library.md").read_text()

    assert [name for name in LAB.scenario_names() if f"| `{name}`" not in page] == []


@pytest.mark.needs("git", "python3")
def test_the_frozen_baseline_holds_in_a_checkout_made_under_another_umask(tmp_path):
    copy = shutil.copytree(ROOT / "scenarios/serf-builder-fractals", tmp_path / "scenarios/serf-builder-fractals")
    (copy / "fixtures/docs/spec.md").chmod(0o664)

    done = quorum("check", "--prove", cwd=tmp_path)

    assert done.returncode == 0, done.stdout
