"""Time that a run lost to its provider."""

import time

STALL_SECONDS = 60
"""A silence counts as lost from here on: a reasoning model may think for a while before it sends anything."""


class Waits:
    """Stretches of time that may overlap, since requests run side by side. Times are monotonic."""

    def __init__(self) -> None:
        self._ended: list[tuple[float, float]] = []
        self._open: dict[object, float] = {}

    def begin(self, key: object, start: float) -> None:
        self._open.setdefault(key, start)

    def end(self, key: object, end: float) -> None:
        self.add(self._open.pop(key, end), end)

    def add(self, start: float, end: float) -> None:
        if start < end:
            self._ended.append((start, end))

    def expect(self, key: object) -> None:
        """Something was heard: the silence that follows is lost once it becomes a stall."""
        now = time.monotonic()
        self.end(key, now)
        self.begin(key, now + STALL_SECONDS)

    def end_all(self) -> None:
        for key in list(self._open):
            self.end(key, time.monotonic())

    @property
    def seconds(self) -> float:
        now = time.monotonic()
        total, reached = 0.0, float("-inf")
        for start, end in sorted([*self._ended, *((start, now) for start in self._open.values() if start < now)]):
            total += max(end - max(start, reached), 0)
            reached = max(reached, end)
        return total
