import pytest

from quorum_engine.contracts.credential import Credential
from quorum_engine.gateway.models import is_related
from tests.support.gateway import APIS, LABELS, MODELS


def credential(model, **fields):
    return Credential(model=model, harnesses=("any",), **fields)


@pytest.mark.parametrize(
    ("asked", "answered"),
    [
        ("sonnet", "claude-sonnet-5"),
        ("opus[1m]", "claude-opus-4-8"),
        ("claude-haiku-4-5", "claude-haiku-4-5-20251001"),
        ("claude-haiku-4-5-20251001", "claude-haiku-4-5@20251001"),
        ("claude-opus-4-0", "claude-opus-4-20250514"),
        ("us.anthropic.claude-opus-4-8-v1:0", "claude-opus-4-8"),
        ("anthropic/claude-opus-4.8", "anthropic/claude-4.8-opus-20260528"),
        ("gpt-5.5", "gpt-5.5-2026-04-23"),
        ("gpt-4", "gpt-4-0613"),
        ("z-ai/glm-5.2", "GLM-5.2"),
        ("glm-5.2-fp8", "zai-org/GLM-5.2"),
        ("z-ai/glm-5.2:free", "z-ai/glm-5.2-20260616"),
        ("gemini-2.5-pro", "models/gemini-2.5-pro-preview-05-06"),
        ("gemini-2.0-flash", "gemini-2.0-flash-001"),
        ("gemini-flash-latest", "gemini-3.5-flash"),
        ("k3", "kimi-k3"),
        ("qwen3-coder-480b-a35b", "Qwen/Qwen3-Coder-480B-A35B-Instruct"),
        ("openrouter/auto", "openai/gpt-5.5"),
        ("opusplan", "claude-sonnet-5"),
        ("gemma4", "gemma4:latest"),
    ],
)
def test_related(asked, answered):
    assert is_related(credential(asked), answered)


@pytest.mark.parametrize(
    ("asked", "answered"),
    [
        ("gpt-5.5", "gpt-5.5-mini"),
        ("gpt-5.5-mini", "gpt-5.5"),
        ("gpt-5", "gpt-5.5"),
        ("gpt-5.1", "gpt-5.10"),
        ("gpt-4", "gpt-4o"),
        ("claude-opus-4-8", "claude-opus-5"),
        ("claude-opus-4", "claude-opus-4-8"),
        ("claude-opus-4-5", "claude-opus-5-4"),
        ("sonnet", "claude-haiku-4-5"),
        ("gemini-flash-latest", "gemini-3.5-flash-lite"),
        ("gemma4:e4b", "gemma4:e2b"),
        ("deepseek-v3", "deepseek-v4"),
        ("opusplan", "claude-haiku-4-5"),
        ("model-a", "model-b"),
        ("claude", "gpt-5.5"),
    ],
)
def test_unrelated(asked, answered):
    assert not is_related(credential(asked), answered)


def test_a_credential_can_give_other_names():
    assert is_related(credential("openrouter/@preset/fast", labels=LABELS), "z-ai/glm-5.2-20260616")
    assert is_related(credential("my-deployment", answers_as=("gpt-5.5",)), "gpt-5.5-2026-04-23")


@pytest.mark.parametrize("api", APIS)
async def test_an_unrelated_answer_is_fatal_and_still_paid_for(rig, api):
    tap, script = await rig.scripted(api)
    script.answer_as = "claude-haiku-4-5"
    await rig.ask(tap)
    assert tap.fatal.cause == "wrong-model" and tap.wrong_model() is tap.fatal
    assert MODELS[api] in tap.fatal.message and "claude-haiku-4-5" in tap.fatal.message
    assert [charge.model for charge in tap.charges] == ["claude-haiku-4-5"]


async def test_subagents_and_titles_may_use_a_smaller_model(rig):
    tap, _ = await rig.scripted("anthropic")
    await rig.ask(tap, model="claude-haiku-4-5", tools=False)
    await rig.ask(tap)
    await rig.ask(tap, model="claude-haiku-4-5")
    assert (tap.wrong_model(), tap.models) == (None, ["claude-haiku-4-5", "claude-opus-4-8"])


async def test_a_conversation_that_never_used_the_credentials_model(rig):
    tap, _ = await rig.scripted("anthropic")
    assert tap.wrong_model() is None
    await rig.ask(tap, tools=False)
    await rig.ask(tap, model="claude-sonnet-5")
    assert tap.fatal is None
    assert "claude-opus-4-8" in tap.wrong_model().message and "claude-sonnet-5" in tap.wrong_model().message
