"""A CLI can die of the gateway's refusal before the supervisor has looked at the limit."""

import asyncio
from types import SimpleNamespace

import pytest

from quorum_engine.contracts.errors import RunError
from quorum_engine.drivers.driver import AgentClock
from quorum_engine.runner.supervise import supervise


async def crashes(sitting):
    raise RunError("gauntlet", "agent-crashed", "exit 1")


def supervised(limit_reached, fatal=None):
    sitting = SimpleNamespace(clock=AgentClock(), capture=SimpleNamespace(follow=asyncio.Event().wait, nudge=int))
    line = SimpleNamespace(changed=asyncio.Event(), limit_reached=limit_reached, fatal=fatal)
    return supervise(SimpleNamespace(drive=crashes), sitting, line, None, 60)


async def test_a_crash_is_put_down_to_a_limit_only_if_one_was_reached():
    assert await supervised("turns") == "turns"
    with pytest.raises(RunError, match="exit 1"):
        await supervised(None)
