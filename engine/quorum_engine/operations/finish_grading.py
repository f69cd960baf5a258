"""Before a resume: grades the runs that were stopped after their agent had finished, so that none is paid for twice."""

from contextlib import suppress
from pathlib import Path

from quorum_engine.campaign.actions import is_cut_short
from quorum_engine.campaign.history import load_state
from quorum_engine.campaign.plan_file import read_plan
from quorum_engine.contracts.control import Adjust
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.operations.operate import carry_out
from quorum_engine.store.runs import read_verdict
from quorum_engine.store.targets import runs_root


async def finish_grading(batch_dir: Path, adjust: Adjust) -> int:
    """How many it graded. One that cannot be graded from what is stored is left to be run again."""
    slots = [slot for slot in load_state(batch_dir).slots() if slot.status == "indeterminate" and is_cut_short(slot)]
    folders = [runs_root(batch_dir) / slot.runs[-1].id for slot in slots]
    if not (ready := list(filter(_is_gradable, folders))):
        return 0
    from quorum_engine.operations.regrade import Options, regrade_run

    await carry_out(batch_dir, [adjust])  # the judge may need the raised budget
    options, graded = Options(snapshot=True, sandbox=read_plan(batch_dir).conditions.sandbox), 0
    for folder in ready:
        with suppress(ConfigError):
            graded += (await regrade_run(folder, options)).after is not None
    return graded


def _is_gradable(run_dir: Path) -> bool:
    with suppress(ConfigError):
        return bool((verdict := read_verdict(run_dir)) and verdict.gradable)
    return False
