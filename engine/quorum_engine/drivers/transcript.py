"""A trace as one text for the judge, in which each step that can be cited is headed by its citation."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from quorum_engine.contracts.session import MAIN, Call, Notice, Prompt, Result, Said, Unreadable
from quorum_engine.drivers.quoting import arguments_text, margined, word
from quorum_engine.trace.trace import Trace

_CLIPS = (8000, 2000, 600, 200)


@dataclass(frozen=True)
class Step:
    citation: str | None
    text: str
    """A heading, and its body behind a margin."""
    spoken: bool = False


class Transcript:
    def __init__(self, trace: Trace) -> None:
        self._steps = list(_steps(trace))
        self._starts = [0, *accumulate(len(step.text) for step in self._steps)]
        self.text = "".join(step.text for step in self._steps)
        self.citations = dict.fromkeys(step.citation for step in self._steps if step.citation)

    def heading_at(self, offset: int) -> str:
        return self._steps[bisect_right(self._starts, offset) - 1].text.partition("\n")[0]

    def outline(self, room: int) -> str:
        """All of it if that fits. Otherwise each gap says where its text is."""
        if len(self.text) <= room:
            return self.text
        for limit in _CLIPS:
            parts = [self._clip(index, limit) for index in range(len(self._steps))]
            if sum(map(len, parts)) <= room:
                return "".join(parts)
        ends = list(accumulate(map(len, parts)))
        head, tail = bisect_right(ends, room // 2), bisect_right(ends, ends[-1] - room // 2) + 1
        gap = f"[{tail - head} steps are not shown: trace offsets {self._starts[head]} to {self._starts[tail]}]\n"
        return "".join([*parts[:head], gap, *parts[tail:]])

    def _clip(self, index: int, limit: int) -> str:
        step = self._steps[index]
        limit *= 4 if step.spoken else 1
        if len(step.text) <= limit + 80:
            return step.text
        rest = f"[{len(step.text) - limit} more characters at trace offset {self._starts[index] + limit}]"
        return f"{step.text[:limit]}\n{rest}\n"


def _steps(trace: Trace) -> Iterator[Step]:
    seen: Counter[str] = Counter()
    for event in trace.in_order():
        where = "" if event.thread == MAIN else f" (in subagent {word(event.thread)})"
        match event:
            case Prompt() | Said() if event.thread == MAIN:
                kind = "prompt" if isinstance(event, Prompt) else "say"
                seen[kind] += 1
                name = f"{kind}:{seen[kind]}"
                yield _step(name, f"[{name}] {_speaker(event)}", event.text, spoken=True)
            case Prompt() | Said():
                yield _step(None, f"{'its task' if isinstance(event, Prompt) else 'text'}{where}", event.text)
            case Call():
                name = f"call:{word(event.id)}"
                yield _step(name, f"[{name}] {_tool(event)}{where}", arguments_text(event.arguments))
            case Result():
                status = f", exit {event.exit_code}" if event.exit_code is not None else ", an error" * event.is_error
                yield _step(None, f"result of call:{word(event.call_id)}{status}", event.text)
            case Notice():
                yield _step(None, f"notice from the CLI{where}", event.text)
            case Unreadable():
                yield _step(None, "an unreadable part of the log: a step may be missing here", "")


def _tool(call: Call) -> str:
    is_renamed = call.native_name not in (None, call.name)
    return word(call.name) + f", which the CLI calls {word(call.native_name or '')}" * is_renamed


def _speaker(event: Prompt | Said) -> str:
    if isinstance(event, Prompt):
        return "the user"
    return "the agent's reasoning, which the user did not see" if event.reasoning else "the agent"


def _step(citation: str | None, heading: str, body: str, *, spoken: bool = False) -> Step:
    return Step(citation, f"{heading}\n{margined(body)}\n" if body else f"{heading}\n", spoken)
