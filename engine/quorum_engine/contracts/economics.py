"""`coding-agent-token-usage.json` and the `economics` of a verdict."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from quorum_engine.contracts.base import Shape
from quorum_engine.contracts.tokens import Uncounted

CUT_SHORT = "response-cut-short"
"""The kind of approximation that makes a cost a lower bound."""


class ModelUsage(Shape):
    total_input: int = 0
    total_cache_create: int = 0
    total_cache_read: int = 0
    total_output: int = 0
    total_tokens: int = 0
    provider: str | None = None
    est_cost_usd: float | None = None


class Approximation(Shape):
    kind: str
    detail: str | None = None
    at_most: Uncounted | None = Field(default=None, exclude_if=lambda most: most is None)
    """For responses that were cut short, if the gateway saw them."""


def uncounted(approximations: Iterable[Approximation]) -> Uncounted | None:
    """None if no response was cut short."""
    return Uncounted.total(one.at_most or Uncounted() for one in approximations if one.kind == CUT_SHORT)


class TokenUsage(Shape):
    schema_version: int = 1
    total_input: int = 0
    total_cache_create: int = 0
    total_cache_read: int = 0
    total_output: int = 0
    total_tokens: int = 0
    model: str | None = None
    models: dict[str, ModelUsage] = {}
    est_cost_usd: float | None = None
    unpriced_models: tuple[str, ...] = ()
    approximations: tuple[Approximation, ...] = ()
    pricing_as_of: str | None = None
    duration_ms: int | None = None
    metered_by: Literal["gateway", "log"] = "log"


class TokenTotals(Shape):
    input: int = 0
    output: int = 0
    cache_create: int = 0
    cache_read: int = 0
    total: int = 0


class ModelCost(Shape):
    model: str
    tokens: TokenTotals
    est_cost_usd: float | None = None


class Pricing(Shape):
    per_model: dict[str, ModelUsage] = {}
    unpriced_models: tuple[str, ...] = ()
    approximations: tuple[Approximation, ...] = ()
    pricing_as_of: str | None = None


class OpenRouterCharge(Shape):
    charged_cost_usd: float | None
    estimated_cost_usd: float | None
    cost_delta_usd: float | None
    generation_count: int
    model: str
    provider: str


class Side(Shape):
    """What the coding agent, or the QA agent, spent."""

    duration_ms: int | None = None
    model: str | None = None
    models: tuple[ModelCost, ...] = ()
    tokens: TokenTotals = Field(default_factory=TokenTotals)
    est_cost_usd: float | None = None
    has_unpriced_model: bool = False
    obol: Pricing | None = None
    tool_result_total_bytes: int = 0
    openrouter: OpenRouterCharge | None = None

    @property
    def uncounted(self) -> Uncounted | None:
        return uncounted(self.obol.approximations) if self.obol else None


class Economics(Shape):
    pricing_asof: str | None = None
    gauntlet: Side | None = None
    coding_agent: Side | None = None
    total_est_cost_usd: float | None = None
    partial: bool = False
