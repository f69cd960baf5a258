from tests.support.campaigns import WORKS, spends_a_dollar
from tests.support.ray_nodes import SLOTS
from tests.support.tools import wait_until


def test_runs_on_a_killed_node_are_indeterminate_and_the_queue_moves_on(ray_lab, cluster):
    lab = ray_lab
    lab.scenario()
    lab.agent(f"{spends_a_dollar()}; {lab.WAITS}; {WORKS}", logged=True)
    with lab.begin("--host", "ray", "--repeat", 2 * SLOTS + 1) as engine:
        lab.wait_for(lambda state: state.spent_usd == 2 * SLOTS)
        wait_until(lambda: len(lab.began()) == 2 * SLOTS)
        cluster.replace_second_node()
        lab.wait_for(lambda state: state.tally["indeterminate"] == SLOTS)
        lab.go()
        assert engine.wait(120) == 2
    assert lab.causes() == ["host-lost"] * SLOTS + ["pass"] * (SLOTS + 1)
    assert len(lab.began()) == lab.state.spent_usd == 2 * SLOTS + 1


def test_with_no_cluster_none_is_started(ray_lab, tmp_path):
    done = ray_lab.quorum("hosts", "ray", env={"RAY_ADDRESS": "local"})
    assert (done.returncode, "must name a running cluster" in done.stdout) == (1, True)
