"""Closes a run whose engine died: its processes, its logins, and a verdict that holds what it spent."""

import asyncio
from contextlib import suppress

from quorum_engine.contracts.economics import Approximation, Economics, TokenUsage
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import Spending
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.tokens import Charge, Tokens
from quorum_engine.contracts.verdict import Problem, Verdict
from quorum_engine.runner.compose import Facts, compose
from quorum_engine.runner.keys import NotSignedIn, find_keys
from quorum_engine.runner.logins import reclaim
from quorum_engine.runner.record import verdict_of, write_verdict
from quorum_engine.runner.workshop import Workshop
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.enclosure import clean_up
from quorum_engine.store.runs import read_verdict
from quorum_engine.trace.economics import economics, token_usage

_INTERRUPTED = Problem(stage="stopped", cause="interrupted", message="the engine ended while this run was in flight")
_FLOOR = Approximation(
    kind="interrupted", detail="what the journal held when the engine ended; more may have been spent"
)


async def salvage(spec: RunSpec, workshop: Workshop, started: float, spending: Spending) -> Verdict:
    spec.run_dir.mkdir(mode=0o700, exist_ok=True)
    await clean_up(spec.run_dir)
    with suppress(ConfigError):
        if finished := read_verdict(spec.run_dir):
            return finished
    with suppress(NotSignedIn):
        keys = find_keys(spec.arm, workshop.operator)
        workshop.scrubber.add([keys.key] if keys.key else [])
        reclaim(keys.logins, spec.run_dir / layout.HOME, workshop.scrubber)
    await asyncio.to_thread(workshop.scrubber.tree, spec.run_dir)
    verdict = verdict_of(spec, compose(Facts(problem=_INTERRUPTED)), started, None, economics=_spent(spec, spending))
    return await write_verdict(spec, verdict, workshop.scrubber)


def _spent(spec: RunSpec, spending: Spending) -> Economics | None:
    def side(model: str, tokens: Tokens | None, usd: float | None) -> TokenUsage | None:
        charges = [Charge(model, tokens or Tokens(), usd)] if tokens or usd else []
        return token_usage(charges, duration_ms=None, metered_by="log", approximations=(_FLOOR,))

    credential, grader = spec.arm.credential, spec.conditions.grader
    agent = side(credential.model if credential else "unknown", spending.tokens, spending.agent_usd)
    qa = side(grader.credential.model if grader else "unknown", spending.qa_tokens, spending.qa_usd)
    return economics(agent, qa, qa_expected=spec.driver != "script")
