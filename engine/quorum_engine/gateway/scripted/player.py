"""Answers a CLI's requests from a solution."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from quorum_engine.contracts.session import MAIN
from quorum_engine.contracts.solution import Solution
from quorum_engine.gateway.scripted.neutral import Answer, Request
from quorum_engine.gateway.scripted.plot import TOP, Place, Plot
from quorum_engine.gateway.scripted.side import default_reply
from quorum_engine.gateway.toolbox import Offer, Toolbox

CLOSING = "There is nothing more to do."


class Player:
    def __init__(self, solution: Solution, toolbox: Toolbox, cwd: Callable[[], Path], prompts: Sequence[str]) -> None:
        self._plot = Plot(solution, prompts)
        self._toolbox = toolbox
        self._cwd = cwd

    def __call__(self, request: Request) -> Answer:
        aside = self._toolbox.side_reply(request.body)
        if aside is not None or not request.tools:
            return Answer(default_reply(request.schema) if aside is None else aside, side=True)
        place = self._plot.place(request.items)
        offer = Offer(request.model, request.tools, self._cwd(), request.last_result)
        answer = Answer(CLOSING) if place.resting else self._play(place, offer)
        return replace(answer, thread=MAIN if place.thread == TOP else f"agent-{place.thread}")

    def _play(self, place: Place, offer: Offer) -> Answer:
        """Moves on past steps that need no more calls. Every thread ends with a reply, so this ends too."""
        while True:
            beat = self._plot.beats[place.index]
            step = beat.step
            if step.reply is not None and beat.thread == place.thread:
                call = None if place.thread == TOP else self._toolbox.subagent_reply(step.reply, offer)
                return Answer(calls=(call,), step=step, mark=place.mark) if call else Answer(step.reply, step=step)
            calls = self._toolbox.calls(step, offer) if step.tool else ()
            if place.part < len(calls):
                if step.steps:
                    self._plot.spawn(place.index)
                said = step.say if place.part == 0 else None
                return Answer(said or "", (calls[place.part],), step=step, mark=place.mark)
            place = Place(place.thread, beat.end if place.part else place.index + 1)
