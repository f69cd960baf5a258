import math
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from quorum_engine.analysis import estimators as e
from quorum_engine.analysis.pooling import pool
from quorum_engine.analysis.summary import default_k, leaderboard, summarise
from quorum_engine.contracts.sample import Spend
from tests.support.samples import group, out_of

AIRLINE = [0] * 14 + [1] * 12 + [2] * 10 + [3] * 4 + [4] * 10


def test_seven_of_ten():
    assert e.pass_at_k(e.Count(7, 10), 3) == approx(0.991667, abs=1e-6)
    assert e.pass_hat_k(e.Count(7, 10), 3) == approx(0.291667, abs=1e-6)


@given(st.lists(st.booleans(), min_size=1, max_size=8), st.integers(1, 8))
def test_the_estimators_are_the_share_of_all_draws_of_k(results, k):
    one, draws = e.Count(sum(results), len(results)), list(combinations(results, k))
    assert e.pass_at_k(one, k) == (approx(sum(map(any, draws)) / len(draws)) if draws else None)
    assert e.pass_hat_k(one, k) == (approx(sum(map(all, draws)) / len(draws)) if draws else None)


@pytest.mark.parametrize(
    ("passes", "runs", "interval"),
    [(8, 10, (0.4902, 0.9433)), (0, 10, (0, 0.2775)), (10, 10, (0.7225, 1)), (16, 20, (0.5840, 0.9193))],
)
def test_wilson(passes, runs, interval):
    assert e.wilson(passes / runs, runs) == approx(interval, abs=5e-5)
    assert summarise(out_of(runs, passes)).interval == approx(interval, abs=5e-5)


def test_sixteen_is_the_first_streak_that_shows_more_than_80_percent():
    assert next(n for n in range(1, 99) if e.wilson(1, n)[0] > 0.8) == 16


@pytest.mark.parametrize(
    ("k", "any_pass", "all_pass"), [(1, 0.42, 0.42), (2, 0.566667, 0.273333), (3, 0.66, 0.22), (4, 0.72, 0.2)]
)
def test_fifty_tasks_of_four_trials(k, any_pass, all_pass):
    found = summarise(out_of(4, *AIRLINE), k)
    assert (found.pass_at_k, found.pass_hat_k) == approx((any_pass, all_pass), abs=1e-6)
    assert found.clustered_se == approx(0.052216, abs=1e-6)
    assert found.unclustered_se == approx(0.034987, abs=1e-6)
    assert found.effective_n == approx(89.344, abs=1e-3)
    assert found.interval == approx((0.3208, 0.5262), abs=5e-5)


def test_repeats_that_all_agree_are_worth_one_run_a_scenario():
    assert summarise(out_of(50, 50, 50, 50)).effective_n == 3


def test_pass_at_1_weighs_scenarios_alike_and_short_ones_are_listed():
    found = summarise(group("PPPP", "F"), 2)
    assert (found.pass_at_1, found.passes, found.runs) == (0.5, 4, 5)
    assert (found.pass_hat_k, found.too_few_runs) == (1, ["s1"])


def test_an_indeterminate_run_stands_beside_the_rate():
    found = summarise(group("PPFI"))
    assert (found.pass_at_1, found.runs, found.indeterminate) == (approx(2 / 3), 3, 1)


def test_no_graded_run_gives_no_rate():
    found = summarise(group("II", "UU"))
    assert (found.pass_at_1, found.pass_at_k, found.interval, found.unfinished) == (None, None, (0, 1), 2)


def test_curtailed_runs_give_no_pass_hat_k():
    found = summarise(group("PPPS"), 2)
    assert (found.curtailed, found.pass_hat_k, found.pass_at_k, found.scenarios[0].pass_hat_k) == (
        True,
        None,
        None,
        None,
    )


def test_k_is_five_or_the_repeats():
    assert [default_k([out_of(runs, 1)]) for runs in (1, 3, 9)] == [1, 3, 5]


def test_cost_per_pass_counts_every_attempt_and_is_unknown_if_one_is():
    arm = group("PPFI", facts={"cost_usd": 1.5})
    assert summarise(arm).cost_per_pass_usd == 3
    arm.spend += Spend.of(None, None)
    assert (summarise(arm).cost_per_pass_usd, summarise(arm).known_cost_usd) == (None, 6)


def test_the_leaderboard_ranks_within_a_mode_and_breaks_ties_by_cost():
    arms = [
        group("PP", name="oracle", mode="offline"),
        group("II", name="broken"),
        group("PF", name="dear", facts={"cost_usd": 9}),
        group("PF", name="cheap", facts={"cost_usd": 1}),
    ]
    board = [(one.rank, one.label) for one in leaderboard([summarise(arm) for arm in arms])]
    assert board == [(1, "cheap"), (1, "dear"), (None, "broken"), (1, "oracle (offline)")]


def test_modes_and_plugins_never_pool():
    arms = pool([group("P"), group("F"), group("P", mode="rehearsed"), group("P", plugin="new")])
    assert [(arm.label, len(arm.samples)) for arm in arms] == [("arm·none", 2), ("arm (rehearsed)", 1), ("arm·new", 1)]


def test_pooling_notices_that_a_scenario_changed():
    [arm] = pool([group("P", digests={"s0": ("a",)}), group("P", digests={"s0": ("b",)})])
    assert summarise(arm).changed_scenarios == ["s0"]


def test_huge_counts_do_not_overflow():
    assert e.pass_hat_k(e.Count(99_000, 100_000), 500) == approx(math.exp(500 * math.log(0.99)), rel=0.05)
