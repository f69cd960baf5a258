import pytest

from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.errors import RunError
from quorum_engine.gateway import openrouter
from tests.support.gateway import LABELS, REAL_KEY, answering, forever

GENERATION = {
    "model": "z-ai/glm-5.2-20260616",
    "provider_name": "Deep Infra",
    "preset_id": LABELS.preset_id,
    "is_byok": False,
    "latency": 900,
    "generation_time": None,
    "native_tokens_prompt": 50,
    "native_tokens_completion": 7,
    "native_tokens_reasoning": 0,
    "native_tokens_cached": 0,
    "total_cost": 0.1,
    "upstream_inference_cost": None,
}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(openrouter, "PAUSES", (0, 0))


def generation(**changes):
    fields = {"origin": "not kept"} | GENERATION | changes
    return lambda request: answering({"data": {"id": request.query["id"]} | fields})(request)


async def attest(rig, respond, ids=("gen-1",)):
    base_url = await rig.provider(respond) + "/api/v1"
    credential = Credential(model="openrouter/@preset/a", harnesses=("any",), base_url=base_url, labels=LABELS)
    return await openrouter.attest(credential, REAL_KEY, ids, 0.25)


async def test_charged_estimated_and_delta(rig):
    document, charge = await attest(rig, generation(), ["gen-2", "chatcmpl-1", "gen-1", "gen-2", "gen-3"])
    assert document["generations"] == [{"id": name} | GENERATION for name in ("gen-2", "gen-1", "gen-3")]
    assert (document["charged_cost_usd"], document["expected"]["preset_id"]) == (0.3, LABELS.preset_id)
    assert (charge.charged_cost_usd, charge.cost_delta_usd, charge.generation_count) == (0.3, 0.05, 3)
    assert {seen.headers["Authorization"] for seen in rig.seen} == {f"Bearer {REAL_KEY}"}
    assert "/api/v1/generation?id=gen-1" in {seen.path for seen in rig.seen}


async def test_a_generation_that_appears_late(rig):
    replies = iter([answering(status=404), answering(status=503), generation()])
    _, charge = await attest(rig, lambda request: next(replies)(request))
    assert charge.charged_cost_usd == 0.1


async def test_an_unknown_charge_is_not_zero(rig):
    document, charge = await attest(rig, generation(total_cost=None))
    assert (document["charged_cost_usd"], charge.charged_cost_usd, charge.cost_delta_usd) == (None, None, None)


@pytest.mark.parametrize(
    ("respond", "cause", "attempts"),
    [
        (answering(REAL_KEY.encode(), 404), "provider-error", 3),
        (answering(REAL_KEY.encode(), 401), "auth", 1),
        (answering(b"<html>"), "provider-error", 1),
        (generation(id="gen-9"), "provider-error", 1),
        (generation(total_cost="0.1"), "provider-error", 1),
        (generation(model="z-ai/glm-5.2-air"), "wrong-model", 1),
        (generation(provider_name=REAL_KEY), "wrong-model", 1),
        (generation(preset_id=None), "wrong-model", 1),
        (generation(is_byok=0), "wrong-model", 1),
    ],
)
async def test_failures_are_bounded_and_quote_nothing(rig, respond, cause, attempts):
    with pytest.raises(RunError) as raised:
        await attest(rig, respond)
    assert (raised.value.stage, raised.value.cause, len(rig.seen)) == ("capture", cause, attempts)
    assert REAL_KEY not in str(raised.value)


async def test_a_silent_server_times_out(rig, monkeypatch):
    monkeypatch.setattr(openrouter, "ATTEMPT_SECONDS", 0.02)
    with pytest.raises(RunError, match="timed out"):
        await attest(rig, forever)


async def test_a_run_without_generations_fails(rig):
    with pytest.raises(RunError, match="generation id"):
        await attest(rig, generation(), ["chatcmpl-1"])
