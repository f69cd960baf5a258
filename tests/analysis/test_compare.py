from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from quorum_engine.analysis import exact
from quorum_engine.analysis.compare import compare
from quorum_engine.analysis.estimators import Count
from quorum_engine.analysis.pooling import pool
from tests.support.samples import group, out_of

counts = st.integers(1, 12).flatmap(lambda runs: st.builds(Count, st.integers(0, runs), st.just(runs)))


def test_six_scenarios_of_five_runs():
    a, b = out_of(5, 2, 3, 1, 4, 2, 3, name="a"), out_of(5, 4, 5, 3, 4, 5, 4, name="b")
    found = compare(a, b)
    assert (found.difference, found.standard_error) == approx((0.333333, 0.084327), abs=1e-6)
    assert found.interval == approx((0.1166, 0.5501), abs=5e-5)
    assert (found.p_value, found.sign_flip_p_value) == approx((0.012501, 0.0625), abs=1e-6)
    assert found.sentence == "b is better than a on these 6 scenarios, by 33.3 points (p = 0.0125)."
    assert [move.scenario for move in found.moved] == ["s4", "s0", "s1", "s2", "s5"]
    assert not any(move.significant for move in found.moved)
    assert (compare(b, a).decision, compare(b, a).p_value) == ("worse", found.p_value)


@pytest.mark.parametrize(
    ("runs", "a", "b", "p", "decision"), [(20, 10, 18, 0.013814, "better"), (3, 0, 3, 0.1, "undecided")]
)
def test_one_scenario(runs, a, b, p, decision):
    found = compare(out_of(runs, a), out_of(runs, b))
    assert (found.p_value, found.decision) == (approx(p, abs=1e-6), decision)
    assert found.interval[0] < found.difference <= found.interval[1]


def test_one_repeat_is_mcnemars_test():
    found = compare(group(*"F" * 24, *"P" * 5, *"P" * 62, *"F" * 6), group(*"P" * 24, *"F" * 5, *"P" * 62, *"F" * 6))
    assert (found.p_value, found.difference, found.standard_error) == approx((0.000546, 0.195876, 0.052102), abs=1e-6)


@given(counts, counts)
def test_one_table_agrees_with_scipy(a, b):
    from scipy.stats import hypergeom

    law = hypergeom(a.runs + b.runs, a.passes + b.passes, b.runs)
    assert exact.stratified_p([(a, b)]) == approx(min(1, 2 * law.cdf(b.passes), 2 * law.sf(b.passes - 1)))


@given(st.lists(st.tuples(counts, counts), min_size=1, max_size=6))
def test_sign_flips_agree_with_trying_them_all(pairs):
    gaps = [b.rate - a.rate for a, b in pairs]
    sums = [
        abs(sum(sign * gap for sign, gap in zip(signs, gaps, strict=True)))
        for signs in product((1, -1), repeat=len(gaps))
    ]
    assert exact.sign_flip_p(pairs) == approx(sum(total >= sums[0] - 1e-9 for total in sums) / len(sums))


def test_sampled_sign_flips_never_give_zero():
    pairs = [(Count(0, runs), Count(runs - 1, runs)) for runs in range(2, 60)]
    assert exact.sign_flip_p(pairs) == 1 / 20_001


def test_a_p_value_of_exactly_five_percent_decides():
    found = compare(group("FFF", "F"), group("PPP", "P"))
    assert (found.p_value, found.decision) == (0.05, "better")


def test_holm():
    assert exact.holm([0.04, 0.01, 0.03]) == [0.06, 0.03, 0.06]


def test_a_thousand_scenarios_of_a_hundred_runs():
    pairs = [(Count(50, 100), Count(50 + number % 2, 100)) for number in range(1000)]
    assert exact.stratified_p(pairs) == approx(0.026, abs=0.001)  # z = 249.5 / 112.1
    assert 0 < exact.stratified_p([(Count(0, 100), Count(100, 100))] * 1000) < 1e-100


def test_undecided_says_what_could_have_been_shown():
    found = compare(out_of(20, 10, name="a"), out_of(20, 10, name="b"))
    assert found.sentence.endswith("the smallest difference this sample could have shown is 40 points.")
    assert [compare(out_of(20, a), out_of(20, 20 - a)).decision for a in (7, 6)] == ["undecided", "better"]


def test_agreeing_arms_do_not_get_an_interval_of_no_width():
    found = compare(out_of(5, 5, 5, 5), out_of(5, 5, 5, 5))
    assert (found.decision, found.detectable_difference) == ("undecided", approx(4 / 15))
    assert found.interval[0] < -0.3 < 0.3 < found.interval[1]


def test_a_tiny_sample_can_show_nothing():
    assert "too small" in compare(group("F", "F"), group("P", "P")).sentence


def test_an_easier_mix_of_scenarios_is_no_win():
    found = compare(group("P" * 2, "F" * 40), group("P" * 40, "F" * 2))
    assert (found.difference, found.decision) == (0, "undecided")


def test_a_test_that_points_against_the_mean_decides_nothing():
    found = compare(group("P" * 30 + "F" * 70, "P", "P"), group("P" * 70 + "F" * 30, "F", "F"))
    assert found.p_value < 0.001 and found.difference < 0
    assert found.decision == "undecided"


def test_nothing_in_common():
    found = compare(group("PP", "II"), group("II", "PP"))
    assert (found.difference, found.p_value, found.decision) == (None, None, "undecided")
    assert found.a.unpaired == ["s0", "s1"]


def test_lost_runs_changed_scenarios_and_modes_are_flagged():
    a = group("F" * 10, digests={"s0": ("old",)}, mode="rehearsed")
    found = compare(a, group("PPPPPPIIII", digests={"s0": ("new",)}))
    assert (found.indeterminate_rates_differ, found.changed_scenarios, found.modes_differ) == (True, ["s0"], True)
    assert len(found.warnings) == 3
    assert "(rehearsed)" in found.sentence and "changed between the two" in found.sentence


def judged(letters, judge):
    return group(letters * 10, facts={"judge": judge})


@pytest.mark.parametrize(
    ("ours", "theirs", "decision", "warned"),
    [
        ("claude-sonnet-5", "gpt-5.5", "undecided", True),
        ("gpt-5.5", "gpt-5.5-mini", "undecided", True),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06", "undecided", True),
        ("claude-haiku-4-5-20251001", "anthropic/claude-haiku-4.5", "better", False),
        (None, "gpt-5.5", "better", True),
    ],
)
def test_different_judges_decide_nothing(ours, theirs, decision, warned):
    found = compare(judged("F", ours), judged("P", theirs))
    assert (found.decision, bool(found.warnings), "judge" in found.sentence) == (decision, warned, warned)


def test_a_side_that_pools_judges_decides_nothing():
    [pooled] = pool([judged("P", "gpt-5.5"), judged("P", "claude-sonnet-5")])
    found = compare(judged("F", "gpt-5.5"), pooled)
    assert (found.decision, found.b.judges) == ("undecided", ["gpt-5.5", "claude-sonnet-5"])


def test_runs_curtailed_for_a_gate_prove_no_winner():
    assert compare(group("F" * 10 + "S" * 10), group("P" * 16 + "S" * 4)).decision == "undecided"


def test_changes_in_cost_and_time():
    found = compare(group("PF", facts={"cost_usd": 2, "seconds": 10}), group("PF", facts={"cost_usd": 3}))
    assert (found.cost_usd.ratio, found.cost_usd.difference, found.seconds) == (1.5, 1, None)
