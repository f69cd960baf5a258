"""Selection, output and exit codes."""

import json
import subprocess

import pytest

from tests.support.campaigns import WORKS, provider_fails
from tests.support.labs import write
from tests.support.tools import shared_data


def test_two_of_three_pass_and_an_indeterminate_run_stands_beside_them(stubs):
    for name in ("a", "b", "c", "d"):
        stubs.scenario(name)
    stubs.agent(f"case $TASK in a|b) {WORKS};; d) {provider_fails(429)};; esac", logged=True)
    result = stubs.run_all("--jobs", 1)
    assert result.returncode == 1
    assert "[03/04] done  c  stub  ✗ fail" in result.stdout
    assert "67%  2/3 passed, 1 indeterminate" in result.stdout
    assert result.stdout.splitlines()[-1] == f"artifacts: {stubs.batch}"
    shown = json.loads(stubs.quorum("show", stubs.batch.name, "--json").stdout)
    assert [line["final"] for line in shown["results"]] == ["pass", "pass", "fail", "indeterminate"]
    assert shown["finished_at"] == json.loads((stubs.batch / "batch.json").read_text())["finished_at"] is not None
    stored = [json.loads(line) for line in (stubs.batch / "results.jsonl").read_text().splitlines()]
    assert [line["run_id"] for line in stored] == list(stubs.state.runs)


def test_a_setup_that_always_fails_gives_no_pass_rate(stubs):
    stubs.scenario(files={"setup.sh": "#!/bin/bash\necho no disk >&2; exit 1\n"})
    stubs.agent()
    result = stubs.run_all("--repeat", 2, "--json")
    assert result.returncode == 2
    assert json.loads(result.stdout)["tally"]["pass_rate"] is None
    assert "no disk" in result.stderr


def test_run_prints_its_id_and_takes_a_draft(stubs):
    stubs.scenario(front="status: draft")
    stubs.agent()
    result = stubs.quorum("run", "one", "--coding-agent", "stub")
    [run_id] = stubs.state.runs
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, f"run-id: {run_id}")
    assert stubs.quorum("show", "-q").stdout == "final     pass\nreason    1 post-check passed\n"


def test_run_of_an_agent_that_the_scenario_leaves_out_is_indeterminate(stubs):
    checks = stubs.scenario() / "checks.sh"
    checks.write_text(f"# coding-agents: claude\n{checks.read_text()}")
    stubs.agent()
    result = stubs.quorum("run", "one", "--coding-agent", "stub", "--json")
    assert (result.returncode, json.loads(result.stdout)["error"]["cause"]) == (2, "excluded")


def test_every_skip_has_its_reason(stubs):
    for name, front in (("fine", ""), ("draft", "status: draft"), ("tier", "quorum_tier: adhoc")):
        stubs.scenario(name, front=front)
    for name, directive in (("directive", "coding-agents: claude"), ("os", "os: windows")):
        checks = stubs.scenario(name) / "checks.sh"
        checks.write_text(f"# {directive}\n{checks.read_text()}")
    stubs.agent()
    stubs.credentials(ok={}, other={"harnesses": ["codex"]}, keyless={"api_key_env": "UNSET"})
    options = ("--credentials", "ok,other,keyless", "--tier", "full", "--json")
    plan = json.loads(stubs.run_all(*options, "--dry-run", env={"KEY": "dummy"}).stdout)
    assert not stubs.results.exists()
    assert (plan["runs"], plan["usd"], plan["seconds"]) == (1, None, None)
    reasons = {(cell["scenario"], cell["arm"]): cell["reason"] for cell in plan["skipped"]}
    assert all(reasons[name, "stub·ok"] == name for name in ("draft", "tier", "directive", "os"))
    assert (reasons["fine", "stub·other"], reasons["fine", "stub·keyless"]) == ("harness", "unavailable")

    result = stubs.run_all(*options, env={"KEY": "dummy"})
    assert (result.returncode, stubs.statuses()) == (2, ["pass"])
    assert json.loads(stubs.run_all(*options, "--dry-run", env={"KEY": "dummy"}).stdout)["seconds"] > 0
    cells = json.loads((stubs.results / "grid-manifest.json").read_text())["cells"]
    assert {cell["skipped_reason"] for cell in cells if cell["agent"] == "stub"} == {None, "draft", "directive", "os"}


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("--scenarios one --coding-agents stbu", "unknown coding agent 'stbu'"),
        ("--scenarios , --coding-agents stub", "empty selection"),
        ("--scenarios one --tier adhoc --coding-agents stub", "nothing to run"),
        ("--scenarios one --tags nope --coding-agents stub", "has the tag 'nope'"),
        ("--scenarios one --jobs 0 --coding-agents stub", "--jobs: "),
        ("--scenarios one --budget-usd nan --coding-agents stub", "--budget-usd: "),
        ("--scenarios one --plugin nowhere --coding-agents stub", "is not a folder"),
        ("--scenarios one --coding-agents stub --credentials odd --budget-usd 5", "zzz-9 has no known price"),
        ("--scenarios one,typo --coding-agents stub", "typo/checks.sh:6: "),
        ("--scenarios one,empty --coding-agents stub", "post() holds no check"),
        ("--scenarios one --coding-agents hermes", "'hermes' is not supported"),
        ("--wat", "No such option"),
    ],
)
def test_a_mistake_is_one_line_before_anything_starts(stubs, args, cause):
    for name, post in (("one", "file-exists a.txt"), ("typo", "file-exist a.txt"), ("empty", ":")):
        stubs.scenario(name, post)
    stubs.agent()
    stubs.credentials(odd={"model": "zzz-9"})
    write(stubs.root, {"coding_agents/hermes.yaml": "name: hermes\nbinary: hermes\n"})
    result = stubs.quorum("run-all", *args.split(), env={"KEY": "dummy"})
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (64, "", 1)
    assert cause in result.stderr
    assert not stubs.results.exists()


