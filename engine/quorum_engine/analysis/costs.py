"""What each run cost, and the total."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from math import fsum
from operator import attrgetter
from typing import Any

from quorum_engine.analysis.outcome import wall_seconds
from quorum_engine.contracts.economics import Side
from quorum_engine.contracts.journal import ArmInfo, Spending
from quorum_engine.contracts.overview import CostSheet
from quorum_engine.contracts.terms import Candidate, Final, Mode
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.contracts.verdict import Verdict


@dataclass(frozen=True, slots=True)
class SideCost:
    est_cost_usd: float | None = None
    """None if any part of it is unknown."""
    known_cost_usd: float | None = None
    """The part that is known."""
    tokens_total: int | None = None
    tokens_input: int | None = None
    tokens_output: int | None = None
    tokens_cache_create: int | None = None
    tokens_cache_read: int | None = None
    duration_ms: int | None = None
    model: str | None = None
    unpriced: bool = True
    lower_bound: bool = False
    """A response was cut short, or the run has no verdict, so more may have been spent."""

    @property
    def is_present(self) -> bool:
        return self.tokens_total is not None or self.known_cost_usd is not None


@dataclass(frozen=True)
class Row:
    run_id: str
    scenario: str
    agent: str
    credential: str | None
    plugin: str | None
    mode: Mode
    labels: Candidate | None
    coding: SideCost
    gauntlet: SideCost
    final: Final | None = None
    charged_cost_usd: float | None = None
    estimated_cost_usd: float | None = None
    cost_delta_usd: float | None = None
    wall_clock_ms: int | None = None

    @property
    def cost_usd(self) -> float | None:
        """What it adds to the total: in a labelled campaign, what the provider says that it charged."""
        return self.charged_cost_usd if self.labels else self.coding.est_cost_usd

    @property
    def is_exact(self) -> bool:
        return self.cost_usd is not None and not self.coding.lower_bound


@dataclass(frozen=True, slots=True)
class Aggregate:
    """Over the live runs. Only where there are none is it over the others, and then it is no `real_spend`."""

    coding_cost_usd: float | None
    coding_tokens: int
    priced: int
    unpriced: int
    incomplete: bool
    known_cost_usd: float | None
    """With what is known of the unpriced runs."""
    gauntlet_cost_usd: float | None
    gauntlet_incomplete: bool
    real_spend: bool
    left_out: int
    """Rehearsed and offline runs beside live ones."""


def row_of(verdict: Verdict, run_id: str, scenario: str, arm: ArmInfo) -> Row:
    """`scenario` and `arm` fill in what the verdict does not say."""
    agent, qa = (verdict.economics.coding_agent, verdict.economics.gauntlet) if verdict.economics else (None, None)
    coding, attested, seconds = _side(agent), agent.openrouter if agent else None, wall_seconds(verdict)
    return Row(
        run_id=run_id,
        scenario=verdict.scenario or scenario,
        agent=verdict.coding_agent or arm.agent,
        credential=verdict.credential or arm.credential,
        plugin=verdict.plugin,
        mode=verdict.mode,
        labels=verdict.labels.candidate if verdict.labels else arm.labels,
        coding=coding,
        gauntlet=_side(qa),
        final=verdict.final,
        charged_cost_usd=attested.charged_cost_usd if attested else None,
        estimated_cost_usd=attested.estimated_cost_usd if attested else coding.est_cost_usd,
        cost_delta_usd=attested.cost_delta_usd if attested else None,
        wall_clock_ms=None if seconds is None else round(seconds * 1000),
    )


def row_without_verdict(run_id: str, scenario: str, arm: ArmInfo, spending: Spending) -> Row:
    """For a run that is going on, or whose verdict is lost: what the journal last heard of it."""
    coding = _reported(spending.agent_usd, spending.tokens, spending.unpriced)
    qa = _reported(spending.qa_usd, spending.qa_tokens, spending.unpriced)
    identity = (run_id, scenario, arm.agent, arm.credential, arm.plugin, arm.mode, arm.labels)
    return Row(*identity, coding, qa, estimated_cost_usd=coding.est_cost_usd)


def sheet_of(rows: Sequence[Row]) -> CostSheet:
    columns = _columns(Row, rows)
    columns |= {side: _columns(SideCost, columns[side]) for side in ("coding", "gauntlet")}
    return CostSheet(columns=columns, aggregate=asdict(aggregate(rows)))


def _columns(kind: type, rows: Sequence[object]) -> dict[str, Any]:
    return {field.name: list(map(attrgetter(field.name), rows)) for field in fields(kind)}


def aggregate(rows: Sequence[Row]) -> Aggregate:
    live = [row for row in rows if row.mode == "live"]
    counted = live or rows
    metered = [row for row in counted if row.mode != "offline"]
    priced = sum(row.cost_usd is not None for row in metered)
    judged = [row.gauntlet for row in counted if row.gauntlet.is_present]
    return Aggregate(
        coding_cost_usd=_total(row.cost_usd for row in metered),
        coding_tokens=sum(row.coding.tokens_total or 0 for row in counted),
        priced=priced,
        unpriced=len(metered) - priced,
        incomplete=not all(row.is_exact for row in metered),
        known_cost_usd=_total(row.coding.known_cost_usd if row.cost_usd is None else row.cost_usd for row in metered),
        gauntlet_cost_usd=_total(side.known_cost_usd for side in judged),
        gauntlet_incomplete=any(side.unpriced or side.lower_bound for side in judged),
        real_spend=bool(live),
        left_out=len(rows) - len(counted),
    )


def _total(costs: Iterable[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return round(fsum(known), 6) if known else None


def _side(side: Side | None) -> SideCost:
    if side is None:
        return SideCost()
    tokens = Tokens(side.tokens.input, side.tokens.cache_create, side.tokens.cache_read, side.tokens.output)
    cut = side.uncounted is not None
    return _cost(side.est_cost_usd, tokens, side.has_unpriced_model, cut, side.duration_ms, side.model)


def _reported(usd: float | None, tokens: Tokens | None, unpriced: bool) -> SideCost:
    return SideCost(known_cost_usd=usd) if tokens is None else _cost(usd, tokens, unpriced, True, None, None)


def _cost(
    usd: float | None, tokens: Tokens, unpriced: bool, lower_bound: bool, duration_ms: int | None, model: str | None
) -> SideCost:
    return SideCost(
        est_cost_usd=None if unpriced else usd,
        known_cost_usd=usd,
        tokens_total=tokens.total,
        tokens_input=tokens.input,
        tokens_output=tokens.output,
        tokens_cache_create=tokens.cache_create,
        tokens_cache_read=tokens.cache_read,
        duration_ms=duration_ms,
        model=model,
        unpriced=unpriced or usd is None,
        lower_bound=lower_bound,
    )
