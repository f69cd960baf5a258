"""A model plays the user from the story's brief, and another conversation judges the criteria."""

import asyncio
from contextlib import aclosing
from importlib import metadata

from quorum_engine.contracts.errors import RunError
from quorum_engine.contracts.verdict import Judgement, Limit
from quorum_engine.drivers import rehearsal, user_tools
from quorum_engine.drivers.chat import ModelTrouble, chat
from quorum_engine.drivers.desk import Desk, HeadlessDesk
from quorum_engine.drivers.driver import Sitting
from quorum_engine.drivers.judge import judge
from quorum_engine.drivers.minutes import Minutes
from quorum_engine.drivers.quoting import lab_instructions
from quorum_engine.drivers.terminal_desk import TerminalDesk
from quorum_engine.drivers.user import User

OWN_SECONDS = 3600
"""What a drive may take beyond the agent's limit, for the QA model and the UI."""


class QaDriver:
    version: str | None = f"quorum {metadata.version('quorum')}"
    judges_afterwards = True
    _minutes: Minutes

    async def drive(self, sitting: Sitting) -> None:
        sitting.clock.stop()
        self._minutes = Minutes(sitting.spec, sitting.spec.run_dir, sitting.scrubber)
        try:
            await self._converse(sitting)
        except BaseException as error:
            self._minutes.conclude(Judgement(status="errored", summary=str(error) or "the session was cut short"))
            raise

    async def judge(self, sitting: Sitting, trace_gap: str | None, limit: Limit | None) -> Judgement | None:
        return await judge(sitting.spec, sitting.capture.trace, trace_gap, limit, sitting.qa, self._minutes)

    async def _converse(self, sitting: Sitting) -> None:
        scenario, instructions = sitting.spec.scenario, user_tools.INSTRUCTIONS + lab_instructions(sitting.spec)
        script = rehearsal.scripted_user(scenario.turns)
        try:
            async with (
                asyncio.timeout(sitting.limit_seconds + OWN_SECONDS),
                aclosing(_desk(sitting)) as desk,
                chat(sitting.qa, self._minutes, instructions, user_tools.TOOLS, script) as model,
            ):
                await User(model, desk).play(scenario.brief)
        except ModelTrouble as trouble:
            raise RunError("gauntlet", "qa-failed", f"the QA agent's model failed: {trouble}") from trouble
        except TimeoutError:
            raise RunError("gauntlet", "qa-failed", f"the QA agent took over {OWN_SECONDS} s of its own") from None


def _desk(sitting: Sitting) -> Desk:
    """Without a log there is no telling when a turn at the UI has ended."""
    console = sitting.adapter.console() if sitting.logged else None
    return TerminalDesk(sitting, console) if console else HeadlessDesk(sitting)
