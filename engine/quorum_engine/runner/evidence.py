"""Writes what an agent's work left behind into the run's folder."""

import asyncio
from dataclasses import dataclass

from quorum_engine.contracts.economics import OpenRouterCharge, TokenUsage
from quorum_engine.contracts.errors import RunError
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.verdict import Changes
from quorum_engine.runner.changes import Baseline
from quorum_engine.runner.line import Line
from quorum_engine.runner.meter import Meter
from quorum_engine.sandbox import layout
from quorum_engine.store.files import pretty, pretty_shape, private, write_atomic
from quorum_engine.store.scrub import ScrubbedStream, Scrubber
from quorum_engine.trace.atif import to_atif
from quorum_engine.trace.capture import Capture
from quorum_engine.trace.economics import token_usage
from quorum_engine.trace.trace import Trace

MAX_OUTPUT_BYTES = 64 << 20


class OutputLog:
    """The agent's standard output and error, scrubbed, as they come."""

    def __init__(self, spec: RunSpec, scrubber: Scrubber) -> None:
        self._path = spec.run_dir / layout.OUTPUT
        self._stream = ScrubbedStream(scrubber)
        self._room = MAX_OUTPUT_BYTES

    def __call__(self, data: bytes) -> None:
        if self._room > 0:
            self._append(self._stream.feed(data))

    def close(self) -> None:
        self._append(self._stream.finish() if self._room > 0 else b"\n[the rest was not kept]\n")

    def _append(self, data: bytes) -> None:
        self._room -= len(data)
        try:
            if data:
                with open(self._path, "ab", opener=private) as file:
                    file.write(data)
        except OSError:  # it is only for display, and the verdict's own write reports a full disk
            self._room = 0


@dataclass
class Evidence:
    usage: TokenUsage | None = None
    openrouter: OpenRouterCharge | None = None
    changes: Changes | None = None
    trace_gap: str | None = None


def usage_of(trace: Trace, line: Line, meter: Meter) -> TokenUsage | None:
    return token_usage(
        meter.agent_charges,
        duration_ms=trace.duration_ms,
        metered_by="gateway" if meter.by_gateway else "log",
        approximations=(*(line.tap.approximations if line.tap else ()), *meter.cross_check()),
    )


def trace_gap(capture: Capture, logged: bool, calls_seen: int) -> str | None:
    trace = capture.trace
    if not logged:
        return "this agent's file names no normalizer, so its log is not read"
    if not capture.log_found:
        return "the agent left no session log"
    if unreadable := trace.unreadable:
        return f"part of the session log is unreadable ({unreadable[0].text[:200]})"
    if not trace.is_evidence:
        return "the session log holds no reply and no tool call"
    if calls_seen and not trace.calls:
        return f"the gateway saw {calls_seen} tool calls, and the session log holds none"
    return None


async def write_evidence(
    spec: RunSpec, evidence: Evidence, trace: Trace, meter: Meter, baseline: Baseline, scrubber: Scrubber
) -> None:
    arm, charges = spec.arm, meter.logged_charges

    def write() -> None:
        if evidence.usage:
            write_atomic(spec.run_dir / layout.USAGE, pretty_shape(evidence.usage))
        if atif := to_atif(trace, agent=arm.agent.name, version=arm.cli_version, model=arm.model, charges=charges):
            write_atomic(spec.run_dir / layout.TRAJECTORY, scrubber.clean(pretty(atif)))
        evidence.changes, patch = baseline.compare()
        if patch:
            write_atomic(spec.run_dir / layout.DIFF, scrubber.clean(patch))

    await asyncio.to_thread(write)


async def attest(spec: RunSpec, evidence: Evidence, line: Line, meter: Meter) -> None:
    """Has OpenRouter confirm the model and the charge of a labelled campaign's run."""
    credential = spec.arm.credential
    if not (credential and credential.labels and line.keys.key and credential.model.startswith("openrouter/@preset/")):
        return
    from quorum_engine.gateway import openrouter

    ids = [charge.response_id for charge in meter.agent_charges if charge.response_id]
    estimate = evidence.usage.est_cost_usd if evidence.usage else None
    document, evidence.openrouter = await openrouter.attest(credential, line.keys.key, ids, estimate)
    write_atomic(spec.run_dir / layout.GENERATIONS, pretty(document))
    if evidence.openrouter.charged_cost_usd is None:
        raise RunError("capture", "provider-error", "OpenRouter did not say what it charged for this run")
