import json
import signal
from xml.etree import ElementTree

import pytest

from tests.support.campaigns import PARKS, StubLab


@pytest.fixture
def lab(tmp_path, sandbox):
    made = StubLab(tmp_path)
    made.scenario()
    yield made
    made.close()


def outcomes(lab):
    cases = ElementTree.parse(lab.root / "out/junit.xml").iter("testcase")
    return [case[0].tag if len(case) else "pass" for case in cases]


def test_it_is_written_after_a_failure(lab):
    lab.scenario("two", "file-exists never.txt")
    lab.agent()
    assert lab.run_all("--junit", "out/junit.xml").returncode == 1
    assert outcomes(lab) == ["pass", "failure"]
    assert lab.quorum("run", "one", "--coding-agent", "stub", "--junit", "out/junit.xml").returncode == 0
    assert outcomes(lab) == ["pass"]


def test_it_is_written_after_a_stop_and_no_stale_file_stays_meanwhile(lab):
    lab.agent(PARKS)
    (lab.root / "out").mkdir()
    (lab.root / "out/junit.xml").write_text("<testsuites><testcase/></testsuites>")
    with lab.background("run-all", "--coding-agents=stub", "--repeat=2", "--jobs=1", "--junit=out/junit.xml") as engine:
        lab.wait_for_files("started")
        assert outcomes(lab) == ["skipped", "skipped"]
        engine.send_signal(signal.SIGTERM)
        assert engine.wait(60) == 2
    assert outcomes(lab) == ["error", "skipped"]


def test_it_is_written_when_the_agent_is_unavailable(lab):
    lab.agent()
    (lab.root / "coding_agents/stub.yaml").write_text("{name: stub, runtime_family: command, command: [no-such-cli]}")
    assert lab.quorum("run", "one", "--coding-agent", "stub", "--junit", "out/junit.xml").returncode == 2
    assert outcomes(lab) == ["skipped"]


@pytest.mark.parametrize("args", [["scenarios"], ["quorum.yaml/junit.xml"], ["junit.xml", "--detach"]])
def test_a_bad_path_is_refused_before_anything_starts(lab, args):
    lab.agent()
    done = lab.run_all("--junit", *args)
    assert (done.returncode, "--junit" in done.stderr, lab.results.exists()) == (64, True, False)


def test_a_failed_gate_is_in_the_reports_of_runs_that_passed(lab):
    lab.agent()
    assert lab.run_all("--max-changed-files", "0", "--junit", "out/junit.xml").returncode == 1
    assert outcomes(lab) == ["pass"]
    gate = json.loads(lab.quorum("report", "--json", "-o", "r.md", "-o", "r.html").stdout)["gate"]
    assert gate["status"] == "fail"
    assert all(gate["sentence"][:11] in (lab.root / name).read_text() for name in ("r.md", "r.html"))
