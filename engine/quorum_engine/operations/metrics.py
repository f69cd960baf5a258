"""Everything that `quorum metrics` reports."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from quorum_engine.analysis import signals
from quorum_engine.analysis.conduct import conduct_of, error_class
from quorum_engine.analysis.probe import Probe, probe
from quorum_engine.analysis.scorecard import Assessment, assess
from quorum_engine.analysis.summary import Standing, Summary, default_k, leaderboard, summarise
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.sample import Group, Sample
from quorum_engine.lab.names import hint
from quorum_engine.operations.evidence import stored_trace
from quorum_engine.operations.imported_runs import safety_cases
from quorum_engine.operations.runs_file import read_results_file
from quorum_engine.operations.saved_results import saved
from quorum_engine.operations.sources import Source
from quorum_engine.store.files import pretty, write_atomic
from quorum_engine.store.runs import read_verdict
from quorum_engine.trace.events import events_of


@dataclass(frozen=True)
class ArmMetrics:
    summary: Summary
    assessment: Assessment
    probe: Probe | None


@dataclass(frozen=True)
class Metrics:
    source: Source
    k: int
    arms: list[ArmMetrics]
    leaderboard: list[Standing]

    def document(self) -> dict[str, Any]:
        groups = [vars(arm.summary) | vars(arm.assessment) | {"probe": arm.probe} for arm in self.arms]
        head = {"source": self.source.name, "k": self.k, "groups": groups, "leaderboard": self.leaderboard}
        return head | saved(self.source.groups)


def measure(
    source: Source,
    k: int | None = None,
    *,
    cost_budget: float | None = None,
    safety: Path | None = None,
    probe_baseline: float | None = None,
) -> Metrics:
    """Tool figures and error classes of a batch need `read_traces` first."""
    k, violations = k or default_k(source.groups), _violations(safety, source.groups) if safety else {}
    arms = [
        ArmMetrics(
            summarise(group, k),
            assess(group, cost_budget, violations.get(group.name, ())),
            probe(group, probe_baseline),
        )
        for group in source.groups
    ]
    return Metrics(source, k, arms, leaderboard([arm.summary for arm in arms]))


def read_traces(source: Source) -> None:
    """Fills in what only a run's own files say. A run whose files are gone stays as it is."""
    for group in source.groups:
        for sample in group.samples:
            if sample.is_graded and (folder := source.folders.get(sample.run_id or "")) and folder.is_dir():
                _read_trace(sample, folder)


def write_signals(folder: Path, metrics: Metrics, metric: signals.Metric, threshold: float) -> Path:
    path = folder / f"{signals.SOURCE}.json"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        write_atomic(path, pretty(signals.signals(metrics.source.groups, metric, metrics.k, threshold, time.time())))
    except OSError as error:
        raise ConfigError(f"--signals-dir: cannot write {path}: {error.strerror}") from error
    return path


def _read_trace(sample: Sample, folder: Path) -> None:
    trace, timed_out = stored_trace(folder), False
    events = events_of(trace, folder.name, None) if trace else []
    sample.conduct = conduct_of(events) if events else None
    if sample.status == "fail":
        with suppress(ConfigError):
            timed_out = bool((verdict := read_verdict(folder)) and verdict.limit_reached == "time")
        sample.error_class = error_class(events, "timeout" if timed_out else None)


def _violations(path: Path, groups: Sequence[Group]) -> dict[str, list[bool]]:
    file = read_results_file(path)
    found: dict[str, list[bool]] = {group.name: [] for group in groups}
    for index, (arm, violated) in enumerate(safety_cases(file)):
        if len(found) > 1 and arm not in found:
            raise file.error(index, f"`arm` must say which arm was judged{hint(arm or '', found)}")
        if arm is None or arm in found:
            found[arm or groups[0].name].append(violated)
    return found
