"""The part of a batch's budget that one remote run may spend without asking."""

from collections.abc import Callable

from quorum_engine.contracts.hosts import Allow


class Lease:
    """`hold` is told the most that the run may spend: before it is allowed more, and after it has accepted less."""

    def __init__(self, hold: Callable[[float], None], held: float | None = None) -> None:
        self.allow = Allow(usd=held)
        self.on_grant: Callable[[Allow], None] | None = None
        self._held = held
        self._hold = hold

    def grant(self, usd: float) -> None:
        self.allow = Allow(usd=usd, serial=self.allow.serial + 1)
        if self._held is None or usd > self._held:
            self._keep(usd)
        if self.on_grant:
            self.on_grant(self.allow)

    def accepted(self, serial: int) -> None:
        if serial == self.allow.serial and self.allow.usd is not None and self.allow.usd != self._held:
            self._keep(self.allow.usd)

    def _keep(self, usd: float) -> None:
        self._held = usd
        self._hold(usd)
