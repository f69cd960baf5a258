"""batch.json and results.jsonl: views of the journal, for other programs."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from quorum_engine.campaign.state import BatchState, Run
from quorum_engine.contracts.clock import iso
from quorum_engine.store.files import pretty, private, write_atomic
from quorum_engine.store.targets import BATCH_FILE

RESULTS = "results.jsonl"


def header(state: BatchState) -> dict[str, Any]:
    return {
        "schema_version": 1,
        "id": state.id,
        "started_at": iso(state.opened.at),
        "finished_at": None if state.busy or not state.begun else iso(state.updated),
        "coding_agents": sorted({arm.agent for arm in state.arms.values()}),
        "jobs": state.jobs,
    }


def results(state: BatchState) -> Iterator[dict[str, Any]]:
    """Cells outside the plan, then every attempt in the order of finishing, then slots that have none."""
    for excluded in state.opened.excluded:
        yield _line(state, excluded.scenario, excluded.arm, None, skipped=excluded.reason, detail=excluded.detail)
    for run in sorted(state.runs.values(), key=lambda run: run.finished or float("inf")):
        yield _run_line(state, run)
    for slot in state.slots():
        if not slot.runs:
            why = {"skipped": slot.holdup or "stopped", "detail": slot.detail} if slot.status == "skipped" else {}
            yield _line(state, slot.ticket.scenario, slot.ticket.arm, None, **why, repeat=slot.ticket.slot + 1)


def write(batch_dir: Path, state: BatchState) -> None:
    lines = (line for line in results(state) if line["final"] or "skipped" in line) if state.begun else ()
    write_atomic(batch_dir / RESULTS, b"".join(map(_encode, lines)))
    write_atomic(batch_dir / BATCH_FILE, pretty(header(state)))


def append_result(batch_dir: Path, state: BatchState, run: Run) -> None:
    with open(batch_dir / RESULTS, "ab", opener=private) as file:
        file.write(_encode(_run_line(state, run)))


def _run_line(state: BatchState, run: Run) -> dict[str, Any]:
    slot = state.slot(run.ticket)
    line = _line(state, run.ticket.scenario, run.ticket.arm, run.id, repeat=run.ticket.slot + 1)
    line["counted"] = slot.counted is run and not slot.extra
    if outcome := run.outcome:
        line |= {"final": outcome.final, "reason": outcome.reason, "score": outcome.score, "triage": outcome.triage}
    return line | ({"regraded": True} if run.regrades else {})


def _line(state: BatchState, scenario: str, arm_name: str, run_id: str | None, **more: object) -> dict[str, Any]:
    arm = state.arms[arm_name]
    line: dict[str, Any] = {"scenario": scenario, "coding_agent": arm.agent, "run_id": run_id}
    optional = {"credential": arm.credential, "labels": arm.labels, **more}
    line |= {key: value for key, value in optional.items() if value}
    return line | {"arm": arm.name, "mode": arm.mode, "final": None}


def _encode(line: dict[str, Any]) -> bytes:
    return json.dumps(line).encode() + b"\n"
