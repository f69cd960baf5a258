"""What a batch's gates and stopping rule say when a foreground command ends."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rich.console import Console

from quorum_engine.analysis.comparison import Comparison
from quorum_engine.analysis.gates import Ruling, rule
from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.gates import Gates
from quorum_engine.operations.compare import against_baseline
from quorum_engine.operations.gate import own_ruling
from quorum_engine.operations.operate import exit_status
from quorum_engine.operations.sources import source_of
from quorum_tui.cli import compare_view, gate_view, output


@dataclass
class Decided:
    status: int
    ruling: Ruling | None = None
    comparisons: list[Comparison] = field(default_factory=list)

    def document(self) -> dict[str, Any]:
        return {key: value for key, value in (("gate", self.ruling), ("comparisons", self.comparisons)) if value}

    def show(self, console: Console) -> None:
        for found in self.comparisons:
            console.print()
            compare_view.conclude(console, found)
        if self.ruling:
            gate_view.show(console, self.ruling)


def decide(batch_dir: Path, state: BatchState, evidence_dir: Path | None) -> Decided:
    """Money has been spent by now, so a gate or evidence that cannot be had blocks; it is no usage error."""
    source, decided = source_of(state, batch_dir), Decided(exit_status(state))
    try:
        if ruling := own_ruling(source):
            decided = Decided(ruling.exit_code, ruling)
        if state.opened.stop_rule == "race":
            decided.comparisons = against_baseline([one for one in source.groups if one.samples], source.baseline)
        if evidence_dir:
            gate_view.keep_evidence(evidence_dir, source, ruling or rule(source.groups, Gates()))
    except ConfigError as error:
        output.complain(str(error))
        decided.status = decided.status or 2
    return decided
