"""Two runs with their tool calls aligned, for `quorum trace align`."""

from dataclasses import dataclass
from pathlib import Path

from quorum_engine.analysis.align import Pair, align
from quorum_engine.campaign.history import batch_of_run, load_state
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.session import Call
from quorum_engine.operations.evidence import stored_trace
from quorum_engine.store.targets import find_target, is_batch


@dataclass(frozen=True)
class Alignment:
    runs: tuple[str, str]
    calls: tuple[list[Call], list[Call]]
    pairs: list[Pair]


def aligned(run: str, other: str | None, root: Path) -> Alignment:
    """With no `other`, it is a run of the same batch and scenario that passed. Raises ConfigError."""
    left = _run_folder(run, root)
    right = _run_folder(other, root) if other else _passing_peer(left)
    calls = _calls(left), _calls(right)
    return Alignment((left.name, right.name), calls, align(*calls))


def _run_folder(name: str, root: Path) -> Path:
    if is_batch(folder := find_target(name, root)):
        raise ConfigError(f"{name} is a batch; name one of its runs")
    return folder


def _passing_peer(run_dir: Path) -> Path:
    if batch_dir := batch_of_run(run_dir.parent, run_dir.name):
        state = load_state(batch_dir)
        if peer := state.passing_peer(state.runs[run_dir.name]):
            return run_dir.with_name(peer.id)
    raise ConfigError(f"{run_dir.name}: no pass of its scenario is known in its batch; name the run to put beside it")


def _calls(run_dir: Path) -> list[Call]:
    if (trace := stored_trace(run_dir)) is None:
        raise ConfigError(f"{run_dir}: this run has no readable trajectory")
    return trace.calls
