"""Decides which waiting run starts next. It does no I/O, and is told the time."""

import itertools
import math
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from quorum_engine.contracts.journal import Ticket
from quorum_engine.contracts.run import Arm

_Place = tuple[bool, int]
"""Whether a ticket waits its ordinary turn, and when it came."""


@dataclass
class _Limiter:
    cap: float = math.inf
    spacing: float = 0
    running: int = 0
    spaced_until: float = -math.inf
    cool_until: float = -math.inf
    urgent: OrderedDict[Ticket, int] = field(default_factory=OrderedDict)
    waiting: OrderedDict[Ticket, int] = field(default_factory=OrderedDict)

    @property
    def opens_at(self) -> float:
        return max(self.spaced_until, self.cool_until) if self.running < self.cap else math.inf


class Scheduler:
    """One pool of slots, and a queue per limiter. Arms that share a limiter get the strictest of their limits.

    `has_room` says whether a run has anywhere to go, and the money.
    """

    def __init__(self, arms: Mapping[str, Arm], jobs: int, has_room: Callable[[Ticket], bool] = lambda _: True) -> None:
        self._has_room = has_room
        self.jobs = jobs
        self.paused = False
        self._running = 0
        self._arrivals = itertools.count()
        self._limiters = {arm.limiter_key: _Limiter() for arm in arms.values()}
        self._of_arm = {name: self._limiters[arm.limiter_key] for name, arm in arms.items()}
        for name, arm in arms.items():
            if credential := arm.credential:
                limiter = self._of_arm[name]
                limiter.cap = min(limiter.cap, arm.max_concurrency)
                limiter.spacing = max(limiter.spacing, credential.launch_spacing_seconds)

    def add(self, ticket: Ticket, *, urgent: bool = False) -> None:
        """An urgent ticket goes before the others, even while paused. No limit is lifted for it."""
        self.remove(ticket)
        limiter = self._of_arm[ticket.arm]
        (limiter.urgent if urgent else limiter.waiting)[ticket] = next(self._arrivals)

    def remove(self, ticket: Ticket) -> None:
        limiter = self._of_arm[ticket.arm]
        limiter.urgent.pop(ticket, None)
        limiter.waiting.pop(ticket, None)

    def cool(self, limiter_key: str, until: float) -> None:
        self._limiters[limiter_key].cool_until = until

    def take(self, now: float) -> Ticket | None:
        """The longest-waiting ticket that may start now. It holds a slot until `release`."""
        heads = [
            head for limiter in self._limiters.values() if limiter.opens_at <= now and (head := self._head(limiter))
        ]
        if not heads or self._running >= self.jobs:
            return None
        ticket = min(heads)[1]
        self.remove(ticket)
        limiter = self._of_arm[ticket.arm]
        limiter.spaced_until = now + limiter.spacing
        self.occupy(ticket)
        return ticket

    def heads(self) -> list[Ticket]:
        """Each limiter's next ticket."""
        return [next(iter(queue)) for one in self._limiters.values() if (queue := one.urgent or one.waiting)]

    def occupy(self, ticket: Ticket) -> None:
        self._of_arm[ticket.arm].running += 1
        self._running += 1

    def release(self, ticket: Ticket) -> None:
        self._of_arm[ticket.arm].running -= 1
        self._running -= 1

    def next_opening(self) -> float | None:
        """When `take` may next give a ticket, if only time has to pass for that."""
        opening = min(
            (limiter.opens_at for limiter in self._limiters.values() if self._head(limiter)), default=math.inf
        )
        return opening if opening < math.inf and self._running < self.jobs else None

    def _head(self, limiter: _Limiter) -> tuple[_Place, Ticket] | None:
        queue = limiter.urgent or (None if self.paused else limiter.waiting)
        if not queue:
            return None
        ticket, arrival = next(iter(queue.items()))
        return ((queue is limiter.waiting, arrival), ticket) if self._has_room(ticket) else None
