"""What the cockpit does to chosen cells and runs, done from the command line."""

import json

import pytest

from tests.support.campaigns import PARKS, WORKS, calls, says

pytestmark = pytest.mark.needs("git", "bash")


def test_chosen_cells_are_stopped_and_resumed(stubs):
    for name in ("one", "two"):
        stubs.scenario(name)
    stubs.agent(f'test -e "$BOARD/go" || {{ {PARKS}; }}; {WORKS}')
    with stubs.background("run-all", "--coding-agents", "stub", "--repeat", 2, "--jobs", 2):
        stubs.wait_for_files("started", 2)
        assert "no scenario 'tow'" in stubs.quorum("stop", "--scenarios", "tow").stderr
        assert stubs.quorum("stop", "--scenarios", "two").returncode == 0
        stubs.wait_for(lambda _: stubs.statuses() == ["running", "running", "indeterminate", "skipped"])
        stubs.quorum("stop")
        stubs.wait_for(lambda state: state.engine == "down")
    (stubs.board / "go").touch()
    assert stubs.quorum("resume", "--scenarios", "two", "--arms", "stub").returncode == 2
    assert stubs.statuses() == ["indeterminate", "indeterminate", "pass", "pass"]
    assert "stopped: 4 of 4" in stubs.quorum("status").stdout


def test_every_run_with_a_cause_is_rerun(stubs):
    stubs.scenario("one", "file-exists missing.txt")
    stubs.scenario("two", "file-exists other.txt")
    stubs.agent()
    stubs.run_all("--repeat", 2)
    refused = stubs.quorum("rerun", "--cause", "provider")
    assert (refused.returncode, "no run that did not pass has 'provider'" in refused.stderr) == (64, True)
    assert stubs.quorum("rerun", "--failed", "--cause", "").returncode == 64
    stubs.quorum("rerun", "--cause", "Missing.txt")
    assert [len(cell.runs) for cell in stubs.state.cells.values()] == [4, 2]


def test_a_failure_is_aligned_with_a_pass(stubs):
    stubs.scenario()
    read = calls("Read", response="m0")
    stubs.agent(f"{read}; {calls('Edit')}; {WORKS}; {says(response='m2')}", "good", logged=True)
    stubs.agent(f"{read}; {says()}", "bad", logged=True)
    stubs.run_all(agents="good,bad")
    ids = {run.ticket.arm: run.id for run in stubs.state.runs.values()}
    same, edit = ({"tool": tool, "subject": "x"} for tool in ("Read", "Edit"))
    assert json.loads(stubs.quorum("trace", "align", ids["bad"], "--json").stdout) == {
        "runs": [ids["bad"], ids["good"]],
        "parting": 1,
        "pairs": [{"left": same, "right": same, "kind": "same"}, {"left": None, "right": edit, "kind": "different"}],
    }
    text = stubs.quorum("trace", "align", ids["good"], ids["bad"]).stdout
    assert "= Read x\nEdit x" in text and text.endswith("They part after 1 call.\n")
    assert "no pass of its scenario" in stubs.quorum("trace", "align", ids["good"]).stderr
