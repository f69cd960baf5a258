"""Executes `solutions/<agent name>.yaml` step by step, and logs it as a CLI would."""

import asyncio
import itertools
import time
from collections.abc import Mapping, Sequence
from typing import Any

from quorum_engine.agents.adapter import Adapter, Launch, Seat
from quorum_engine.agents.offline import files
from quorum_engine.agents.offline.dialect import OfflineDialect
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.errors import RunError
from quorum_engine.contracts.session import MAIN, Call, Prompt, Result, Said, SessionEvent, Spawned
from quorum_engine.contracts.solution import Step
from quorum_engine.sandbox.spawn import Completed, Sink
from quorum_engine.store.files import private
from quorum_engine.trace.session_file import encode

IDLE_AGENT = "noop"
LOG = ".offline/session.jsonl"
_FILE_TOOLS = {"Read": files.read, "Write": files.write, "Edit": files.edit}


class OfflineAdapter(Adapter):
    dialect = OfflineDialect
    offline = True
    needs_credential = False

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._numbers = itertools.count(1)
        self._file = f"solutions/{seat.config.name}.yaml"

    @classmethod
    def program(cls, config: AgentConfig, operator: Mapping[str, str]) -> str | None:
        return None

    @classmethod
    def solution(cls, config: AgentConfig) -> str | None:
        return None if config.name == IDLE_AGENT else config.name

    async def take_turn(self, prompt: str, turn: int, on_output: Sink) -> Completed:
        (self.seat.home / LOG).parent.mkdir(exist_ok=True)
        steps, before = self._turn(turn)
        reply = f"{await self._converse(MAIN, prompt, steps, f'{self._file}: step ', before)}\n".encode()
        on_output(reply)
        return Completed(0, reply)

    def _turn(self, turn: int) -> tuple[Sequence[Step], int]:
        """The steps of a turn, and how many come before them."""
        if self.seat.config.name == IDLE_AGENT:
            return [Step(reply="I have changed nothing.")], 0
        solution = self.seat.spec.scenario.solutions.get(self.seat.config.name)
        if solution is None:
            raise RunError("setup", "setup-failed", f"the scenario has no {self._file}")
        if turn >= len(solution.turns):
            raise RunError("gauntlet", "agent-crashed", f"{self._file}: there is no reply for turn {turn + 1}")
        return solution.turns[turn], sum(map(len, solution.turns[:turn]))

    async def _converse(self, thread: str, prompt: str, steps: Sequence[Step], where: str, before: int = 0) -> str:
        self._log(Prompt(thread, time.time(), prompt))
        for position, step in enumerate(steps, before + 1):
            if pace := self.seat.spec.conditions.pace_seconds:
                await asyncio.sleep(pace)
            number = next(self._numbers)
            if text := step.reply or step.say:
                self._log(Said(thread, time.time(), text, f"response-{number}"))
            if step.tool:
                call = Call(
                    thread, time.time(), f"call-{number}", step.tool, self._arguments(step), f"response-{number}"
                )
                self._log(call)
                text, status = await self._use(call, step, f"{where}{position}")
                self._log(Result(thread, time.time(), call.id, text, bool(status), status))
        return steps[-1].reply or ""

    def _arguments(self, step: Step) -> dict[str, Any]:
        if step.tool in _FILE_TOOLS:
            return {**step.args, "file_path": str(self.seat.cwd / step.args["file_path"])}
        return step.args

    async def _use(self, call: Call, step: Step, where: str) -> tuple[str, int | None]:
        """What the tool answers, and a command's exit status."""
        if call.name == "Bash":
            return await self._shell(call.arguments["command"])
        if call.name == "Agent":
            child = f"agent-of-{call.id}"
            self._log(Spawned(child, time.time(), call.id))
            return await self._converse(child, call.arguments["prompt"], step.steps, f"{where}."), None
        if call.name not in _FILE_TOOLS:
            return "Noted.", None
        try:
            return _FILE_TOOLS[call.name](self.seat.enclosure, call.arguments), None
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            message = f"{where}: cannot {call.name} {step.args['file_path']}: {cause}"
            raise RunError("gauntlet", "agent-crashed", message) from error

    async def _shell(self, command: str) -> tuple[str, int]:
        done = await self.run_to_end(Launch(("bash", "-c", command)), lambda _: None)
        return (done.stdout + done.stderr).decode(errors="replace"), done.status

    def _log(self, event: SessionEvent) -> None:
        with open(self.seat.home / LOG, "ab", opener=private) as file:
            file.write(encode(event, longest=None))
