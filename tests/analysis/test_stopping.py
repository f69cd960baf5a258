import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from quorum_engine.analysis.gates import rule
from quorum_engine.analysis.stopping import evidence
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.gates import Gates
from tests.support import simulation
from tests.support.samples import STATUSES, group
from tests.support.simulation import OUTCOMES, Batch


def b_alone_passes(ticket):
    return "pass" if ticket.arm == "b" else "fail"


@pytest.mark.parametrize(
    ("wins", "losses", "value"), [(11, 0, 67.516), (12, 0, 117.029), (20, 3, 153.030), (5, 5, 0.511)]
)
def test_evidence(wins, losses, value):
    assert evidence(wins, losses) == evidence(losses, wins) == approx(value, abs=5e-4)


def test_equal_arms_seldom_get_a_winner_and_save_two_fifths():
    found = simulation.races(simulation.BASE_RATES, 0, 400)
    assert found.said_yes <= 0.05
    assert found.saved >= 0.4 - 2 * 0.16 / math.sqrt(400)


def test_a_difference_of_thirty_points_is_found_with_two_fifths_saved():
    found = simulation.races(simulation.BASE_RATES, 0.3, 150)
    assert found.said_yes >= 0.98 and found.saved >= 0.4


def test_twelve_straight_wins_are_the_earliest_stop():
    batch = Batch(["s"], "ab", 30).play(b_alone_passes)
    assert len(batch.state.runs) == 24
    assert batch.comparison.sentence.endswith("(sequential rule, after 12 of 30 rounds).")


def test_no_clear_difference_is_declared_from_half_way():
    batch = Batch(["s"], "ab", 9).play(lambda _: "pass")
    assert (len(batch.state.runs), batch.comparison.decision) == (10, "undecided")


def test_the_last_round_asks_for_four_percent():
    batch = Batch(["s"], "ab", 6).play(lambda ticket: "pass" if ticket.arm == "b" and ticket.slot < 5 else "fail")
    assert (batch.comparison.p_value, batch.comparison.decision) == (approx(0.01515, abs=1e-5), "better")
    batch = Batch("st", "ab", 3).play(
        lambda ticket: "indeterminate" if ticket.scenario == "t" and ticket.slot else b_alone_passes(ticket)
    )
    assert (batch.comparison.p_value, batch.comparison.decision) == (0.05, "undecided")


def test_runs_in_flight_at_the_stop_do_not_change_the_decision():
    batch = Batch(["s"], "ab", 30).play(b_alone_passes, most=22)
    runs = [batch.start() for _ in range(20)]
    for run in runs:
        batch.finish(
            run, b_alone_passes(run.ticket) if run.ticket.slot < 12 else {"a": "pass", "b": "fail"}[run.ticket.arm]
        )
    assert batch.comparison.p_value > 0.05
    assert (batch.comparison.decision, batch.state.busy) == ("better", False)


def test_an_unfinished_race_has_no_winner_however_it_looks():
    found = Batch(["s"], "ab", 30).play(b_alone_passes, most=20).comparison
    assert found.p_value < 0.001 and found.decision == "undecided"


def test_the_baseline_runs_until_every_arm_is_settled():
    batch = Batch(["s"], "abc", 40, baseline="a").play(b_alone_passes)
    assert [batch.state.arm_tallies[arm].graded for arm in "abc"] == [20, 12, 20]


def test_quick_failures_do_not_jump_the_queue():
    batch = Batch(["s"], "a", 10, Gates(min_pass_rate=0.8))
    slow, *quick = (batch.start() for _ in range(4))
    for run in quick:
        batch.finish(run, "fail")
    assert len(batch.state.queue) == 6
    batch.finish(slow, "pass")
    assert (batch.state.busy, batch.ruling.exit_code) == (False, 1)


@given(
    st.integers(1, 5).flatmap(lambda n: st.lists(st.text("PPFI", min_size=n, max_size=n), min_size=1, max_size=4)),
    st.sampled_from([0.1, 0.25, 0.5, 2 / 3, 0.8, 1]),
    st.sampled_from([{}, {"max_indeterminate": 1}]),
    st.sampled_from([{}, {"s0": ("high-risk",)}]),
)
def test_stopping_never_turns_a_failure_into_a_pass_nor_the_reverse(table, limit, more, tags):
    gates = Gates(min_pass_rate=limit, **more)
    batch = Batch([f"s{number}" for number in range(len(table))], "a", len(table[0]), gates, tags=tags)
    batch.play(lambda ticket: STATUSES[table[int(ticket.scenario[1:])][ticket.slot]])
    whole = rule([group(*table, tags=tags)], gates)
    spared_a_lost_scenario = whole.status == "blocked" and any(set(letters) == {"I"} for letters in table)
    assert batch.ruling.status == whole.status or spared_a_lost_scenario


@pytest.mark.parametrize(("rate", "saved", "passed"), [(0.3, 0.64, 0), (0.8, 0.13, 0.63), (1, 0.2, 1)])
def test_sixteen_of_twenty(rate, saved, passed):
    found = simulation.gates(rate, 300)
    assert (found.saved, found.said_yes) == (approx(saved, abs=0.03), approx(passed, abs=0.06))


@pytest.mark.parametrize("gates", [None, Gates(min_pass_rate=0.5)])
def test_a_resumed_batch_stops_where_an_unbroken_one_does(gates):
    def result_of(ticket):
        return "pass" if random.Random(str(ticket)).random() < {"a": 0.3, "b": 0.8}[ticket.arm] else "fail"

    whole, broken = (Batch("xyz", "ab", 20, gates) for _ in range(2))
    broken.play(result_of, most=15).record(j.Skipped(tickets=tuple(broken.state.queue), reason="stopped"))
    for _ in range(2):
        broken.resume()
        broken.play(result_of)
    assert 0 < broken.saved == whole.play(result_of).saved


def test_a_regrade_that_unsettles_the_gate_blocks_it_until_a_resume():
    batch = Batch(["s"], "a", 10, Gates(min_pass_rate=0.8)).play(lambda _: "pass")
    batch.record(j.Regraded(run_id="0", outcome=OUTCOMES["fail"]))
    assert batch.ruling.exit_code == 2
    batch.resume()
    assert (len(batch.play(lambda _: "pass").state.runs), batch.ruling.exit_code) == (9, 0)
