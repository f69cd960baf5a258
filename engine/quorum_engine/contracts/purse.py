"""How a run reports its spending and learns that the batch's budget is gone."""

from typing import Literal, Protocol

from quorum_engine.contracts.tokens import Charge

Spender = Literal["agent", "qa"]


class Purse(Protocol):
    def charge(self, spender: Spender, charge: Charge) -> None: ...

    @property
    def exhausted(self) -> bool: ...
