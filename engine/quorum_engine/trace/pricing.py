"""What one model response cost: by the credential's own prices, else by the table that genai-prices ships."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from quorum_engine.contracts.credential import Credential, Prices
from quorum_engine.contracts.tokens import Charge, Tokens
from quorum_engine.trace.model_names import is_model_of, names_of, without_vendor

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import ModelInfo, Provider

_ALIASES = frozenset({"opus", "sonnet", "haiku"})
"""Names that the CLI resolves to a listed model before it sends a request."""


def price(
    model: str,
    tokens: Tokens,
    *,
    credential: Credential | None = None,
    time: float | None = None,
    response_id: str | None = None,
    terms: Mapping[str, str] | None = None,
    web_searches: int = 0,
) -> Charge:
    """`terms` are what the response says of its tariff, such as `service_tier` or `speed`."""
    if credential and credential.prices and is_model_of(credential, model):
        return Charge(model, tokens, _stated(credential.prices, tokens), time, credential.provider, response_id)
    listed = _listing(model, credential)
    if listed is None:
        return Charge(model, tokens, None, time, None, response_id)

    from genai_prices import Usage

    provider, entry = listed
    usage = Usage(
        input_tokens=tokens.total - tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_create,
        cache_write_1h_tokens=min(tokens.cache_create_1h, tokens.cache_create),
        output_tokens=tokens.output,
        web_searches=web_searches,
    )
    moment = None if time is None else datetime.fromtimestamp(time, UTC)
    cost = entry.calc_price(usage, provider, genai_request_timestamp=moment, price_context=terms)
    return Charge(model, tokens, float(cost.total_price), time, provider.id, response_id)


def is_priced(credential: Credential) -> bool:
    """Whether a dollar limit can be kept with this credential."""
    return credential.prices is not None or any(
        name.partition("[")[0] in _ALIASES or _listing(name, credential) for name in names_of(credential)
    )


def context_window(model: str, credential: Credential) -> int | None:
    listed = _listing(model, credential)
    return listed[1].context_window if listed else None


async def warm_up() -> None:
    if not _table.cache_info().currsize:
        await asyncio.to_thread(_table)


def _stated(prices: Prices, tokens: Tokens) -> float:
    read = prices.input if prices.cache_read is None else prices.cache_read
    create = prices.input if prices.cache_create is None else prices.cache_create
    create_1h = create if prices.cache_create_1h is None else prices.cache_create_1h
    return (
        tokens.input * prices.input
        + tokens.output * prices.output
        + tokens.cache_read * read
        + (tokens.cache_create - tokens.cache_create_1h) * create
        + tokens.cache_create_1h * create_1h
    ) / 1e6


@cache
def _table() -> "DataSnapshot":
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot()


def _listing(model: str, credential: Credential | None) -> "tuple[Provider, ModelInfo] | None":
    on_bedrock = "anthropic." in model or (credential is not None and credential.api == "mantle")
    return _look_up(model, credential.base_url if credential else None, on_bedrock)


@lru_cache(maxsize=1024)
def _look_up(model: str, base_url: str | None, on_bedrock: bool) -> "tuple[Provider, ModelInfo] | None":
    """The endpoint's own price comes first, then that of the model's maker, then OpenRouter's."""
    bare = without_vendor(model)
    places: list[tuple[str, str | None, str | None]] = []
    if on_bedrock:
        places += [(model, "aws", None), (f"anthropic.{bare}", "aws", None)]
    if base_url:
        places += [(model, None, base_url), (bare, None, base_url)]
    places.append((bare, None, None))
    if "/" in model:
        places.append((model, "openrouter", None))
    for name, provider_id, url in places:
        with suppress(LookupError):
            provider, entry = _table().find_provider_model(name, None, provider_id, url)
            if entry.id.endswith(":free") or entry.get_prices(datetime.now(UTC)).input_mtok is not None:
                return provider, entry
    return None
