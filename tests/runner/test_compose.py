from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.contracts.verdict import CheckRecord, Judgement, Problem
from quorum_engine.runner.compose import Facts, compose

GAP = "the agent left no session log"
THROTTLED = Problem(stage="gauntlet", cause="rate-limited", message="429")


def record(passed=True, phase="post", **fields):
    fields = {"negated": False, "detail": None} | fields
    return CheckRecord(check="file-exists", args=("a",), passed=passed, phase=phase, **fields)


def judged(status, **fields):
    return {"needs_judge": True, "judgement": Judgement(status=status, **fields) if status else None}


PASSED, FAILED, BROKEN = record(), record(False), record(False, broken=True)
BLIND = record(False, broken=True, detail=GAP)


@pytest.mark.parametrize(
    ("facts", "final", "cause"),
    [
        (Facts(records=[PASSED]), "pass", None),
        (Facts(records=[PASSED, FAILED]), "fail", None),
        (Facts(), "indeterminate", "no-evidence"),
        (Facts(records=[record(phase="pre")]), "indeterminate", "no-evidence"),
        (Facts(records=[record(False, "pre"), FAILED]), "indeterminate", "pre-check-failed"),
        (Facts(records=[BROKEN, FAILED]), "indeterminate", "check-broken"),
        (Facts(records=[FAILED, BROKEN]), "fail", None),
        (Facts(records=[PASSED, BLIND], trace_gap=GAP), "indeterminate", "no-trace"),
        (Facts(records=[FAILED, BLIND], trace_gap=GAP), "fail", None),
        (Facts(records=[BROKEN, FAILED], trace_gap=GAP), "indeterminate", "check-broken"),
        (Facts(records=[PASSED], trace_gap=GAP), "pass", None),
        (Facts(records=[FAILED], manifest_mismatch="one is missing"), "indeterminate", "check-broken"),
        (Facts(records=[PASSED], violations=["too many files"]), "fail", None),
        (Facts(records=[FAILED], limit_reached="time"), "fail", None),
        (Facts(records=[PASSED], limit_reached="time"), "pass", None),
        (Facts(records=[FAILED], limit_reached="time", delay=THROTTLED), "indeterminate", "rate-limited"),
        (Facts(records=[PASSED], problem=THROTTLED), "indeterminate", "rate-limited"),
        (Facts(**judged("pass")), "pass", None),
        (Facts(records=[FAILED], **judged("pass")), "fail", None),
        (Facts(records=[PASSED], **judged("fail")), "fail", None),
        (Facts(records=[FAILED], **judged("investigate")), "fail", None),
        (Facts(records=[PASSED], **judged("investigate")), "indeterminate", "judge-unsure"),
        (Facts(records=[PASSED], **judged("errored")), "indeterminate", "judge-errored"),
        (Facts(records=[PASSED], **judged(None)), "indeterminate", "judge-errored"),
        (Facts(records=[PASSED], **judged("errored", scripted=True)), "indeterminate", "judge-errored"),
    ],
)
def test_rules_of_evidence(facts, final, cause):
    ruling = compose(facts)
    assert (ruling.final, ruling.error and ruling.error.cause) == (final, cause)


def test_score_is_the_passed_share_of_post_check_weight():
    records = [record(phase="pre", weight=9), record(weight=3), record(False)]
    assert compose(Facts(records=records)).score == 75
    assert compose(Facts(records=[*records, BLIND], trace_gap=GAP)).score is None


records = st.sampled_from([PASSED, PASSED, FAILED, BROKEN, BLIND, record(phase="pre"), record(False, "pre")])
any_facts = st.builds(
    Facts,
    problem=st.sampled_from([None, None, THROTTLED]),
    records=st.lists(records, max_size=4),
    manifest_mismatch=st.sampled_from([None, None, "differs"]),
    trace_gap=st.sampled_from([None, GAP]),
    violations=st.sampled_from([(), (), ("too much",)]),
    limit_reached=st.sampled_from([None, "time"]),
    delay=st.sampled_from([None, THROTTLED]),
    needs_judge=st.booleans(),
    judgement=st.sampled_from([None, *(Judgement(status=one) for one in ("pass", "fail", "investigate", "errored"))]),
)


@given(any_facts)
def test_a_pass_needs_something_positive_and_nothing_against_it(facts):
    ruling = compose(facts)
    assert (ruling.error is not None) == (ruling.final == "indeterminate")
    if ruling.final == "pass":
        assert all(one.passed for one in facts.records)
        assert not (facts.problem or facts.manifest_mismatch or facts.violations)
        assert facts.judgement.status == "pass" if facts.needs_judge else PASSED in facts.records


@given(any_facts, st.sampled_from([FAILED, BROKEN, BLIND]))
def test_a_check_that_did_not_pass_rules_out_a_pass(facts, bad):
    assert compose(replace(facts, records=[*facts.records, bad])).final != "pass"
