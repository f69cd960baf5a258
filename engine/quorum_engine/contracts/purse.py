"""How a run reports its spending and learns that the batch's budget is gone."""

from typing import Literal, Protocol, runtime_checkable

from quorum_engine.contracts.tokens import Charge, Uncounted

Spender = Literal["agent", "qa"]


class Purse(Protocol):
    def charge(self, spender: Spender, charge: Charge) -> None: ...

    def cut_short(self, spender: Spender, uncounted: Uncounted) -> None: ...

    @property
    def exhausted(self) -> bool: ...


@runtime_checkable
class Refillable(Protocol):
    """A purse that holds only part of the budget, so that it can be empty while more is on its way."""

    async def refill(self) -> None:
        """Returns once it is not empty, or nothing more is to be expected."""
