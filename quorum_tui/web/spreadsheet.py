"""A batch as CSV: a row for each attempt, and for each run or cell that has none."""

import csv
import io
import re

from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts.clock import iso
from quorum_engine.operations.report import Row, rows
from quorum_tui.safe_text import safe_line
from quorum_tui.web import words

_OUTCOME = ("triage", "stage", "cause", "score", "seconds", "agent_seconds", "turns", "changed_files", "diff_lines")
_BUCKETS = ("input", "cache_create", "cache_read", "output")
COLUMNS = (
    *("batch", "scenario", "arm", "agent", "credential", "plugin", "mode", "repeat", "role", "status", "reason"),
    *("run_id", "started_at", *_OUTCOME, *(f"{bucket}_tokens" for bucket in _BUCKETS), "agent_usd", "qa_usd"),
    "lower_bound",
)
# Where the list separator is a semicolon, a spreadsheet starts a cell after each one.
_FORMULA = re.compile(r'(^|;)(?=[ "]*[=+\-@＝＋－＠])')


def render(state: BatchState) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS)
    writer.writeheader()
    for row in rows(state):
        writer.writerow({name: _inert(value) for name, value in {"batch": state.id, **_fields(row)}.items()})
    return text.getvalue().encode()


def _fields(row: Row) -> dict[str, object]:
    arm, run = row.arm, row.run
    fields: dict[str, object] = {"scenario": row.cell.scenario, "arm": arm.name, "agent": arm.agent}
    fields |= {"credential": arm.credential, "plugin": arm.plugin, "mode": arm.mode, "role": row.role}
    fields |= {"repeat": row.slot and row.slot.ticket.slot + 1, "status": row.status, "reason": words.reason(row)}
    if run:
        spent = run.spending
        fields |= {"run_id": run.id, "started_at": iso(run.started)}
        fields |= {name: getattr(run.outcome, name, None) for name in _OUTCOME}
        fields |= {f"{bucket}_tokens": getattr(spent.tokens, bucket, None) for bucket in _BUCKETS}
        fields["lower_bound"] = bool(spent.uncounted or spent.qa_uncounted)
        if arm.mode == "live" and not spent.unpriced:
            fields |= {"agent_usd": spent.agent_usd, "qa_usd": spent.qa_usd}
    return fields


def _inert(value: object) -> object:
    return _FORMULA.sub(r"\1'", safe_line(value)) if isinstance(value, str) else value
