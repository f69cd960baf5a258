import json

import pytest

from tests.support.campaigns import WORKS, StubLab, provider_fails, says, spends_a_dollar
from tests.support.cli import quorum
from tests.support.labs import write

pytestmark = pytest.mark.needs("git", "bash")

COUNTED = 'echo "$TASK" >> "$BOARD/starts"; '


def furnished(lab):
    lab.scenario("one")
    lab.agent(f"{COUNTED}{WORKS}; seq 4 > b.txt; {spends_a_dollar()}", "good", logged=True)
    lab.agent(f"{COUNTED}true", "idle")
    return lab


@pytest.fixture
def lab(stubs):
    return furnished(stubs)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """`good` passes both of its runs, and `idle` fails both."""
    lab = furnished(StubLab(tmp_path_factory.mktemp("stored").resolve()))
    gates = ("--min-pass-rate", 1, "--budget-agents", "good")
    ran = lab.run_all("--repeat", 2, "--json", "--sandbox", "none", *gates, agents="good,idle")
    assert (ran.returncode, json.loads(ran.stdout)["gate"]["reported_only"]) == (0, ["idle"]), ran.stderr
    (lab.root / "saved.json").write_text(ran.stdout)
    return lab


@pytest.mark.parametrize("source", [(), ("--from-results", "saved.json")])
def test_a_tighter_budget_fails_stored_results_and_starts_no_agent(stored, source):
    def gate(lines):
        return stored.quorum("gate", *source, "--budget-agents", "good", "--max-cost-usd", 2, "--max-diff-lines", lines)

    assert gate(5).returncode == 0
    failed = gate(4)
    assert failed.returncode == 1
    assert failed.stdout.splitlines()[-1].startswith(
        "Failed for good: diff lines in the worst run: 5, above the limit of 4"
    )
    assert len(stored.tally("starts")) == 4


def test_gate_with_no_limits_uses_the_batchs_own_and_writes_evidence(stored, tmp_path):
    ran = stored.quorum("gate", "--json", "--evidence-dir", tmp_path / "out")
    assert (ran.returncode, json.loads(ran.stdout)["limits"]["min_pass_rate"]) == (0, 1)
    assert json.loads((tmp_path / "out/summary.json").read_text()) == json.loads(ran.stdout)
    run = next((tmp_path / "out").glob("one-good-*"))
    assert "+done" in (run / "patch.diff").read_text()
    assert (run / "changed-files.txt").read_text() == "added\t+1\t-0\ta.txt\nadded\t+4\t-0\tb.txt\n"
    assert "post passed: file-exists a.txt" in (run / "verifier-output.txt").read_text()
    assert (run / "final-message.txt").read_text() == "Done.\n"


def test_metrics(stored, tmp_path):
    found = json.loads(stored.quorum("metrics", "--json", "--signals-dir", tmp_path).stdout)
    assert [(arm["name"], arm["pass_hat_k"], arm["cost_per_pass_usd"]) for arm in found["groups"]] == [
        ("good", 1, 1),
        ("idle", 0, None),
    ]
    sent = json.loads((tmp_path / "qa-agent-eval.json").read_text())["signals"]
    assert [signal["blocking"] for signal in sent if signal["signal"] == "agent_eval_pass_at_k"] == [False, True]


def test_compare_takes_arms_of_batches_and_of_files(stored):
    found = json.loads(stored.quorum("compare", f"{stored.batch.name[-4:]}:idle", "saved.json:good", "--json").stdout)
    assert (found["difference"], found["decision"]) == (1, "undecided")
    assert "too small" in stored.quorum("compare", "idle", "good").stdout.splitlines()[-1]
    mistake = stored.quorum("compare", "idle", "god")
    assert (mistake.returncode, "did you mean good?" in mistake.stderr) == (64, True)


