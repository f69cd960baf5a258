"""Boils a verdict down to what views and statistics use, with a label that says where to look."""

from __future__ import annotations

from typing import TYPE_CHECKING

from quorum_engine.contracts.clock import epoch
from quorum_engine.contracts.errors import Cause, Stage
from quorum_engine.contracts.journal import Outcome, Spending, Triage
from quorum_engine.contracts.record import checked
from quorum_engine.contracts.tokens import Tokens

if TYPE_CHECKING:
    from quorum_engine.contracts.economics import Economics, Side
    from quorum_engine.contracts.verdict import Verdict

_BY_CAUSE: dict[Cause | None, Triage] = {
    "setup-failed": "environment missing",
    "pre-check-failed": "environment missing",
    "excluded": "environment missing",
    "check-broken": "check broken",
    "no-evidence": "check broken",
    "no-trace": "capture failed",
    "agent-crashed": "agent crashed",
    "rate-limited": "provider trouble",
    "auth": "provider trouble",
    "provider-error": "provider trouble",
    "wrong-model": "provider trouble",
    "qa-failed": "judge errored",
    "judge-errored": "judge errored",
    "judge-unsure": "judge unsure",
    "host-lost": "host lost",
}
_BY_STAGE: dict[Stage, Triage] = {
    "setup": "environment missing",
    "checks": "check broken",
    "gauntlet": "provider trouble",
    "capture": "capture failed",
    "qa-agent-misconfigured": "judge errored",
    "stopped": "stopped",
}


def outcome_of(verdict: Verdict) -> Outcome:
    agent = verdict.economics.coding_agent if verdict.economics else None
    outcome = Outcome(
        final=verdict.final,
        reason=verdict.final_reason[:1000],
        stage=verdict.error.stage if verdict.error else None,
        cause=verdict.error.cause if verdict.error else None,
        triage=triage(verdict),
        score=verdict.score,
        spending=spending_of(verdict.economics),
        turns=verdict.turns,
        changed_files=len(verdict.changes.files) if verdict.changes else None,
        diff_lines=verdict.changes.diff_lines if verdict.changes else None,
        seconds=wall_seconds(verdict),
        agent_seconds=verdict.agent_seconds or (agent.duration_ms / 1000 if agent and agent.duration_ms else None),
        regraded_by=verdict.provenance.scenario_digest if verdict.regraded_at else None,
        judge=judge_of(verdict),
    )
    return checked(outcome)


def judge_of(verdict: Verdict) -> str | None:
    """Where the judgement names no model, the QA agent's spending does; after a regrade it may name several."""
    judgement, qa = verdict.gauntlet, verdict.economics.gauntlet if verdict.economics else None
    if judgement is None or judgement.scripted:
        return None
    if judgement.model or qa is None:
        return judgement.model
    return (verdict.regraded_at and " or ".join(sorted(one.model for one in qa.models))) or qa.model


def triage(verdict: Verdict) -> Triage | None:
    judged = verdict.gauntlet.status if verdict.gauntlet else None
    failed = {record.phase for record in verdict.checks if not record.passed}
    if verdict.final == "pass":
        return None
    if verdict.final == "fail":
        if verdict.limit_reached:
            return "ran out of its limit"
        if judged == "fail":
            return "judge caught it"
        if not failed:
            return "out of scope"
        return (
            "a check caught what the judge missed"
            if judged == "pass" and verdict.mode == "live"
            else "a check caught it"
        )
    if verdict.error:
        return _BY_CAUSE.get(verdict.error.cause) or _BY_STAGE.get(verdict.error.stage, "quorum broke")
    if "pre" in failed or judged is None:  # TSQ gives these no error
        return "environment missing"
    return "capture failed" if judged in ("pass", "fail") else "judge errored"


def spending_of(economics: Economics | None) -> Spending:
    if economics is None:
        return Spending()
    agent, qa = economics.coding_agent, economics.gauntlet
    return Spending(
        agent_usd=_dollars(agent),
        qa_usd=_dollars(qa),
        tokens=_tokens(agent),
        qa_tokens=_tokens(qa),
        unpriced=any(side.has_unpriced_model and not side.openrouter for side in (agent, qa) if side),
        uncounted=agent.uncounted if agent else None,
        qa_uncounted=qa.uncounted if qa else None,
    )


def _tokens(side: Side | None) -> Tokens | None:
    if side is None or not side.tokens.total:
        return None
    return Tokens(side.tokens.input, side.tokens.cache_create, side.tokens.cache_read, side.tokens.output)


def _dollars(side: Side | None) -> float | None:
    if side is None:
        return None
    charged = side.openrouter.charged_cost_usd if side.openrouter else None
    return side.est_cost_usd if charged is None else charged


def wall_seconds(verdict: Verdict) -> float | None:
    if not (verdict.started_at and verdict.finished_at):
        return None
    return round(epoch(verdict.finished_at) - epoch(verdict.started_at), 3)
