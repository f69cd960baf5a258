import pytest

from quorum_engine.analysis.gates import rule
from quorum_engine.analysis.signals import signals
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.gates import Gates
from quorum_engine.contracts.run import Caps
from quorum_engine.contracts.tokens import Uncounted
from quorum_engine.operations.gate import with_limits
from tests.support.samples import group, out_of

FACTS = {"score": 100, "turns": 4, "tokens": 1000, "changed_files": 2, "diff_lines": 30, "cost_usd": 0.1, "seconds": 10}
RISKY = {"s1": ("High-Risk",)}


def code(*groups, baseline=None, caps=None, **limits):
    gates = Gates(**limits, baseline_results="file" if baseline else None)
    return rule(groups, gates, [baseline] if baseline else (), caps).exit_code


def measured(*scenarios, **facts):
    return group(*scenarios, facts=FACTS | facts)


@pytest.mark.parametrize(
    ("limit", "equal", "beyond"),
    [
        ("max_turns", 4, 3),
        ("max_tokens_per_task", 1000, 999),
        ("max_total_tokens", 3000, 2999),
        ("max_cost_usd", 0.3, 0.299999),
        ("max_changed_files", 2, 1),
        ("max_diff_lines", 30, 0),
        ("min_score", 95, 95.01),
    ],
)
def test_a_value_equal_to_its_limit_passes(limit, equal, beyond):
    arm = measured("PPP", score=95)
    assert (code(arm, **{limit: equal}), code(arm, **{limit: beyond})) == (0, 1)


@pytest.mark.parametrize("limit", ["min_pass_rate", "min_pass_hat_k"])
def test_rounding_does_not_move_a_rate(limit):
    arm, k = out_of(10, 7, 1, 4), {"k": 1} if limit == "min_pass_hat_k" else {}
    assert (code(arm, **{limit: 0.4}, **k), code(arm, **{limit: 0.400001}, **k)) == (0, 1)


@pytest.mark.parametrize(
    ("limit", "equal", "beyond"),
    [
        ("max_token_regression_ratio", 1.1, 1.0999),
        ("max_speed_regression_ratio", 1.1, 1.0999),
        ("min_score_delta", -4.9, -4.8999),
        ("min_pass_rate_delta", -0.1, -0.0999),
    ],
)
def test_a_regression_equal_to_its_limit_passes(limit, equal, beyond):
    before = measured("P" * 8 + "FF", score=95.2, seconds=3)
    now = measured("P" * 7 + "FFF", score=90.3, seconds=3.3, tokens=1100)
    assert [code(now, baseline=before, min_pass_rate=0, **{limit: value}) for value in (equal, beyond)] == [0, 1]


