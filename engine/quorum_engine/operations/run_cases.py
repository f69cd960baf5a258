"""quorum's own runs as cases to diagnose, with what their verdicts and stories add."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from quorum_engine.analysis.conduct import error_class
from quorum_engine.analysis.diagnosis import Case
from quorum_engine.analysis.outcome import triage
from quorum_engine.campaign.history import load_state
from quorum_engine.campaign.plan_file import read_plan
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.operations.evidence import stored_trace
from quorum_engine.operations.traces import open_log
from quorum_engine.store.runs import read_verdict
from quorum_engine.store.targets import BATCHES, runs_root
from quorum_engine.trace.events import events_of
from quorum_engine.trace.trace import Trace

_Allowed = dict[str | None, tuple[str, ...] | None]


def run_case(run_dir: Path, format: str | None) -> Case:
    if (verdict := read_verdict(run_dir)) is None:
        raise ConfigError(f"{run_dir}: this run has no verdict yet")
    allowed = _allowed_paths(run_dir.parent / BATCHES / Path(verdict.batch or "").name)
    if format is None:
        return _case(run_dir, verdict, stored_trace(run_dir), allowed)
    with open_log(run_dir, format) as log:
        return _case(run_dir, verdict, Trace(log.events), allowed)


def batch_cases(batch_dir: Path) -> Iterator[Case]:
    """Every attempt that has a verdict."""
    allowed, root = _allowed_paths(batch_dir), runs_root(batch_dir)
    for id in load_state(batch_dir).runs:
        try:
            if verdict := read_verdict(root / id):
                yield _case(root / id, verdict, stored_trace(root / id), allowed)
        except ConfigError as error:
            yield Case(id, gaps=[str(error)])


def _allowed_paths(batch_dir: Path) -> _Allowed:
    """By scenario, as they were when the batch began."""
    with suppress(ConfigError):
        return {name: scenario.scope.allowed_paths for name, scenario in read_plan(batch_dir).scenarios.items()}
    return {}


def _case(run_dir: Path, verdict: Verdict, trace: Trace | None, allowed: _Allowed) -> Case:
    status = "timeout" if verdict.limit_reached == "time" and verdict.final == "fail" else verdict.final
    events = events_of(trace or Trace(), run_dir.name, status)
    return Case(
        run_dir.name,
        events,
        failed=None if verdict.final == "indeterminate" else verdict.final == "fail",
        error_class=error_class(events) if verdict.final == "fail" else None,
        triage=triage(verdict),
        changed=[file.path for file in verdict.changes.files] if verdict.changes else None,
        allowed_paths=allowed.get(verdict.scenario),
        gaps=[verdict.trace_gap] if verdict.trace_gap else [] if trace else ["the run has no trajectory"],
    )
