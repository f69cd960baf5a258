"""A solution laid out flat, and where in it a conversation stands, going by the conversation alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from quorum_engine.contracts.solution import Solution, Step
from quorum_engine.gateway.scripted.neutral import Item

TOP = -1
"""The main conversation. A subagent's is named by the index of its Agent step."""
DISTINCTIVE = 24
"""A prompt of this many characters is unlikely to turn up in other text by chance."""

_MARK = re.compile(r"qt(\d+)s(\d+)p(\d+)x")


@dataclass(frozen=True)
class Beat:
    step: Step
    thread: int
    end: int
    """The index after this step and, for an Agent step, after its own steps."""


@dataclass(frozen=True)
class Place:
    """What a conversation needs next: call number `part` of the step at `index`, or what follows it."""

    thread: int
    index: int
    part: int = 0
    resting: bool = False
    """The turn has had its reply, and no prompt has come since."""

    @property
    def mark(self) -> str:
        return f"qt{self.thread + 1}s{self.index}p{self.part}x"


class Plot:
    def __init__(self, solution: Solution, prompts: Sequence[str]) -> None:
        self.beats = _lay_out(solution.steps, TOP, 0)
        ends = [beat.end for beat in self.beats if beat.thread == TOP and beat.step.reply]
        self._turn_starts = [0, *ends[:-1]]
        self._prompts = dict(zip(self._turn_starts, prompts, strict=False))
        self._spawned: list[int] = []

    def spawn(self, index: int) -> None:
        """Only from here on can a conversation be that Agent step's."""
        self._spawned = [index, *(other for other in self._spawned if other != index)]

    def place(self, items: Sequence[Item]) -> Place:
        place = Place(TOP, 0)
        for item in items:
            if item.kind == "call":
                place = self._after_call(place, item.call_id)
            elif item.kind == "assistant":
                place = self._after_speech(place, item.text)
            elif item.kind == "user":
                place = self._subagent_start(place, item.text) or self._turn_start(place, item.text) or place
        return place

    def _after_call(self, place: Place, call_id: str) -> Place:
        found = _MARK.search(call_id)
        if found is None or int(found[2]) >= len(self.beats):
            return place
        thread, index, part = map(int, found.groups())
        return Place(thread - 1, index, part + 1, resting=self.beats[index].step.reply is not None)

    def _after_speech(self, place: Place, said: str) -> Place:
        """Text that goes with a call may equal the reply, but the call then follows and sets the place right."""
        reply = None if place.resting else self._reply(place.thread, place.index)
        if reply and _squeezed(said) == _squeezed(reply.step.reply or ""):
            return Place(place.thread, reply.end, resting=True)
        return place

    def _reply(self, thread: int, start: int) -> Beat | None:
        return next((beat for beat in self.beats[start:] if beat.thread == thread and beat.step.reply), None)

    def _turn_start(self, place: Place, said: str) -> Place | None:
        """A turn may be cut short, or its history lost: a later prompt, word for word, starts its turn even then."""
        if place.thread != TOP:
            return None
        if place.resting and place.index in self._turn_starts:
            prompt = self._prompts.get(place.index)
            if prompt is None or _holds(said, prompt):
                return Place(TOP, place.index)
        if place.part == 0 and _squeezed(said) == _squeezed(self._prompts.get(place.index, "")):
            return None
        later = (start for start, prompt in self._prompts.items() if _squeezed(said) == _squeezed(prompt))
        return next((Place(TOP, start) for start in later if start > place.index), None)

    def _subagent_start(self, place: Place, said: str) -> Place | None:
        """One prompt may quote another, so the longest that the message holds is the one it delivers."""
        candidates = [index for index in self._spawned if self._may_start(index, place, said)]
        best = max(candidates, key=lambda index: len(self._task(index)), default=None)
        if best is None:
            return None
        rivals = (prompt for prompt in self._prompts.values() if len(prompt.strip()) > len(self._task(best)))
        return None if any(_holds(said, rival) for rival in rivals) else Place(best, best + 1)

    def _may_start(self, index: int, place: Place, said: str) -> bool:
        """A subagent starts with no history, or with its parent's up to the spawn. A notice of its end is neither."""
        task = self._task(index)
        if not _holds(said, task):
            return False
        if place.index < index or (place.index == index and place.part == 0):
            return True
        reply = _squeezed(self.beats[self.beats[index].end - 1].step.reply or "")
        return place.index == index and not place.resting and not _holds(said.replace(task, ""), reply)

    def _task(self, index: int) -> str:
        return str(self.beats[index].step.args["prompt"]).strip()


def _lay_out(steps: Sequence[Step], thread: int, start: int) -> list[Beat]:
    beats: list[Beat] = []
    for step in steps:
        index = start + len(beats)
        inner = _lay_out(step.steps, index, index + 1)
        beats += [Beat(step, thread, index + 1 + len(inner)), *inner]
    return beats


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _holds(message: str, prompt: str) -> bool:
    """Whether a message delivers a prompt. CLIs wrap prompts in tags and context, and expand a leading `/skill`."""
    wanted = _squeezed(prompt)
    if wanted.startswith("/"):
        return wanted.split()[0][1:] in message
    if len(wanted) >= DISTINCTIVE:
        return wanted in _squeezed(message)
    words = r"\s+".join(map(re.escape, wanted.split()))
    return re.search(rf"(?:^|[>:])[ \t\"]*{words}[ \t\r\"]*(?:$|<)", message, re.MULTILINE) is not None
