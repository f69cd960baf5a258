"""Runs that were cut short after their agent had finished: whether what is stored is enough to grade them."""

import asyncio
import os
from contextlib import suppress

from quorum_engine.checks.script import runs_commands
from quorum_engine.contracts.errors import CUT_SHORT_CAUSES, ConfigError
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.drivers.choose import driver_for
from quorum_engine.runner.regrade import Regrade
from quorum_engine.runner.soundness import obstacle, unrepeatable
from quorum_engine.store.flush import flush_tree
from quorum_engine.store.runs import read_verdict


def is_ungraded(verdict: Verdict) -> bool:
    return verdict.gradable and verdict.error is not None and verdict.error.cause in CUT_SHORT_CAUSES


def what_is_left(spec: RunSpec, verdict: Verdict) -> Regrade:
    checked = verdict.checked and verdict.provenance.scenario_digest == spec.scenario_digest
    judge = driver_for(spec).judges_afterwards and not (checked and verdict.gauntlet)
    return Regrade(spec, verdict, checks=not checked, judge=judge)


def can_finish(spec: RunSpec, *, here: bool) -> Regrade | None:
    """`here` says that this machine would grade it. A regrade that the batch has not heard of leaves nothing to do."""
    with suppress(ConfigError, OSError):
        if (verdict := read_verdict(spec.run_dir)) and verdict.gradable:
            if not is_ungraded(verdict):
                return Regrade(spec, verdict, checks=False, judge=False)
            order = what_is_left(spec, verdict)
            has_moved = here and verdict.provenance.host != os.uname().nodename
            needs_its_tools = order.checks and runs_commands(spec.scenario.checks)
            return None if (has_moved and needs_its_tools) or _doubt(order) else order
    return None


async def put_by(spec: RunSpec, verdict: Verdict) -> Verdict:
    """Gets an ungraded run safely to the disk, and has its reason say what a resume will do."""
    if not (verdict.error and is_ungraded(verdict)):
        return verdict
    if doubt := _doubt(what_is_left(spec, verdict)):
        remedy = f"but {doubt}, so `quorum resume` runs it again"
    else:
        remedy = "so `quorum resume` only grades its work"
        await asyncio.to_thread(flush_tree, spec.run_dir)
    return verdict.model_copy(update={"final_reason": f"{verdict.error.message}; the agent had finished, {remedy}"})


def _doubt(order: Regrade) -> str | None:
    spec, verdict = order.spec, order.previous
    why = obstacle(spec.run_dir, verdict, checks=order.checks)
    return why or (unrepeatable(spec.run_dir, verdict, spec.scenario) if order.checks else None)
