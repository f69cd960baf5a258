"""Adds up one run's spending, from the gateway where it can and from the agent's log where it must."""

import asyncio

from quorum_engine.contracts.economics import Approximation
from quorum_engine.contracts.journal import Spending
from quorum_engine.contracts.purse import Refillable, Spender
from quorum_engine.contracts.run import Arm, RunSpec
from quorum_engine.contracts.session import Usage
from quorum_engine.contracts.tokens import Charge, Tokens, Uncounted
from quorum_engine.contracts.verdict import Limit
from quorum_engine.runner.link import RunLink
from quorum_engine.trace import pricing
from quorum_engine.trace.trace import Trace

LOG_IS_WRONG = ("log-exceeds-gateway", "log-has-no-usage")
"""Of the ways in which a log can differ from the gateway, those that side requests do not explain."""
_PRICED_AT_ONCE = 50
"""More responses than this are priced off the event loop."""


class _Account:
    """Charges with their running totals."""

    def __init__(self) -> None:
        self.charges: dict[object, Charge] = {}
        self.tokens = Tokens()
        self.unpriced = 0
        self.uncounted: Uncounted | None = None
        self._usd = 0.0

    @property
    def usd(self) -> float | None:
        return round(self._usd, 10) if len(self.charges) > self.unpriced else None

    def put(self, key: object, charge: Charge) -> None:
        """A log may restate a response's usage; the later charge then replaces the earlier."""
        if earlier := self.charges.get(key):
            self.tokens -= earlier.tokens
            self.unpriced -= earlier.usd is None
            self._usd -= earlier.usd or 0
        self.charges[key] = charge
        self.tokens += charge.tokens
        self.unpriced += charge.usd is None
        self._usd += charge.usd or 0


class Meter:
    """It is the gateway's Purse for this run."""

    def __init__(self, spec: RunSpec, link: RunLink) -> None:
        self._spec = spec
        self._link = link
        self._metered: dict[Spender, _Account] = {"agent": _Account(), "qa": _Account()}
        self._logged = _Account()
        self._events_read = 0

    @property
    def exhausted(self) -> bool:
        return self._link.budget_exhausted

    async def refill(self) -> None:
        if isinstance(self._link, Refillable):
            await self._link.refill()

    @property
    def by_gateway(self) -> bool:
        return bool(self._metered["agent"].charges)

    @property
    def agent_charges(self) -> list[Charge]:
        return list(self._agent.charges.values())

    @property
    def logged_charges(self) -> list[Charge]:
        return list(self._logged.charges.values())

    @property
    def qa_charges(self) -> list[Charge]:
        return list(self._metered["qa"].charges.values())

    @property
    def spending(self) -> Spending:
        agent, qa = self._agent, self._metered["qa"]
        return Spending(
            agent_usd=agent.usd,
            qa_usd=qa.usd,
            tokens=agent.tokens if agent.charges else None,
            qa_tokens=qa.tokens if qa.charges else None,
            unpriced=bool(agent.unpriced or qa.unpriced),
            uncounted=self._metered["agent"].uncounted,
            qa_uncounted=qa.uncounted,
        )

    @property
    def _agent(self) -> _Account:
        return self._metered["agent"] if self.by_gateway else self._logged

    def charge(self, spender: Spender, charge: Charge) -> None:
        self._metered[spender].put(len(self._metered[spender].charges), charge)
        self._link.spent(self.spending)

    def cut_short(self, spender: Spender, uncounted: Uncounted) -> None:
        account = self._metered[spender]
        account.uncounted = Uncounted.total((account.uncounted, uncounted))
        self._link.spent(self.spending)

    async def read(self, trace: Trace) -> bool:
        """Prices what is new in the log, and says whether that holds a further response."""
        end, known = len(trace.events), len(self._logged.charges)
        events = trace.events[self._events_read : end]
        if fresh := {one.response: one for one in events if type(one) is Usage and one.tokens.total}:
            await pricing.warm_up()
            priced = (price_logged(self._spec.arm, one) for one in fresh.values())
            charges = await asyncio.to_thread(list, priced) if len(fresh) > _PRICED_AT_ONCE else list(priced)
            for response, charge in zip(fresh, charges, strict=True):
                self._logged.put(response, charge)
            if not self.by_gateway:
                self._link.spent(self.spending)
        self._events_read = end
        return len(self._logged.charges) > known

    def cap_exceeded(self) -> Limit | None:
        """The gateway refuses a request before a cap is passed; a log can only show it afterwards."""
        caps, logged = self._spec.conditions.caps, self._logged
        if self.by_gateway:
            return None
        if caps.max_turns and len(logged.charges) > caps.max_turns:
            return "turns"
        if caps.max_tokens and logged.tokens.fresh > caps.max_tokens:
            return "tokens"
        return "cost" if caps.max_run_cost_usd and (logged.usd or 0) > caps.max_run_cost_usd else None

    def cross_check(self) -> list[Approximation]:
        metered, logged = self._metered["agent"].tokens.total, self._logged.tokens.total
        if not metered or metered == logged:
            return []
        kind = "log-exceeds-gateway" if logged > metered else "requests-not-in-log" if logged else "log-has-no-usage"
        return [Approximation(kind=kind, detail=f"the gateway metered {metered} tokens; the log shows {logged}")]


def price_logged(arm: Arm, usage: Usage) -> Charge:
    model = usage.model or arm.model or "unknown"
    return pricing.price(model, usage.tokens, credential=arm.credential, time=usage.time, response_id=usage.response)
