"""Results as release signals, in the shape that tools which read `signals/*.json` expect."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from quorum_engine.analysis import estimators as e
from quorum_engine.analysis.gate_checks import against, number, places, shortfall, within
from quorum_engine.analysis.gates import high_risk_failures
from quorum_engine.analysis.lost_runs import as_if
from quorum_engine.contracts.clock import iso
from quorum_engine.contracts.sample import Group

SOURCE = "qa-agent-eval"
WIDEST_USEFUL_INTERVAL = 0.2

Metric = Literal["pass@k", "pass@1", "pass^k"]
_NAMES: dict[Metric, str] = {"pass@k": "pass_at_k", "pass@1": "pass_at_1", "pass^k": "pass_hat_k"}


def signals(groups: Sequence[Group], metric: Metric, k: int, threshold: float, now: float) -> dict[str, Any]:
    found = [signal for group in groups for signal in _of_arm(group, metric, 1 if metric == "pass@1" else k, threshold)]
    return {"source": SOURCE, "generated_at": iso(now), "schema_version": "1.0", "signals": found}


def _of_arm(group: Group, metric: Metric, k: int, threshold: float) -> Iterator[dict[str, Any]]:
    scenarios = [e.count(samples) for samples in group.by_scenario().values()]
    holds, said = _judged(group, scenarios, metric, k, threshold)
    yield _signal(_NAMES[metric], len(scenarios), f"{group.label}: {metric.replace('k', str(k))} {said}", not holds)
    if risky := high_risk_failures(group):
        yield _signal("high_risk", len(risky), f"{group.label}: a high-risk scenario failed: {places(risky)}", True)
    graded = [one for one in scenarios if one.runs]
    low, high = e.suite_interval(graded)
    if high - low > WIDEST_USEFUL_INTERVAL:
        detail = f"{group.label}: the interval of pass@1 is {number(low)} to {number(high)}"
        yield _signal("low_ci", len(graded), detail, False)


def _judged(group: Group, scenarios: list[e.Count], metric: Metric, k: int, threshold: float) -> tuple[bool, str]:
    """A scenario with fewer than k runs counts for the least that it could be, so that leaving it out gains nothing."""
    value = e.mean(_least(one, metric, k) for one in scenarios)
    why = shortfall(group) or ("the agent was unavailable" if group.unavailable else None)
    if why or value is None or all(one.runs < k for one in scenarios):
        return False, f"cannot be computed: {why or f'no scenario has {k} graded runs'}"
    holds, said = within("min_", value, threshold), f"is {against('min_', value, threshold)}"
    worst = e.mean(_least(e.count(samples), metric, k) for samples in as_if(group, "fail").by_scenario().values())
    if holds and not within("min_", worst or 0, threshold):
        return False, f"{said}, but its indeterminate runs could change that"
    return holds, said


def _least(one: e.Count, metric: Metric, k: int) -> float:
    return (e.pass_hat_k(one, k) if metric == "pass^k" else e.pass_at_k(one, min(k, one.runs))) or 0


def _signal(name: str, count: int, detail: str, blocking: bool) -> dict[str, Any]:
    return {
        "signal": f"agent_eval_{name}",
        "severity": "high" if blocking else "info",
        "count": count,
        "blocking": blocking,
        "detail_ref": detail,
    }
