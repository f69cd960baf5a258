"""The rules of evidence, as one pure function."""

from collections.abc import Sequence
from dataclasses import dataclass

from quorum_engine.contracts.errors import Cause, Stage
from quorum_engine.contracts.terms import Final
from quorum_engine.contracts.verdict import CheckRecord, Judgement, Limit, Problem

_LIMITS: dict[Limit, str] = {"time": "time", "turns": "turn", "tokens": "token", "cost": "cost"}


@dataclass(frozen=True)
class Facts:
    problem: Problem | None = None
    """What cut the run short, if anything did."""
    records: Sequence[CheckRecord] = ()
    manifest_mismatch: str | None = None
    trace_gap: str | None = None
    violations: Sequence[str] = ()
    limit_reached: Limit | None = None
    delay: Problem | None = None
    """Provider trouble that used up time which the agent then lacked."""
    needs_judge: bool = False
    judgement: Judgement | None = None

    @property
    def rests_on_checks(self) -> bool:
        judged = self.judgement
        return not self.needs_judge or (judged is not None and judged.scripted and judged.status == "pass")


@dataclass(frozen=True)
class Ruling:
    final: Final
    reason: str
    error: Problem | None = None
    score: float | None = None


def compose(facts: Facts) -> Ruling:
    if doubt := facts.problem or _unsound(facts):
        return _indeterminate(doubt)
    post = [record for record in facts.records if record.phase == "post"]
    faults = _faults(facts, post)
    if faults and facts.delay:
        return _indeterminate(facts.delay)
    limit = f"the agent used up its {_LIMITS[facts.limit_reached]} limit" if facts.limit_reached else None
    if faults:
        return Ruling("fail", "; ".join(filter(None, (limit, *faults))), score=_score(post))
    if doubt := _unproven(facts, post):
        return _indeterminate(doubt)
    grounds = (
        None if facts.rests_on_checks else "the judge passed it",
        f"{len(post)} post-check{'s' * (len(post) != 1)} passed" if post else None,
        limit and f"{limit} with the work done",
    )
    return Ruling("pass", "; ".join(filter(None, grounds)), score=_score(post))


def _unsound(facts: Facts) -> Problem | None:
    """What keeps even a failed check from counting against the agent.

    A check that breaks after a failure does not: work left undone is what most often breaks it.
    """
    for record in facts.records:
        if record.phase == "post" and not (record.passed or record.broken):
            break
        if record.broken and not _lacks_trace(record, facts):
            return _problem("checks", "check-broken", f"a check is broken: {_describe(record)}")
        if record.phase == "pre" and not record.passed:
            return _problem("setup", "pre-check-failed", f"a pre-check failed: {_describe(record)}")
    return _problem("checks", "check-broken", facts.manifest_mismatch) if facts.manifest_mismatch else None


def _faults(facts: Facts, post: list[CheckRecord]) -> list[str]:
    failed = [record for record in post if not record.passed and not record.broken]
    faults = [f"{len(failed)} of {len(post)} post-checks failed: {_describe(failed[0])}"] if failed else []
    if facts.judgement and facts.judgement.status == "fail":
        faults.append(f"the judge failed it: {facts.judgement.summary}".removesuffix(": "))
    return [*faults, *facts.violations]


def _unproven(facts: Facts, post: list[CheckRecord]) -> Problem | None:
    """What keeps a run with no fault from passing."""
    if any(record.broken for record in post):
        return _problem("capture", "no-trace", f"a check needs the trace, but {facts.trace_gap}")
    if facts.rests_on_checks:
        return None if post else _problem("checks", "no-evidence", "no post-check ran, and nothing judged the run")
    if facts.judgement is None or facts.judgement.status == "errored":
        said = facts.judgement.summary if facts.judgement else ""
        return _problem("gauntlet", "judge-errored", f"the judge gave no verdict: {said}".removesuffix(": "))
    if facts.judgement.status != "pass":
        return _problem(
            "gauntlet", "judge-unsure", f"the judge is unsure: {facts.judgement.summary}".removesuffix(": ")
        )
    return None


def _lacks_trace(record: CheckRecord, facts: Facts) -> bool:
    return record.phase == "post" and facts.trace_gap is not None and facts.trace_gap in (record.detail or "")


def _score(post: list[CheckRecord]) -> float | None:
    total = sum(record.weight for record in post)
    if not total or any(record.broken for record in post):
        return None
    return round(100 * sum(record.weight for record in post if record.passed) / total, 4)


def _describe(record: CheckRecord) -> str:
    detail = (record.detail or "").strip().partition("\n")[0][:200]
    return f"{record.line[:200]} ({detail})" if detail else record.line[:200]


def _problem(stage: Stage, cause: Cause, message: str) -> Problem:
    return Problem(stage=stage, cause=cause, message=message)


def _indeterminate(problem: Problem) -> Ruling:
    return Ruling("indeterminate", problem.message, problem)
