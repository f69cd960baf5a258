"""The steps from a suite to a batch that is ready to start, whichever face asks for one."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from quorum_engine.campaign.create import create_batch
from quorum_engine.campaign.draft import Draft, draft_batch
from quorum_engine.contracts.control import Start
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.sample import Group
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.settings import SandboxChoice
from quorum_engine.contracts.suite import Suite
from quorum_engine.hosts.tether import OnChange
from quorum_engine.lab.lab import Lab
from quorum_engine.operations.estimate import estimate
from quorum_engine.operations.gate_preflight import check_gates, keep_baseline
from quorum_engine.operations.grid_manifest import GRID_MANIFEST, write_grid_manifest
from quorum_engine.operations.operate import hand_over

EVERYTHING = (Start(everything=True),)


@dataclass(frozen=True)
class Launch:
    draft: Draft
    baselines: Sequence[Group] = ()
    with_manifest: bool = False

    async def create(self) -> Path:
        """The new batch's folder. No run is queued yet."""
        batch_dir = await create_batch(self.draft, await asyncio.to_thread(self._earlier_usd))
        keep_baseline(batch_dir, self.baselines)
        if self.with_manifest:
            with suppress(ConfigError):  # a broken scenario that is not selected must not stop the batch
                write_grid_manifest(self.draft.lab, self.draft.out_root / GRID_MANIFEST)
        return batch_dir

    async def start_detached(self) -> Path:
        batch_dir = await self.create()
        await hand_over(batch_dir, EVERYTHING)
        return batch_dir

    def _earlier_usd(self) -> dict[str, dict[str, float]]:
        costs: dict[str, dict[str, float]] = {}
        for cell in estimate(self.draft).cells if self.draft.suite.budget_usd else ():
            if cell.usd:
                costs.setdefault(cell.arm, {})[cell.scenario] = cell.usd
        return costs


async def prepare_launch(
    lab: Lab,
    suite: Suite,
    out_root: Path,
    *,
    sandbox: SandboxChoice = "auto",
    only: Scenario | None = None,
    on_host: OnChange | None = None,
) -> Launch:
    """Checks the matrix and the gates. Nothing is written and nothing is spent. Raises ConfigError."""
    draft = await draft_batch(lab, suite, out_root, sandbox=sandbox, only=only, on_host=on_host)
    return Launch(draft, check_gates(draft), with_manifest=only is None)