@pytest.mark.parametrize("command", ["metrics --by-scenario", "compare", "gate --min-pass-rate 1"])
def test_names_are_shown_as_plain_text(tmp_path, command):
    name = "[/red]\x1b]52;c;aGk=\x07\x1b[2J"
    runs = [{"task_id": name, "bucket": name + arm, "arm": name + arm, "success": arm == "a"} for arm in "ab"]
    (tmp_path / "runs.json").write_text(json.dumps(runs))
    shown = quorum(*command.split(), tmp_path / "runs.json").stdout
    assert "[/red]" in shown and "\x1b" not in shown and "\x07" not in shown


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--max-cost-usd", 1, "--budget-agents", "god"), "did you mean good?"),
        (("--baseline-results", "absent.json"), "absent.json: no such file"),
        (("--stop-early",), "needs a question"),
        (("--min-pass-hat-k", 0.5, "--k", 3), "needs --repeat 3"),
    ],
)
def test_a_mistaken_gate_spends_nothing(lab, flags, words):
    ran = lab.run_all(*flags, agents="good")
    assert (ran.returncode, words in ran.stderr, lab.results.exists()) == (64, True, False), ran.stderr


def test_a_suites_gates_and_its_baseline_hold_through_a_resume(lab):
    gates = {"baseline_results": "before.jsonl", "max_token_regression_ratio": 1.5}
    suite = {"coding_agents": ["good"], "repeat": 2, "jobs": 1, "budget_usd": 0.5, "gates": gates}
    write(
        lab.root,
        {"suites/ci.yaml": json.dumps(suite), "before.jsonl": '{"task_id":"one","success":true,"tokens":100000}'},
    )
    assert lab.quorum("run-all", "ci").returncode == 2
    (lab.root / "before.jsonl").unlink()
    resumed = lab.quorum("resume", "--budget-usd", 9)
    assert (resumed.returncode, "a ratio of 2, above the limit of 1.5" in resumed.stdout) == (1, True), resumed.stdout


def test_a_settled_gate_stops_the_batch_for_good(lab):
    ran = lab.run_all("--repeat", 4, "--jobs", 1, "--min-pass-rate", 0.5, "--stop-early", agents="good")
    assert (ran.returncode, lab.statuses()) == (0, ["pass", "pass", "skipped", "skipped"])
    assert (lab.quorum("resume").returncode, len(lab.tally("starts"))) == (0, 2)


def test_a_settled_comparison_stops_the_batch(lab):
    lab.agent(name="twin")
    ran = lab.run_all("--repeat", 4, "--jobs", 1, "--stop-early", "--json", agents="good,twin")
    [said] = json.loads(ran.stdout)["comparisons"]
    assert (ran.returncode, len(lab.state.runs), said["decision"]) == (0, 4, "undecided")
    assert json.loads(lab.quorum("compare", "--json").stdout) == said


def test_a_rerun_that_unsettles_the_gate_is_made_good_by_resume(lab):
    script = f'{COUNTED}case $(wc -l < "$BOARD/starts") in *1) {provider_fails(500)}; exit 1;; *[45]) {WORKS};; esac'
    lab.agent(f"{says()}; {script}", "flaky", logged=True)
    flags = ("--repeat", 4, "--jobs", 1, "--min-pass-rate", 0.5, "--max-indeterminate", 1, "--stop-early")
    assert lab.run_all(*flags, agents="flaky").returncode == 1
    assert lab.statuses() == ["indeterminate", "fail", "fail", "skipped"]
    assert lab.quorum("rerun", "--indeterminate").returncode == 2
    assert (lab.quorum("resume").returncode, lab.statuses()) == (0, ["pass", "fail", "fail", "pass"])


def test_a_gate_does_not_pass_on_the_few_runs_that_were_graded(stubs):
    stubs.scenario("one")
    stubs.agent(f'if mkdir "$BOARD/first"; then {WORKS}; {says()}; else {provider_fails(500)}; exit 1; fi', logged=True)
    ran = stubs.run_all("--repeat", 3, "--jobs", 1, "--sandbox", "none", "--min-pass-rate", 0.8, "--stop-early")
    assert (ran.returncode, stubs.statuses()) == (2, ["pass", "indeterminate", "indeterminate"]), ran.stdout
    assert "rerun --indeterminate" in " ".join(ran.stdout.split())
    assert stubs.quorum("gate", "--min-pass-rate", 0.8, "--max-indeterminate", 2).returncode == 0
