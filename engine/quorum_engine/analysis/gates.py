"""Decides whether results meet their limits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from quorum_engine.analysis.comparison import some
from quorum_engine.analysis.gate_checks import Check, Standing, budget_checks, ids, per_run_checks, places, runs
from quorum_engine.analysis.lost_runs import doubt, either_way, lost_runs
from quorum_engine.analysis.regression import baseline_checks
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.gates import Gates, flag
from quorum_engine.contracts.run import Caps
from quorum_engine.contracts.sample import Group, Sample
from quorum_engine.lab.names import hint
from quorum_engine.lab.rubric import HIGH_RISK

_EXIT_CODES: dict[Standing, int] = {"pass": 0, "fail": 1, "blocked": 2}


@dataclass(frozen=True)
class Ruling:
    status: Standing
    passed: bool
    exit_code: int
    sentence: str
    limits: dict[str, object]
    checks: list[Check]
    reported_only: list[str]
    """Arms that no gate holds."""


def rule(groups: Sequence[Group], gates: Gates, baselines: Sequence[Group] = (), caps: Caps | None = None) -> Ruling:
    """`caps` were enforced while running. They are held against the runs that were made, and decide nothing else."""
    budgeted, compared = held(groups, gates)
    capped = Gates(max_turns=caps.max_turns, max_tokens_per_task=caps.max_tokens) if caps else Gates()
    checks, free = list[Check](), []

    def limit_checks(group: Group, earlier: Sequence[Group]) -> list[Check]:
        found = list(budget_checks(group, gates)) if group.label in budgeted else []
        return [*found, *(baseline_checks(group, gates, earlier) if group.label in compared else ())]

    for group in groups:
        tolerant = group.label in budgeted and gates.max_indeterminate is not None
        own = limit_checks(group, baselines) if tolerant else list(either_way(limit_checks, group, baselines))
        if group.label in budgeted | compared:
            weighed = {check.gate for check in own}
            own += [*_gaps(group, weighed), *_failures(group, weighed)]
        else:
            free.append(group.label)
        checks += [*own, *(per_run_checks(group, capped) if is_named(group, gates.budget_agents) else ())]
    statuses = {check.status for check in checks}
    status: Standing = "fail" if "fail" in statuses else "pass" if statuses == {"pass"} else "blocked"
    regraded = sum(group.regraded for group in groups)
    said = _sentence(status, checks) + f" The newest grade counts for regraded runs ({regraded:,})." * bool(regraded)
    return Ruling(status, status == "pass", _EXIT_CODES[status], said, capped.given | gates.given, checks, free)


def held(groups: Sequence[Group], gates: Gates) -> tuple[set[str], set[str]]:
    """The labels of the arms held to the budgets, and of those held to the baseline. Raises ConfigError."""
    if gates.against_baseline and gates.baseline_results is None:
        raise ConfigError(f"{flag(gates.against_baseline[0])} needs --baseline-results")
    known = dict.fromkeys(name for group in groups for name in (group.name, group.agent) if name)
    for field in ("budget_agents", "baseline_agents"):
        for name in getattr(gates, field):
            if name not in known:
                raise ConfigError(f"{flag(field)}: there is no agent or arm {name!r} here{hint(name, known)}")
    budgeted = {group.label for group in groups if is_named(group, gates.budget_agents)}
    compared = {group.label for group in groups if is_named(group, gates.baseline_agents)}
    if gates.baseline_results is None:
        return budgeted, set()
    return budgeted if gates.has_budget else set(), compared


def is_named(group: Group, names: Sequence[str]) -> bool:
    """No names stand for every arm."""
    return not names or group.name in names or group.agent in names


def is_high_risk(tags: Sequence[str]) -> bool:
    return any(tag.casefold() == HIGH_RISK for tag in tags)


def high_risk_failures(group: Group) -> list[Sample]:
    return [one for one in group.samples if one.status == "fail" and is_high_risk(group.tags.get(one.scenario, ()))]


def _gaps(group: Group, weighed: set[str]) -> Iterator[Check]:
    if group.unavailable:
        reason = f"unavailable for {some(list(group.unavailable))}: {next(iter(group.unavailable.values()))}"
        yield Check(group.label, "complete", "blocked", reason)
    if waiting := [sample for sample in group.samples if sample.status == "unfinished"]:
        yield Check(group.label, "complete", "blocked", f"{runs(len(waiting))} did not finish ({places(waiting)})")
    scenarios = group.by_scenario().items()
    lost = [name for name, samples in scenarios if all(sample.status == "indeterminate" for sample in samples)]
    if "max_indeterminate" in weighed and len(lost) < len(scenarios):
        lost = [name for name in lost if is_high_risk(group.tags.get(name, ()))]
    if lost:
        yield Check(group.label, "complete", "blocked", f"every run is indeterminate of {some(lost)}")


def _failures(group: Group, weighed: set[str]) -> Iterator[Check]:
    """A failed run is excused only by a gate that takes its failure into account."""
    failed = [sample for sample in group.samples if sample.status == "fail"]
    by_rate = weighed & {"min_pass_rate", "min_pass_hat_k", "min_pass_rate_delta"}
    if not (by_rate or weighed & {"min_score", "min_score_delta"}):
        yield _verdicts(group, weighed)
        return
    if lost := _unweighed_indeterminate(group, weighed):
        reason = f"{runs(len(lost))} ended indeterminate ({places(lost)}), which enter no rate"
        yield Check(group.label, "indeterminate", "pass", reason, len(lost))
    if risky := high_risk_failures(group):
        reason = f"a {HIGH_RISK} scenario failed, which no other can offset: {places(risky)}"
        yield Check(group.label, "high_risk", "fail", reason, runs=ids(risky))
    elif unsure := [sample for sample in lost if is_high_risk(group.tags.get(sample.scenario, ()))]:
        reason = f"no {HIGH_RISK} scenario failed, but {doubt(unsure)}"
        yield Check(group.label, "high_risk", "blocked", reason, runs=ids(unsure))
    if not by_rate and (unseen := [sample for sample in failed if sample.score in (None, 100)]):
        reason = f"{runs(len(unseen))} failed for a cause that the score does not show ({places(unseen)})"
        yield Check(group.label, "verdicts", "fail", reason, runs=ids(unseen))


def _verdicts(group: Group, weighed: set[str]) -> Check:
    if failed := [sample for sample in group.samples if sample.status == "fail"]:
        reason = f"{runs(len(failed))} failed ({places(failed)}), and no --min-pass-rate allows for that"
        return Check(group.label, "verdicts", "fail", reason, runs=ids(failed))
    if lost := _unweighed_indeterminate(group, weighed):
        reason = f"{runs(len(lost))} ended indeterminate ({places(lost)}), and no --max-indeterminate allows for that"
        return Check(group.label, "verdicts", "blocked", reason, runs=ids(lost))
    if not (passes := sum(sample.status == "pass" for sample in group.samples)):
        return Check(group.label, "verdicts", "blocked", "no run was graded")
    return Check(group.label, "verdicts", "pass", f"{runs(passes)} passed, and none failed")


def _unweighed_indeterminate(group: Group, weighed: set[str]) -> list[Sample]:
    return [] if "max_indeterminate" in weighed else lost_runs(group)


def _sentence(status: Standing, checks: Sequence[Check]) -> str:
    if status == "pass":
        lost = int(sum(check.value or 0 for check in checks if check.gate == "indeterminate"))
        aside = f", leaving aside {runs(lost)} that ended indeterminate" if lost else ""
        return f"Passed: every gate holds for {some(list(dict.fromkeys(check.arm for check in checks)))}{aside}."
    if not (at_fault := [check for check in checks if check.status == status]):
        return "Blocked: there is no run to hold to the gates."
    unmet = sum(check.status != "pass" for check in checks)
    more = f"; {unmet:,} checks in all did not pass" if unmet > 1 else ""
    return f"{'Failed' if status == 'fail' else 'Blocked'} for {at_fault[0].arm}: {at_fault[0].reason}{more}."