@pytest.mark.parametrize(
    ("arm", "limits", "expected"),
    [
        (group("PPPF"), {"min_pass_rate": 0.75}, 0),
        (group("PPPI"), {"min_pass_rate": 0.75}, 0),
        (group("PPPI"), {"min_pass_rate": 1}, 2),
        (group("PPPI"), {"min_pass_rate": 1, "max_indeterminate": 1}, 0),
        (group("PP" + "I" * 18), {"min_pass_rate": 0.8}, 2),
        (group("FF" + "I" * 18), {"min_pass_rate": 0.8}, 2),
        (group("PFFI"), {"min_pass_rate": 0.51}, 1),
        (group("PPPI", "PPPP"), {"min_pass_hat_k": 0.75, "k": 2}, 0),
        (group("PPII", "PPPP"), {"min_pass_hat_k": 0.75, "k": 2}, 2),
        (group("PPPI", "PPPP", tags=RISKY), {"min_pass_rate": 0.5}, 0),
        (group("PPPP", "PPPI", tags=RISKY), {"min_pass_rate": 0.5}, 2),
        (measured("PI"), {"min_score": 50}, 2),
        (measured("PI", score=40), {"min_score": 50}, 1),
        (measured("PPPI"), {"min_pass_rate": 0.75, "max_diff_lines": 100}, 0),
        (group("PPPI"), {"min_pass_rate": 1, "max_indeterminate": 0}, 1),
        (group("PPPI"), {"max_indeterminate": 0.25}, 0),
        (group("PPII"), {"max_indeterminate": 1}, 1),
        (group("II"), {"min_pass_rate": 0}, 2),
        (group("II"), {"max_indeterminate": 5}, 2),
        (group("PP", "II"), {"min_pass_rate": 0.5}, 2),
        (group("PP", "II"), {"min_pass_rate": 1, "max_indeterminate": 2}, 0),
        (group("PP", "II", tags=RISKY), {"min_pass_rate": 1, "max_indeterminate": 2}, 2),
        (group("PPPP", "PPPF", tags=RISKY), {"min_pass_rate": 0.5}, 1),
        (group("PPPF", "PPPP", tags=RISKY), {"min_pass_rate": 0.5}, 0),
        (group("PPPU"), {"min_pass_rate": 0.5}, 2),
        (group("FFFU"), {"min_pass_rate": 0.5}, 1),
        (group("PP", unavailable={"other": "no key"}), {"min_pass_rate": 0.5}, 2),
        (group(unavailable={"other": "no key"}), {"max_cost_usd": 1}, 2),
        (group("PPP", "PP"), {"min_pass_hat_k": 0.5, "k": 3}, 2),
        (group("PPPS"), {"min_pass_hat_k": 0.5, "k": 2}, 2),
        (group("PPPS"), {"min_pass_rate": 0.75}, 0),
        (group("PPPS"), {"min_pass_rate": 0.76}, 2),
        (measured("PPPS"), {"min_pass_rate": 0.75, "max_diff_lines": 99}, 2),
        (measured("PPPS"), {"min_pass_rate": 0.75, "max_diff_lines": 1}, 1),
        (group("PP"), {"max_cost_usd": 100}, 1),
        (group("PP"), {"max_total_tokens": 100}, 1),
        (group("PP"), {"max_tokens_per_task": 100}, 1),
        (group("PP"), {"max_diff_lines": 100}, 2),
        (group("PP"), {"min_score": 1}, 2),
        (measured("PF"), {"max_diff_lines": 100}, 1),
        (measured("PI"), {"max_diff_lines": 100}, 2),
        (measured("PF"), {"max_diff_lines": 100, "min_pass_rate": 0}, 0),
        (measured("PF", score=60), {"min_score": 50}, 0),
        (measured("PF", score=100), {"min_score": 50}, 1),
        (group("PP"), {}, 0),
        (group("PF"), {}, 1),
        (group("PI"), {}, 2),
    ],
)
def test_exit_codes(arm, limits, expected):
    assert code(arm, **limits) == expected


@pytest.mark.parametrize(
    ("gate", "limits"),
    [
        ("max_cost_usd", (0.19, 0.2, 0.4)),
        ("max_total_tokens", (1999, 2000, 3000)),
        ("max_tokens_per_task", (999, 1499, 1500)),
        ("max_token_regression_ratio", (0.99, 1.49, 1.5)),
    ],
)
def test_a_cut_response_blocks_only_a_limit_between_its_bounds(gate, limits):
    def codes(uncounted):
        return [code(measured("PP", uncounted=uncounted), baseline=measured("PP"), **{gate: one}) for one in limits]

    assert (codes(Uncounted(0.1, 500)), codes(Uncounted())) == ([1, 2, 0], [1, 2, 2])


def test_a_cut_response_in_the_baseline_could_excuse_more_tokens():
    before = measured("PP", uncounted=Uncounted(0.1, 1000))
    ratios = (0.49, 0.5, 1)
    assert [code(measured("PP"), baseline=before, max_token_regression_ratio=one) for one in ratios] == [1, 2, 0]


def test_nothing_to_gate_blocks():
    assert code(min_pass_rate=0) == 2


def test_a_pass_names_the_runs_that_it_leaves_aside():
    assert "leaving aside 3 runs" in rule([group("PIII")], Gates(min_pass_rate=0.25)).sentence


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [("PPPP", "PPPI", 0), ("PPPP", "PIII", 2), ("FIII", "PFFF", 2), ("PPPI", "PFFF", 1), ("PIII", "PPPP", 0)],
)
def test_indeterminate_runs_on_either_side_block_a_change_that_they_could_turn(before, now, expected):
    assert code(group(now), baseline=group(before), min_pass_rate_delta=-0.25) == expected
    assert code(group(now), baseline=group(before), min_pass_rate_delta=-0.25, max_indeterminate=3) != 2


