"""Asks OpenRouter which model and provider served a run's responses, and what it charged for them."""

import asyncio
import re
from collections.abc import Iterable
from math import fsum

from yarl import URL

from quorum_engine.contracts.credential import Credential, Labels
from quorum_engine.contracts.economics import OpenRouterCharge
from quorum_engine.contracts.errors import Cause, RunError
from quorum_engine.gateway.documents import Json, dig, parse, text
from quorum_engine.sandbox import environ

PAUSES: tuple[float, ...] = (1, 2, 4, 8, 15)
"""Seconds between attempts: a generation takes a moment to appear."""
ATTEMPT_SECONDS = 20.0
AT_ONCE = 4

_NAMES = ("id", "model", "provider_name", "preset_id", "is_byok")
_NUMBERS = (
    *("latency", "generation_time", "native_tokens_prompt", "native_tokens_completion"),
    *("native_tokens_reasoning", "native_tokens_cached", "total_cost", "upstream_inference_cost"),
)


async def attest(
    credential: Credential, key: str, response_ids: Iterable[str], estimated_usd: float | None
) -> tuple[Json, OpenRouterCharge]:
    """The text of `openrouter-generations.json`, and the charge. Raises RunError, which never quotes a reply."""
    labels = credential.labels
    ids = list(dict.fromkeys(name for name in response_ids if name.startswith("gen-")))
    if labels is None or credential.base_url is None:
        raise _failure("provider-error", "it needs a credential with `labels` and `base_url`")
    if not ids:
        raise _failure("provider-error", "no response of this run has a generation id")
    generations = await _generations(URL(credential.base_url) / "generation", key, ids, labels)
    costs = [generation["total_cost"] for generation in generations]
    charged = None if None in costs else round(fsum(costs), 10)
    document = {
        "schema_version": 1,
        "expected": labels.model_dump(include={"model", "provider", "preset_id", "preset_version_id", "is_byok"}),
        "generations": generations,
        "charged_cost_usd": charged,
    }
    return document, OpenRouterCharge(
        charged_cost_usd=charged,
        estimated_cost_usd=estimated_usd,
        cost_delta_usd=None if charged is None or estimated_usd is None else round(charged - estimated_usd, 6),
        generation_count=len(generations),
        model=labels.model,
        provider=labels.provider,
    )


async def _generations(url: URL, key: str, ids: list[str], labels: Labels) -> list[Json]:
    from quorum_engine.gateway.upstream import FAILURES, Upstream, describe

    upstream, slots = Upstream(environ.operator()), asyncio.Semaphore(AT_ONCE)

    async def fetch(name: str) -> object:
        for pause in (0, *PAUSES):
            await asyncio.sleep(pause)
            try:
                async with asyncio.timeout(ATTEMPT_SECONDS):
                    answer = await upstream.send("GET", url.with_query(id=name), [("Authorization", f"Bearer {key}")])
                    body = await answer.read()
            except FAILURES as error:
                problem = f"OpenRouter could not be reached: {describe(error)}"
                continue
            if answer.status == 200:
                return dig(parse(body), "data")
            problem = f"OpenRouter answered {answer.status} for {name}"
            if answer.status not in (404, 408, 429) and answer.status < 500:
                raise _failure("auth" if answer.status in (401, 403) else "provider-error", problem)
        raise _failure("provider-error", f"{problem}, after {len(PAUSES) + 1} attempts")

    async def confirm(name: str) -> Json:
        async with slots:
            return _checked(await fetch(name), name, labels)

    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(confirm(name)) for name in ids]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    finally:
        await upstream.close()
    return [task.result() for task in tasks]


def _checked(data: object, name: str, labels: Labels) -> Json:
    if not isinstance(data, dict) or data.get("id") != name:
        raise _failure("provider-error", f"the reply for {name} is not about that generation")
    for field in _NUMBERS:
        if field not in data or type(data[field]) not in (int, float, type(None)):
            raise _failure("provider-error", f"the reply for {name} has no number or null as `{field}`")
    agrees = {
        "model": re.fullmatch(re.escape(labels.model) + r"(-\d{8})?", text(data, "model")),
        "provider": _slug(text(data, "provider_name")) == _slug(labels.provider),
        "preset_id": data.get("preset_id") == labels.preset_id,
        "is_byok": data.get("is_byok") is labels.is_byok,
    }
    for label, agreed in agrees.items():
        if not agreed:
            raise _failure("wrong-model", f"{name} was not served with labels.{label} {getattr(labels, label)}")
    return {field: data[field] for field in (*_NAMES, *_NUMBERS)}


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def _failure(cause: Cause, message: str) -> RunError:
    return RunError("capture", cause, f"OpenRouter attestation failed: {message}")
