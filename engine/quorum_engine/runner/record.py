"""phase.json and verdict.json."""

import asyncio
import os
import sys
import time
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import orjson

from quorum_engine.contracts.clock import iso
from quorum_engine.contracts.journal import Phase
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.verdict import Problem, Provenance, Verdict
from quorum_engine.runner.compose import Ruling
from quorum_engine.sandbox import layout
from quorum_engine.store.files import pretty_shape, private, write_atomic
from quorum_engine.store.scrub import Scrubber

INTERRUPTED = Problem(stage="stopped", cause="interrupted", message="the engine ended while this run was in flight")
_MODE_NOTES = {
    "offline": "offline: a solution file played the agent, and no model was called",
    "rehearsed": "rehearsed: the real CLI ran against the scripted model, so no money was spent",
}


def write_phase(spec: RunSpec, phase: Phase) -> None:
    identity = {
        "scenario": spec.scenario.name,
        "agent": spec.arm.agent.name,
        "credential": spec.arm.credential_name or "none",
        "os": "linux",
    }
    known = "checks" if phase == "judge" else phase  # the file's readers know three phases
    line = {"phase": known, "updated_at": iso(time.time()), "pid": os.getpid(), "identity": identity}
    write_atomic(spec.run_dir / layout.PHASE, orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))


def verdict_of(
    spec: RunSpec,
    ruling: Ruling,
    started: float,
    sandbox: str | None,
    answered_by: Sequence[str] = (),
    driver_version: str | None = None,
    **found: Any,
) -> Verdict:
    """`found` holds the Verdict fields that the run got far enough to know."""
    arm, plugin = spec.arm, spec.arm.plugin
    notes = (
        _MODE_NOTES.get(arm.mode),
        "the criteria were not judged" if spec.driver == "script" and spec.scenario.criteria else None,
        "the criteria were not really judged: a script stood in for the judge"
        if spec.driver != "script" and arm.mode == "rehearsed"
        else None,
        "the agent ran with no sandbox" if sandbox == "none" else None,
    )
    return Verdict(
        final=ruling.final,
        final_reason=ruling.reason,
        error=ruling.error,
        score=ruling.score,
        scenario=spec.scenario.name,
        coding_agent=arm.agent.name,
        started_at=iso(started),
        finished_at=iso(time.time()),
        credential=arm.credential_name or "none",
        os="linux",
        labels=arm.credential.labels if arm.credential else None,
        batch=spec.batch_id,
        arm=arm.name,
        plugin=plugin.label if plugin else None,
        mode=arm.mode,
        driver=spec.driver,
        notes=tuple(filter(None, notes)),
        provenance=Provenance(
            superpowers_rev=plugin.revision if plugin else None,
            superpowers_dirty=plugin.dirty if plugin else None,
            harness_rev=spec.conditions.lab.revision,
            agent_cli_version=arm.cli_version,
            gauntlet_version=driver_version,
            host_platform=sys.platform,
            quorum_version=_quorum_version(),
            scenario_digest=spec.scenario_digest,
            sandbox=sandbox,
            host=os.uname().nodename,
            run_dir=str(spec.run_dir),
            answered_by=tuple(answered_by),
        ),
        **found,
    )


def write_ungraded(spec: RunSpec, verdict: Verdict, scrubber: Scrubber) -> None:
    """The verdict that the run is to have if its engine dies now, as a line: the last whole one stands."""
    with open(spec.run_dir / layout.UNGRADED, "ab", opener=private) as file:
        file.write(scrubber.clean(verdict.model_dump_json().encode()) + b"\n")


async def write_verdict(spec: RunSpec, verdict: Verdict, scrubber: Scrubber) -> Verdict:
    """Returns the verdict as stored, which is without secrets."""
    text = pretty_shape(verdict)
    clean, path = scrubber.clean(text), spec.run_dir / layout.VERDICT
    if spec.arm.is_paid:
        await asyncio.to_thread(write_atomic, path, clean, durable=True)
    else:
        write_atomic(path, clean)
    (spec.run_dir / layout.UNGRADED).unlink(missing_ok=True)
    return verdict if clean == text else Verdict.model_validate_json(clean)


@cache
def _quorum_version() -> str:
    return version("quorum")
