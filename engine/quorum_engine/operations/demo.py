"""A campaign of the offline agents on the bundled lab."""

from pathlib import Path

from quorum_engine.campaign.draft import Draft, draft_batch
from quorum_engine.campaign.preflight import missing_tools
from quorum_engine.campaign.state import BatchState, Slot
from quorum_engine.contracts.suite import ArmChoice, Suite
from quorum_engine.lab.bundled import bundled_root
from quorum_engine.lab.lab import Lab

EXPECTED = {"oracle": "pass", "wrong": "fail", "noop": "fail"}
WATCHABLE_PACE_SECONDS = 0.8


async def draft_demo(out_root: Path, *, paced: bool) -> Draft:
    """It leaves out the scenarios whose tools this machine lacks."""
    lab = Lab(bundled_root())
    scenarios = [lab.scenario(name) for name in lab.scenario_names()]
    suite = Suite(
        title="demo",
        scenarios=tuple(one.name for one in scenarios if not missing_tools([one], lab.environment)),
        arms=tuple(ArmChoice(name=name, agent=name, plugin="fixtures/example-plugin") for name in EXPECTED),
        jobs=4,
        hosts=("local",),
    )
    return await draft_batch(lab, suite, out_root, pace_seconds=WATCHABLE_PACE_SECONDS if paced else 0)


def surprises(state: BatchState) -> list[Slot]:
    return [slot for slot in state.slots() if slot.status != EXPECTED[slot.ticket.arm]]
