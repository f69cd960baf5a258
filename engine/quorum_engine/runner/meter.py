"""Adds up one run's spending, from the gateway where it can and from the agent's log where it must."""

from quorum_engine.contracts.economics import Approximation
from quorum_engine.contracts.journal import Spending
from quorum_engine.contracts.purse import Spender
from quorum_engine.contracts.run import Arm, RunSpec
from quorum_engine.contracts.session import Usage
from quorum_engine.contracts.tokens import Charge, Tokens
from quorum_engine.contracts.verdict import Limit
from quorum_engine.runner.link import RunLink
from quorum_engine.trace import pricing
from quorum_engine.trace.trace import Trace

LOG_IS_WRONG = ("log-exceeds-gateway", "log-has-no-usage")
"""Of the ways in which a log can differ from the gateway, those that side requests do not explain."""


class Meter:
    """It is the gateway's Purse for this run."""

    def __init__(self, spec: RunSpec, link: RunLink) -> None:
        self._spec = spec
        self._link = link
        self._metered: dict[Spender, list[Charge]] = {"agent": [], "qa": []}
        self._logged: dict[str, Charge] = {}
        self._events_read = 0

    @property
    def exhausted(self) -> bool:
        return self._link.budget_exhausted

    @property
    def by_gateway(self) -> bool:
        return bool(self._metered["agent"])

    @property
    def agent_charges(self) -> list[Charge]:
        return self._metered["agent"] or self.logged_charges

    @property
    def logged_charges(self) -> list[Charge]:
        return list(self._logged.values())

    @property
    def qa_charges(self) -> list[Charge]:
        return self._metered["qa"]

    @property
    def spending(self) -> Spending:
        agent, qa = self.agent_charges, self.qa_charges
        return Spending(
            agent_usd=_dollars(agent),
            qa_usd=_dollars(qa),
            tokens=_tokens(agent) if agent else None,
            qa_tokens=_tokens(qa) if qa else None,
            unpriced=any(charge.usd is None for charge in (*agent, *qa)),
        )

    def charge(self, spender: Spender, charge: Charge) -> None:
        self._metered[spender].append(charge)
        self._link.spent(self.spending)

    async def read(self, trace: Trace) -> bool:
        """Prices what is new in the log, and says whether that holds a further response."""
        end, known = len(trace.events), len(self._logged)
        fresh = [event for event in trace.events[self._events_read : end] if type(event) is Usage]
        if fresh:
            await pricing.warm_up()
            self._logged |= {one.response: price_logged(self._spec.arm, one) for one in fresh if one.tokens.total}
            if not self.by_gateway:
                self._link.spent(self.spending)
        self._events_read = end
        return len(self._logged) > known

    def cap_exceeded(self) -> Limit | None:
        """The gateway refuses a request before a cap is passed; a log can only show it afterwards."""
        caps, charges = self._spec.conditions.caps, self.logged_charges
        if self.by_gateway:
            return None
        if caps.max_turns and len(charges) > caps.max_turns:
            return "turns"
        if caps.max_tokens and _tokens(charges).fresh > caps.max_tokens:
            return "tokens"
        return "cost" if caps.max_run_cost_usd and (_dollars(charges) or 0) > caps.max_run_cost_usd else None

    def cross_check(self) -> list[Approximation]:
        metered, logged = _tokens(self._metered["agent"]).total, _tokens(self.logged_charges).total
        if not metered or metered == logged:
            return []
        kind = "log-exceeds-gateway" if logged > metered else "requests-not-in-log" if logged else "log-has-no-usage"
        return [Approximation(kind=kind, detail=f"the gateway metered {metered} tokens; the log shows {logged}")]


def price_logged(arm: Arm, usage: Usage) -> Charge:
    model = usage.model or arm.model or "unknown"
    return pricing.price(model, usage.tokens, credential=arm.credential, time=usage.time, response_id=usage.response)


def _dollars(charges: list[Charge]) -> float | None:
    priced = [charge.usd for charge in charges if charge.usd is not None]
    return round(sum(priced), 10) if priced else None


def _tokens(charges: list[Charge]) -> Tokens:
    return sum((charge.tokens for charge in charges), Tokens())
