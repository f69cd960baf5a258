"""doctor, export-runs and prune."""

import json
import os
import shutil

import pytest

from tests.support.campaigns import WORKS, says
from tests.support.labs import write

KEY, OLD_KEY = "sk-dummy-current-0123456789", "sk-dummy-left-by-tsq-0123456789"
TSQ_RUN = {
    "verdict.json": json.dumps({"schema": 1, "final": "pass", "final_reason": "fine", "coding_agent": "claude"}),
    "home/.claude/.claude-env": f"ANTHROPIC_API_KEY='{OLD_KEY}'\n",
    "home/.claude/projects/p/s.jsonl": f'{{"said": "{OLD_KEY}"}}\n',
    "gauntlet-agent/context/launch-agent": "password",
    "coding-agent-workdir/notes.txt": f"{OLD_KEY} {KEY}",
}


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def finished(stubs):
    stubs.scenario(files={"hidden/answer": "42"})
    stubs.agent(
        f"{says()}; {WORKS}; mkdir -p app/node_modules ~/cache; seq 9999 | tee ~/cache/x > app/node_modules/x; "
        'ln -s "$BOARD" .venv; ln -s "$BOARD" ~/out; touch "$BOARD/kept"',
        logged=True,
    )
    assert stubs.run_all().returncode == 0
    write(stubs.results / "old-run", TSQ_RUN)
    return stubs


def test_a_bundle_holds_evidence_and_no_secret_and_opens_elsewhere(finished, tmp_path):
    write(finished.root, {".env": f"ANTHROPIC_API_KEY={KEY}\n"})
    assert finished.quorum("export-runs", "results", "--out", tmp_path / "out").returncode == 0
    [run_id] = finished.state.runs
    shutil.rmtree(finished.results)
    bundle = shutil.move(tmp_path / "out", tmp_path / "elsewhere")
    content = files(bundle / "runs")
    kept = {f"{run_id}/{name}" for name in ("trajectory.json", "raw-sessions/log.jsonl", "coding-agent-workdir/a.txt")}
    assert kept | {"old-run/raw-sessions/p/s.jsonl"} <= content.keys()
    assert not [
        name for name in content for word in ("home/", "node_modules", "hidden", "context", "kept") if word in name
    ]
    assert not [name for name, data in content.items() if b"sk-dummy" in data]

    assert json.loads(finished.quorum("show", bundle, "--json").stdout)["results"][0]["final"] == "pass"
    assert finished.quorum("show", run_id, "-q", "--results-root", bundle).stdout.startswith("final     pass")
    assert finished.quorum("export-runs", bundle, "--verify").returncode == 0
    (bundle / "runs" / run_id / "verdict.json").write_text("{}")
    tampered = finished.quorum("export-runs", bundle, "--verify")
    assert (tampered.returncode, tampered.stdout) == (1, f"{run_id}/verdict.json was changed\n")


def test_an_export_overwrites_nothing(finished, tmp_path):
    out = write(tmp_path / "out", {"runs/mine": "precious"})
    assert finished.quorum("export-runs", finished.batch.name, "--out", out).returncode == 1
    assert files(out) == {"runs/mine": b"precious"}


def test_prune_is_a_dry_run_until_applied_and_keeps_evidence_and_young_runs(finished):
    write(finished.results, {"young/verdict.json": TSQ_RUN["verdict.json"], "young/home/x": "", "live/home/x": ""})
    [run_id] = finished.state.runs
    for name in (run_id, "old-run"):
        os.utime(finished.results / name / "verdict.json", (1, 1))
    before = files(finished.results)
    assert json.loads(finished.quorum("prune", "--json").stdout)["bytes"] > 90_000
    assert files(finished.results) == before

    assert finished.quorum("prune", "--apply").returncode == 0
    after = files(finished.results)
    gone = before.keys() - after.keys()
    assert gone == {
        name for name in before if name.startswith((run_id, "old-run")) and ("/home/" in name or "node_m" in name)
    }
    assert all(after[name] == before[name] for name in before.keys() - gone)
    assert "old-run/raw-sessions/p/s.jsonl" in after and (finished.board / "kept").exists()


def test_doctor_names_each_gap_with_its_remedy_and_does_not_fail_for_it(stubs):
    write(stubs.root, {"coding_agents/claude.yaml": "name: claude\nbinary: no-such-claude\n"})
    stubs.agent()
    result = stubs.quorum("doctor", "--coding-agents", "claude,stub")
    assert result.returncode == 0
    assert "bubblewrap works" in result.stdout
    assert "no-such-claude is not installed; run `npm install" in result.stdout
    assert "ANTHROPIC_API_KEY is not set" in result.stdout


@pytest.mark.needs("claude")
def test_doctor_rehearses_and_notices_a_cli_whose_log_has_moved(stubs, tmp_path):
    moved = {"name": "moved", "runtime_family": "claude", "env": {"CLAUDE_CONFIG_DIR": "/tmp/elsewhere"}}
    write(stubs.root, {"coding_agents/moved.yaml": json.dumps(moved)})
    result = stubs.quorum(
        "doctor", "--rehearse", "--coding-agents", "claude,moved", "--json", env={"TMPDIR": str(tmp_path)}
    )
    problems = [agent["rehearsal"]["problem"] for agent in json.loads(result.stdout)["agents"]]
    assert (result.returncode, problems) == (1, [None, "the agent left no session log"])