def test_with_no_agent_named_it_takes_the_available_real_ones(stubs):
    stubs.scenario()
    stubs.agent()
    result = stubs.quorum("run-all")
    assert (result.returncode, list(stubs.state.arms)) == (0, ["stub"])
    assert "left out as unavailable" in result.stderr


def test_a_missing_tool_is_announced_at_the_start(stubs):
    stubs.scenario(pre="requires-tool no-such-tool")
    stubs.agent()
    assert "no-such-tool is not installed" in stubs.run_all("--dry-run").stderr


def test_after_smoke_runs_the_rest_only_for_arms_that_passed_it(stubs):
    for name in ("a", "smoke"):
        stubs.scenario(name)
    stubs.agent(name="good")
    stubs.agent("true", name="bad")
    assert stubs.run_all("--after-smoke", "smoke", agents="good,bad").returncode == 1
    assert [run.ticket.scenario for run in stubs.state.runs.values()] == ["smoke", "smoke", "a"]
    assert stubs.state.cells["a", "bad"].slots[0].holdup == "smoke"


@pytest.mark.needs("git")
def test_a_suite_interleaves_its_arms_on_frozen_plugins_and_scenarios(stubs, tmp_path):
    plugin = write(tmp_path / "plug@in", {"word": "old"})
    git = ["git", "-C", plugin, "-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    for args in (["init", "-q"], ["add", "."], ["commit", "-qm", "old"], ["tag", "base"]):
        subprocess.run([*git, *args], check=True)
    (plugin / "word").write_text("new")
    scenario = stubs.scenario(
        post="file-contains a.txt .\n    command-succeeds 'grep -q kept \"$QUORUM_HIDDEN_DIR/t\"'"
    )
    write(scenario, {"hidden/t": "kept"})
    stubs.agent(
        'touch started; until [ -e "$BOARD/go" ]; do sleep 0.02; done; echo $0 $(cat "$QUORUM_PLUGIN_DIR/word") >a.txt'
    )
    arms = [
        {"name": "base", "agent": "stub", "plugin": "../plug@in@base", "args": ["flag"]},
        {"name": "edit", "agent": "stub", "plugin": "../plug@in"},
    ]
    write(stubs.root, {"suites/ab.yaml": json.dumps({"arms": arms, "baseline": "base", "repeat": 5, "jobs": 1})})
    with stubs.background("run-all", "ab", "--repeat", 2) as engine:
        stubs.wait_for_files("started")
        write(
            tmp_path,
            {"plug@in/word": "newer", f"{scenario}/hidden/t": "edited", f"{scenario}/checks.sh": "", "board/go": ""},
        )
        assert engine.wait(60) == 0
    runs = list(stubs.state.runs.values())
    said = [(stubs.results / run.id / "coding-agent-workdir/a.txt").read_text().strip() for run in runs]
    assert said == ["flag old", "bash new"] * 2
    assert [stubs.verdict(run)["provenance"]["superpowers_dirty"] for run in runs[:2]] == [False, True]


def test_hostile_text_never_reaches_the_terminal(stubs):
    stubs.scenario("[red]x", "command-succeeds 'cat a.txt; false'")
    stubs.agent(r"printf '\033]52;c;aGk=\a\033[2J[/red]\0' > a.txt")
    printed = stubs.run_all().stdout + stubs.quorum("show").stdout + stubs.quorum("show", stubs.batch).stdout
    assert "[red]x" in printed and "[/red]" in printed
    assert not {"\x1b", "\a", "\0"} & set(printed)


def test_show_opens_a_tsq_batch_and_its_runs(stubs):
    root = shared_data("tsq-results")
    [batch] = (root / "batches").iterdir()
    rows = dict(line.split() for line in stubs.quorum("show", batch).stdout.splitlines()[3:10])
    assert "".join(rows.values()) == "✓✗✗⊘⊘?—"
    assert stubs.quorum("show", "b-fail", "-q", "--results-root", root).stdout.startswith("final     fail")
    assert stubs.quorum("resume", batch).returncode == 64


def test_the_demo_runs_headless_from_an_empty_folder(stubs):
    result = stubs.quorum("demo", "--json")
    assert result.returncode == 0, result.stderr
    rates = {name: arm["pass_rate"] for name, arm in json.loads(result.stdout)["arms"].items()}
    assert rates == {"oracle": 1, "wrong": 0, "noop": 0}
