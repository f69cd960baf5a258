"""Adds charges up into the usage file and the economics of a verdict."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import fsum
from typing import Literal

from quorum_engine.contracts.clock import iso
from quorum_engine.contracts.economics import (
    Approximation,
    Economics,
    ModelCost,
    ModelUsage,
    OpenRouterCharge,
    Pricing,
    Side,
    TokenTotals,
    TokenUsage,
    uncounted,
)
from quorum_engine.contracts.tokens import Charge, Tokens


def token_usage(
    charges: Iterable[Charge],
    *,
    duration_ms: int | None,
    metered_by: Literal["gateway", "log"],
    approximations: Iterable[Approximation] = (),
) -> TokenUsage | None:
    """None when nothing was used. A gateway charge with no tokens and no price is a response of unknown size."""
    counted = [c for c in charges if c.tokens.total or (c.usd is None and metered_by == "gateway")]
    doubts = tuple(approximations)
    if not (counted or uncounted(doubts)):
        return None
    by_model: dict[str, list[Charge]] = defaultdict(list)
    for charge in counted:
        by_model[charge.model].append(charge)
    ranked = sorted(by_model, key=lambda name: (-(_known_usd(by_model[name]) or 0), -_tokens(by_model[name]).total))
    models = {name: _model_usage(by_model[name]) for name in ranked}
    newest = max((charge.time for charge in counted if charge.time and charge.usd is not None), default=None)
    return TokenUsage(
        **_model_usage(counted).model_dump(exclude={"provider", "est_cost_usd"}),
        model=next(iter(ranked), None),
        models=models,
        est_cost_usd=_known_usd(counted),
        unpriced_models=tuple(sorted(name for name, usage in models.items() if usage.est_cost_usd is None)),
        approximations=doubts,
        pricing_as_of=iso(newest)[:10] if newest else None,
        duration_ms=duration_ms,
        metered_by=metered_by,
    )


def economics(
    coding: TokenUsage | None,
    qa: TokenUsage | None,
    *,
    qa_expected: bool,
    openrouter: OpenRouterCharge | None = None,
) -> Economics | None:
    present = [usage for usage in (coding, qa) if usage]
    if not present:
        return None
    priced = all(usage.est_cost_usd is not None and not usage.unpriced_models for usage in present)
    known = coding is not None and (qa is not None or not qa_expected) and priced
    return Economics(
        pricing_asof=next((usage.pricing_as_of for usage in present if usage.pricing_as_of), None),
        gauntlet=_side(qa, None) if qa else None,
        coding_agent=_side(coding, openrouter) if coding else None,
        total_est_cost_usd=round(fsum(usage.est_cost_usd or 0 for usage in present), 6) if known else None,
        partial=not known
        or any(uncounted(usage.approximations) for usage in present)
        or (openrouter is not None and openrouter.charged_cost_usd is None),
    )


def with_qa_charges(
    before: Economics | None, charges: Sequence[Charge], approximations: Sequence[Approximation]
) -> Economics | None:
    """`before`, after the QA model has spent more."""
    if not (charges or approximations):
        return before
    qa, agent = (before.gauntlet, before.coding_agent) if before else (None, None)
    earlier = (
        qa.models or (ModelCost(model=qa.model or "unknown", tokens=qa.tokens, est_cost_usd=qa.est_cost_usd),)
        if qa and (qa.tokens.total or qa.has_unpriced_model or qa.est_cost_usd)
        else ()
    )
    usage = token_usage(
        [
            *(
                Charge(one.model, Tokens(**one.tokens.model_dump(exclude={"total"})), one.est_cost_usd)
                for one in earlier
            ),
            *charges,
        ],
        duration_ms=qa.duration_ms if qa else None,
        metered_by="gateway",
        approximations=(*(qa.obol.approximations if qa and qa.obol else ()), *approximations),
    )
    coding = agent and TokenUsage(
        est_cost_usd=agent.est_cost_usd,
        unpriced_models=("unknown",) * (agent.has_unpriced_model or agent.est_cost_usd is None),
        approximations=agent.obol.approximations if agent.obol else (),
        pricing_as_of=before.pricing_asof if before else None,
    )
    after = economics(coding or None, usage, qa_expected=True, openrouter=agent.openrouter if agent else None)
    return after and after.model_copy(update={"coding_agent": agent})


def _tokens(charges: Sequence[Charge]) -> Tokens:
    return sum((charge.tokens for charge in charges), Tokens())


def _known_usd(charges: Sequence[Charge]) -> float | None:
    known = [charge.usd for charge in charges if charge.usd is not None]
    return round(fsum(known), 10) if known else None


def _model_usage(charges: Sequence[Charge]) -> ModelUsage:
    tokens = _tokens(charges)
    return ModelUsage(
        total_input=tokens.input,
        total_cache_create=tokens.cache_create,
        total_cache_read=tokens.cache_read,
        total_output=tokens.output,
        total_tokens=tokens.total,
        provider=next((charge.provider for charge in charges if charge.provider), None),
        est_cost_usd=None if any(charge.usd is None for charge in charges) else _known_usd(charges),
    )


def _totals(usage: TokenUsage | ModelUsage) -> TokenTotals:
    return TokenTotals(
        input=usage.total_input,
        output=usage.total_output,
        cache_create=usage.total_cache_create,
        cache_read=usage.total_cache_read,
        total=usage.total_tokens,
    )


def _side(usage: TokenUsage, openrouter: OpenRouterCharge | None) -> Side:
    return Side(
        duration_ms=usage.duration_ms,
        model=usage.model,
        models=tuple(
            ModelCost(model=name, tokens=_totals(used), est_cost_usd=used.est_cost_usd)
            for name, used in usage.models.items()
        ),
        tokens=_totals(usage),
        est_cost_usd=usage.est_cost_usd,
        has_unpriced_model=bool(usage.unpriced_models),
        obol=Pricing(
            per_model=usage.models,
            unpriced_models=usage.unpriced_models,
            approximations=usage.approximations,
            pricing_as_of=usage.pricing_as_of,
        ),
        openrouter=openrouter,
    )
