"""The QA model in the role of the user. It is called only when there is something to decide."""

from pydantic import BaseModel

from quorum_engine.contracts.errors import RunError
from quorum_engine.contracts.session import Call
from quorum_engine.drivers import user_tools as tools
from quorum_engine.drivers.chat import Chat
from quorum_engine.drivers.desk import Desk, HeadlessDesk, Refused
from quorum_engine.drivers.digest import STATES, digest
from quorum_engine.drivers.quoting import Fence

MAX_CALLS = 150
MAX_MISSTEPS = 4
"""Replies in a row that do nothing."""
MAX_PATIENCE_SECONDS = 900
"""The agent's work is lost if this model is given up on, so it is waited for as long as the agent has worked."""
FREE_POLLS = 4
"""Timed wake-ups in a row. Each further wait is twice as long, so that a model that polls cannot use up its calls."""


class User:
    def __init__(self, chat: Chat, desk: Desk) -> None:
        self._chat = chat
        self._desk = desk
        self._fence = Fence()
        self._told = 0
        """How many of the trace's events it has been told of."""
        self._polls = 0
        self._may_cut_short = False
        self._finished = False

    async def play(self, brief: str) -> None:
        self._chat.tell(f"{self._fence.announcement}\n\nYour brief:\n\n{brief}")
        missteps = 0
        for _ in range(MAX_CALLS):
            missteps = 0 if await self._take_step() else missteps + 1
            if self._finished:
                return
            if missteps == MAX_MISSTEPS:
                raise _failure(f"gave {MAX_MISSTEPS} replies in a row that did nothing")
        raise _failure(f"did not finish in {MAX_CALLS} steps")

    async def _take_step(self) -> bool:
        _, uses = await self._chat.reply(min(self._desk.sitting.clock.seconds, MAX_PATIENCE_SECONDS))
        if not uses:
            self._chat.tell("Nobody reads that. Call send to speak to the agent, or finish if your part is over.")
            return False
        try:
            self._chat.give(uses[0], await self._act(uses[0].request))
        except Refused as refusal:
            self._chat.give(uses[0], str(refusal), error=True)
            return False
        finally:
            for use in uses[1:]:
                self._chat.give(use, "Not done: make one tool call at a time.", error=True)
        return True

    async def _act(self, request: BaseModel | str) -> str:
        desk, mark = self._desk, len(self._desk.trace.events)
        match request:
            case tools.Send():
                confirmed = await desk.send(request.text)
                doubt = "" if confirmed else "\nYour message has not shown in the agent's log. Do not send it again."
                return await self._wait(request, mark, screen=not confirmed) + doubt
            case tools.Choose():
                await desk.answer(request.option, request.text)
                return await self._wait(request, mark)
            case tools.Press():
                await desk.press(request.keys)
                return await self._wait(request, mark, screen=True)
            case tools.Wait():
                return await self._wait(request, self._told)
            case tools.Interrupt():
                await desk.interrupt()
                return await self._report(screen=not isinstance(desk, HeadlessDesk))
            case tools.ReadScreen():
                return f"{STATES[desk.activity]}\n{self._fence(await desk.screen())}"
            case tools.Finish():
                return await self._finish(request)
        raise Refused(f"Not done: {request}")

    async def _wait(self, waking: tools.Waking, mark: int, *, screen: bool = False) -> str:
        desk, events = self._desk, self._desk.trace.events
        self._may_cut_short = False

        def is_time() -> bool:
            nonlocal mark
            fresh, mark = events[mark:], len(events)
            self._may_cut_short |= any(type(event) is Call and waking.wakes_on(event) for event in fresh)
            return self._may_cut_short or desk.activity != "working"

        seconds = waking.wake_after_seconds * 2 ** max(0, self._polls - FREE_POLLS)
        self._polls = 0 if await desk.until(is_time, seconds or None) else self._polls + 1
        await desk.catch_up()
        if desk.activity == "idle":
            desk.refuse_trouble()
        return await self._report(screen=screen)

    async def _report(self, *, screen: bool) -> str:
        desk = self._desk
        shown = await desk.screen() if screen or desk.activity == "asking" else None
        steps, self._told = digest(desk.trace.events[self._told :]), len(desk.trace.events)
        parts = [STATES[desk.activity], self._fence(steps) if steps else "It has said and done nothing new."]
        return "\n".join([*parts, "Its screen:", self._fence(shown)] if shown else parts)

    async def _finish(self, request: tools.Finish) -> str:
        if not self._desk.messages:
            raise _failure(f"finished without sending a message: {request.note[:300]}".removesuffix(": "))
        if request.outcome == "stuck":
            self._desk.refuse_trouble()
            raise _failure(f"could not work the UI: {request.note[:300]}".removesuffix(": "))
        if self._desk.activity == "working" and not self._may_cut_short:
            self._may_cut_short = True
            raise Refused("The agent is still at work. Wait, unless your brief ends here: then call finish again.")
        await self._desk.leave()
        self._finished = True
        return "The session is over."


def _failure(message: str) -> RunError:
    return RunError("gauntlet", "qa-failed", f"the QA agent {message}")
