"""Sends the turns of task.md to the headless CLI, and leaves the grading to the checks."""

import time

from quorum_engine.contracts.errors import RunError
from quorum_engine.contracts.session import MAIN, Prompt, Said
from quorum_engine.contracts.verdict import Judgement, Limit
from quorum_engine.drivers.driver import Sitting


class ScriptDriver:
    version: str | None = None
    judges_afterwards = False

    async def drive(self, sitting: Sitting) -> None:
        scenario = sitting.spec.scenario
        for turn, prompt in enumerate(scenario.turns or (scenario.brief,)):
            await headless_turn(sitting, prompt, turn)

    async def judge(self, sitting: Sitting, trace_gap: str | None, limit: Limit | None) -> Judgement | None:
        return None


async def headless_turn(sitting: Sitting, prompt: str, turn: int) -> None:
    capture = sitting.capture
    if not sitting.logged:
        capture.add([Prompt(MAIN, time.time(), prompt)])
    sitting.clock.start()
    result = await sitting.adapter.take_turn(prompt, turn, sitting.on_output)
    sitting.clock.stop()
    await capture.poll()
    if not sitting.logged and result.text:
        capture.add([Said(MAIN, time.time(), result.text)])
    if error := sitting.provider.trouble(sitting.adapter.diagnose(result, capture.trace)):
        raise error
    if not result.ok:
        said = (result.stderr or result.stdout).decode(errors="replace").strip()[-600:]
        message = f"{sitting.spec.arm.agent.name} exited with status {result.status}"
        raise RunError("gauntlet", "agent-crashed", f"{message}: {said}" if said else message)
