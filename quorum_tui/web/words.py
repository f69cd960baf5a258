"""Phrases that the reports share."""

import re
import time

from quorum_engine.analysis.comparison import Comparison
from quorum_engine.analysis.summary import Summary
from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts.journal import ArmInfo
from quorum_engine.operations.report import Row
from quorum_tui import figures
from quorum_tui.viewing import wording

GLYPHS = {status: glyph for status, (glyph, _) in wording.GLYPHS.items()}
STATUSES = {
    "pass": "passed",
    "fail": "failed",
    "indeterminate": "indeterminate",
    "running": "running",
    "queued": "queued",
    "skipped": "not started",
}
LIKE = {"pass": "pass", "fail": "fail", "blocked": "indeterminate"}
"""The verdict that a gate's standing looks like."""
SEVERAL_TESTS = "Each test stands alone: more arms make a false winner likelier."
_MODES = {
    "offline": "Offline arms play a script, with no agent CLI and no model.",
    "rehearsed": "Rehearsed arms run a real CLI against a scripted model.",
}


def arm_label(arm: ArmInfo) -> str:
    return arm.name if arm.mode == "live" else f"{arm.name} ({arm.mode})"


def reason(row: Row) -> str:
    if row.run:
        return row.run.outcome.reason if row.run.outcome else f"unfinished, in its {row.run.phase} phase"
    if row.slot:
        return "waiting in the queue" if row.status == "queued" else wording.holdup(row.slot) or "not started"
    excluded = row.cell.excluded
    return ": ".join(filter(None, (wording.EXCLUSIONS[excluded.reason], excluded.detail))) if excluded else ""


def progress(state: BatchState) -> str:
    if state.engine == "lost":
        return "interrupted"
    if state.busy:
        return "paused" if state.paused else "running"
    owed = (slot for slot in state.slots() if slot.status == "skipped" and not slot.extra and slot.holdup != "settled")
    return "incomplete" if any(owed) else "finished"


def moment(epoch: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(epoch))


def real_spend(state: BatchState, arms: list[Summary]) -> str | None:
    """Agent and QA dollars of the live arms; None if there is no such arm."""
    if not state.real_money:
        return None
    spent = [run.spending for run in state.runs.values() if state.arms[run.ticket.arm].mode == "live"]
    if all(one.agent_usd is None and one.qa_usd is None for one in spent):
        return figures.MISSING
    partial = any(one.is_lower_bound for one in spent) or any(
        arm.mode == "live" and arm.cost_usd is None for arm in arms
    )
    return figures.dollars(sum(one.usd for one in spent), partial)


def caveats(state: BatchState, arms: list[Summary]) -> list[str]:
    modes = {arm.mode for arm in arms}
    found = [text for mode, text in _MODES.items() if mode in modes]
    found = [" ".join([*found, "They cost nothing, and say nothing about a model."])] if found else []
    if any(arm.curtailed for arm in arms):
        found.append("Runs were stopped early once the question was settled, so rates and intervals are biased.")
    if regraded := sum(arm.regraded for arm in arms):
        found.append(f"The newest grade counts for {figures.count(regraded, 'regraded run')}.")
    if state.engine == "lost":
        found.append("The engine died with work left. Continue with quorum resume.")
    return found


def finding(comparison: Comparison) -> str:
    """Its sentence, for use after the decision."""
    return re.sub(r"^Undecided: (no|the|runs)\b", lambda match: match[1].capitalize(), comparison.sentence)


def interval(arm: Summary) -> str:
    return "–".join(map(figures.percent, arm.interval)) if arm.runs else figures.MISSING


def cost_per_pass(arm: Summary) -> str:
    return figures.dollars(arm.cost_per_pass_usd if arm.mode == "live" else None, arm.lower_bound)
