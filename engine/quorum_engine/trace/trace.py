"""A session's events, with the views of them that checks, drivers and pricing need."""

from collections.abc import Iterable

from quorum_engine.contracts.session import MAIN, Call, Failure, Prompt, Said, SessionEvent, Unreadable, Usage
from quorum_engine.contracts.tokens import Tokens


class Trace:
    def __init__(self, events: Iterable[SessionEvent] = ()) -> None:
        self.events: list[SessionEvent] = []
        """In the order read, which within one thread is the order of happening."""
        self.usage: dict[str, Usage] = {}
        self.extend(events)

    def extend(self, events: Iterable[SessionEvent]) -> None:
        for event in events:
            if type(event) is Usage:
                self.usage[event.response] = event
            self.events.append(event)

    def in_order(self) -> list[SessionEvent]:
        """The threads merged by time. No thread is reordered, whatever its timestamps say."""
        clocks: dict[str, float] = {}
        for event in reversed(self.events):
            if event.time is not None:
                clocks[event.thread] = event.time
        if len({event.thread for event in self.events}) < 2:
            return list(self.events)

        def clock(event: SessionEvent) -> float:
            now = clocks[event.thread] = max(clocks.get(event.thread, float("inf")), event.time or 0)
            return now

        return sorted(self.events, key=clock)

    @property
    def calls(self) -> list[Call]:
        """Every tool call in order, subagents' included."""
        return [event for event in self.in_order() if type(event) is Call]

    @property
    def prompts(self) -> list[Prompt]:
        return [event for event in self.events if type(event) is Prompt and event.thread == MAIN]

    @property
    def replies(self) -> list[Said]:
        return [event for event in self.events if type(event) is Said and event.thread == MAIN and not event.reasoning]

    @property
    def unreadable(self) -> list[Unreadable]:
        return [event for event in self.events if type(event) is Unreadable]

    @property
    def is_evidence(self) -> bool:
        """Whether the log shows the agent at work, so that a call missing from it was really not made."""
        return any(type(event) is Call or type(event) is Said for event in self.events)

    @property
    def last_failure(self) -> Failure | None:
        """The provider failure that the main thread has not got past."""
        for event in reversed(self.events):
            if event.thread == MAIN and isinstance(event, Failure | Said | Call):
                return event if isinstance(event, Failure) else None
        return None

    @property
    def seconds_lost(self) -> float:
        """The time from each provider failure to the next thing that the model said or did."""
        lost, since = 0.0, dict[str, float]()
        for event in self.events:
            if event.time is not None and isinstance(event, Failure):
                since.setdefault(event.thread, event.time)
            elif event.time is not None and isinstance(event, Said | Call):
                lost += event.time - since.pop(event.thread, event.time)
        return lost

    @property
    def tokens(self) -> Tokens | None:
        return sum((usage.tokens for usage in self.usage.values()), Tokens()) if self.usage else None

    @property
    def duration_ms(self) -> int | None:
        times = [event.time for event in self.events if event.time is not None]
        return round((max(times) - min(times)) * 1000) if times else None