@pytest.mark.parametrize(("runs", "blocks"), [("PPPPI", False), ("PPIII", True)])
def test_a_signal_blocks_if_indeterminate_runs_could_turn_it(runs, blocks):
    assert signals([group(runs)], "pass@1", 1, 0.8, 0)["signals"][0]["blocking"] == blocks


def test_a_near_miss_shows_the_digits_that_matter():
    assert "0.66667, below the limit of 0.6667" in rule([group("PPF")], Gates(min_pass_rate=0.6667)).sentence


def test_arms_that_no_gate_holds_are_only_reported():
    ruling = rule(
        [group("P", name="a·key", agent="a"), group("F", name="b")], Gates(min_pass_rate=1, budget_agents=["a"])
    )
    assert (ruling.exit_code, ruling.reported_only) == (0, ["b"])


def test_naming_an_agent_that_is_not_there_is_a_mistake():
    with pytest.raises(ConfigError, match=r"--budget-agents: .*'claud'.*did you mean claude"):
        code(group("P", name="claude"), budget_agents=["claud"])


def test_a_regression_limit_without_a_baseline_is_a_mistake():
    with pytest.raises(ConfigError, match="--min-pass-rate-delta needs --baseline-results"):
        code(group("P"), min_pass_rate_delta=0)


def test_caps_are_limits_that_excuse_nothing():
    assert code(measured("PP"), caps=Caps(max_turns=4)) == 0
    assert code(measured("PP"), caps=Caps(max_tokens=999)) == 1
    assert code(measured("PF"), caps=Caps(max_turns=4)) == 1
    assert code(measured("PPPS"), caps=Caps(max_turns=4), min_pass_rate=0.75) == 0


@pytest.mark.parametrize(
    ("before", "expected", "words"),
    [
        (measured("P", "P", "P"), 1, "missing that the baseline has: s2"),
        (measured("P"), 1, "missing from the baseline: s1"),
        (measured("P", "I"), 2, "no graded run"),
        (measured("P", "PU"), 2, "in the baseline, not every run has finished"),
        (group("P", "P"), 1, "tokens unknown"),
        (measured("P", "P", tokens=0), 1, "beyond any ratio"),
        (group("P", "P", facts=FACTS, mode="rehearsed"), 1, "only of arm (rehearsed)"),
        (group("P", "P", facts=FACTS, name="other"), 1, "no results of arm"),
        (group("P", "P", facts=FACTS, name="arm·old", agent="arm"), 0, "Passed"),
    ],
)
def test_a_baseline_must_be_comparable(before, expected, words):
    ruling = rule([measured("P", "P")], Gates(baseline_results="file", max_token_regression_ratio=2), [before])
    assert (ruling.exit_code, words in ruling.sentence) == (expected, True), ruling.sentence


@pytest.mark.parametrize("now", ["PP", "FF"])
def test_another_judge_blocks_only_the_limit_that_rests_on_verdicts(now):
    before, arm = measured("PP", judge="gpt-5.5"), measured(now, judge="claude-sonnet-5")
    assert code(arm, baseline=before, min_pass_rate_delta=0) == 2
    assert code(arm, baseline=before, min_pass_rate=0, min_score_delta=0, max_token_regression_ratio=1) == 0


def test_a_raw_drop_is_printed_with_its_test():
    ruling = rule([out_of(30, 23)], Gates(baseline_results="file", min_pass_rate_delta=0), [out_of(30, 24)])
    assert ruling.exit_code == 1 and "within chance: exact test, p = 1" in ruling.sentence


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"min_pass_rate": 80}, "--min-pass-rate: .* less than or equal to 1"),
        ({"min_pass_rate": float("nan")}, "--min-pass-rate"),
        ({"max_cost_usd": float("inf")}, "--max-cost-usd"),
        ({"max_indeterminate": 1.5}, "--max-indeterminate: must be a whole number"),
        ({"k": 3}, "--k needs"),
    ],
)
def test_bad_limits(flags, words):
    with pytest.raises(ConfigError, match=words):
        with_limits(Gates(), flags)
