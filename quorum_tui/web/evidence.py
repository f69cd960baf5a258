"""What the page shows of one run, as plain data with every text clipped and safe."""

from collections.abc import Iterator
from typing import Any

from quorum_engine.campaign.client import BatchClient
from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts.session import MAIN, Call, Result, SessionEvent
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.operations.report import Row
from quorum_engine.sandbox import layout
from quorum_engine.trace.documents import as_text
from quorum_engine.trace.session_file import decode
from quorum_tui import figures
from quorum_tui.safe_text import safe, safe_line
from quorum_tui.viewing import wording
from quorum_tui.viewing.steps import Shown, Step
from quorum_tui.web import words

MOST_STEPS = 120
LONGEST_TEXT = 1500
LONGEST_DIFF = 40_000
_MOST_ITEMS = 200
_SESSION_END = 512 << 10
"""So much is read of each end of a session."""
_ROLES = {"extra": "An added run: it is in no pass rate.", "superseded": "Another attempt stands for this one."}

Data = dict[str, Any]


def headline(state: BatchState, row: Row) -> Data:
    """What the journal knows."""
    assert row.run
    run, outcome, spent = row.run, row.outcome, row.run.spending
    facts = {"Cost" if row.arm.mode == "live" else "Mode": wording.cost(state, run)}
    if outcome:
        facts |= {
            "Score": "" if outcome.score is None else f"{round(outcome.score, 1):g}",
            "Time": figures.duration(outcome.seconds),
            "Tokens": figures.tokens(spent.tokens.total if spent.tokens else None, spent.uncounted is not None),
            "Turns": "" if outcome.turns is None else f"{outcome.turns:,}",
        }
    notes = [_ROLES.get(row.role), "Regraded." if run.regrades else None, *run.notes]
    return {
        "name": safe_line(wording.run_name(state, run)),
        "status": row.status,
        "cause": f"{wording.label(outcome)} · {wording.fault(outcome)}" if outcome and outcome.final != "pass" else "",
        "reason": clipped(words.reason(row)),
        "facts": {name: value for name, value in facts.items() if value not in ("", figures.MISSING)},
        "notes": [clipped(note) for note in notes if note],
    }


async def evidence(client: BatchClient, run_id: str) -> Data:
    """What the run's files hold."""
    verdict = await client.verdict(run_id)
    diff = await client.read(run_id, layout.DIFF, 0, LONGEST_DIFF + 1)
    return {
        **(_graded(verdict) if verdict else {}),
        "diff": safe(diff[:LONGEST_DIFF].decode(errors="replace")),
        "diff_clipped": len(diff) > LONGEST_DIFF,
        "steps": await _conversation(client, run_id),
    }


def clipped(text: str) -> str:
    """Both ends are kept: a command's verdict is at the end of its output."""
    if len(text) > LONGEST_TEXT + 100:
        half = LONGEST_TEXT // 2
        text = f"{text[:half]}\n… {len(text) - LONGEST_TEXT:,} characters left out …\n{text[-half:]}"
    return safe(text).strip("\n")


def _graded(verdict: Verdict) -> Data:
    judged = verdict.gauntlet
    checks = sorted(verdict.checks, key=lambda check: (check.passed, check.phase == "pre"))
    files = verdict.changes.files if verdict.changes else ()
    return {
        "checks": [
            {
                "status": "indeterminate" if check.broken else "pass" if check.passed else "fail",
                "title": clipped(check.line),
                "tag": "pre" if check.phase == "pre" else f"weight {check.weight:g}" if check.weight != 1 else "",
                "text": clipped(check.detail or ""),
            }
            for check in checks[:_MOST_ITEMS]
        ],
        "judge": clipped(judged.summary or judged.reasoning) if judged else "",
        "criteria": [
            {
                "status": "indeterminate" if each.verdict == "unclear" else each.verdict,
                "title": clipped(each.criterion),
                "tag": safe_line(" ".join(each.citations), 80),
                "text": clipped(each.evidence),
            }
            for each in (judged.criteria[:_MOST_ITEMS] if judged else ())
        ],
        "files": [[safe_line(file.path, 200), file.added, file.removed] for file in files[:_MOST_ITEMS]],
        "remarks": [clipped(note) for note in (verdict.trace_gap, *verdict.notes[:_MOST_ITEMS]) if note],
    }


async def _conversation(client: BatchClient, run_id: str) -> list[Data]:
    file = await client.stat(run_id, layout.SESSION)
    size, half = file.size if file else 0, MOST_STEPS // 2
    if size <= 2 * _SESSION_END:
        first = last = _steps(await client.read(run_id, layout.SESSION, 0, size))
        if len(first) <= MOST_STEPS:
            return list(map(_step, first))
    else:
        first = _steps(await client.read(run_id, layout.SESSION, 0, _SESSION_END))
        last = _steps(await client.read(run_id, layout.SESSION, size - _SESSION_END, _SESSION_END))
    gap = {"kind": "gap", "text": "The middle of the conversation is left out."}
    return [*map(_step, first[:half]), gap, *map(_step, last[-half:])]


def _steps(data: bytes) -> list[Step]:
    steps, calls = list[Step](), dict[tuple[str, str], Step]()
    for event in _events(data):
        if isinstance(event, Result) and (call := calls.pop((event.thread, event.call_id), None)):
            call.result = event
        elif isinstance(event, Shown):
            steps.append(Step(len(steps), event))
            if isinstance(event, Call):
                calls[event.thread, event.id] = steps[-1]
    return steps


def _events(data: bytes) -> Iterator[SessionEvent]:
    return filter(None, map(decode, data.split(b"\n")))


def _step(step: Step) -> Data:
    event, ((label, _), (subject, _)) = step.event, step.summary()
    shown = {"label": safe_line(label), "kind": type(event).__name__.lower(), "nested": event.thread != MAIN}
    if not isinstance(event, Call):
        return shown | {"text": clipped(event.text)}
    status = step.status()
    return shown | {
        "subject": safe_line(subject, 200),
        "status": "".join(text for text, _ in status).strip(),
        "failed": bool(step.result and (step.result.is_error or step.result.exit_code)),
        "text": clipped("\n".join(f"{name}: {as_text(value)}" for name, value in event.arguments.items())),
        "result": clipped(step.result.text) if step.result else "",
    }
