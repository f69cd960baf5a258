"""Which call started which subagent."""

from collections.abc import Iterator

from quorum_engine.agents.canonical import text_of
from quorum_engine.contracts.session import Call, Spawned


class Spawns:
    """Pairs subagents with Agent calls: by the prompt while they run, and by id once a result names it."""

    def __init__(self) -> None:
        self._calls: dict[str, list[str]] = {}
        self._threads: dict[str, list[str]] = {}
        self._links: dict[str, str | None] = {}

    def asked(self, call: Call) -> Iterator[Spawned]:
        prompt = text_of(call.arguments.get("prompt"))
        self._calls.setdefault(prompt, []).append(call.id)
        return self._pair(prompt, call.time)

    def started(self, thread: str, time: float | None, prompt: str) -> Iterator[Spawned]:
        if thread not in self._links:
            self._links[thread] = None
            self._threads.setdefault(prompt, []).append(thread)
        return self._pair(prompt, time)

    def confirmed(self, thread: str, time: float | None, call_id: str) -> Iterator[Spawned]:
        if self._links.get(thread) != call_id:
            self._links[thread] = call_id
            yield Spawned(thread, time, call_id)

    def _pair(self, prompt: str, time: float | None) -> Iterator[Spawned]:
        if self._calls.get(prompt) and self._threads.get(prompt):
            yield from self.confirmed(self._threads[prompt].pop(0), time, self._calls[prompt].pop(0))
