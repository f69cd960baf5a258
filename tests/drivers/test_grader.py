import pytest

from quorum_engine.campaign.grader import choose_grader
from quorum_engine.contracts.suite import Suite
from quorum_engine.drivers.sdk.dialogue import Dialogue
from quorum_engine.lab.lab import Lab
from quorum_engine.runner.keys import grader_variables
from tests.support.gateway import REAL_KEY, answering, rigged
from tests.support.labs import refusal, write

KEYS = {"ANTHROPIC_API_KEY": "k", "OPENAI_API_KEY": "k"}
OWN = """
own: {model: gpt-5.5, harnesses: [pi], prices: {input: 1, output: 2}}
login: {model: gpt-5.5, harnesses: [codex], auth: subscription}
"""


@pytest.fixture
def choose(tmp_path):
    def chosen(env, settings=None, driver="qa", **suite):
        lab = Lab(write(tmp_path, {"credentials.yaml": OWN, "quorum.yaml": settings}))
        lab.environment = {"PATH": str(tmp_path), **env}
        return choose_grader(lab, Suite(**suite), {driver})

    return chosen


@pytest.mark.parametrize(
    ("env", "variable", "url"),
    [
        (KEYS, "ANTHROPIC_API_KEY", None),
        (
            KEYS | {"ANTHROPIC_AUTH_TOKEN": "t", "ANTHROPIC_BASE_URL": "http://a.test"},
            "ANTHROPIC_AUTH_TOKEN",
            "http://a.test",
        ),
        (KEYS | {"ANTHROPIC_AUTH_TOKEN": "t", "CLAUDE_CODE_OAUTH_TOKEN": "o"}, "ANTHROPIC_AUTH_TOKEN", None),
        (KEYS | {"CLAUDE_CODE_OAUTH_TOKEN": "o"}, "ANTHROPIC_API_KEY", None),
        ({"CLAUDE_CODE_OAUTH_TOKEN": "o"}, "CLAUDE_CODE_OAUTH_TOKEN", None),
        (
            {"QUORUM_GRADER_SOURCE_MODE": "appliance-scoped", "QUORUM_GRADER_ANTHROPIC_API_KEY": "k"}
            | {"ANTHROPIC_AUTH_TOKEN": "t", "ANTHROPIC_BASE_URL": "http://a.test"},
            "QUORUM_GRADER_ANTHROPIC_API_KEY",
            None,
        ),
    ],
)
def test_the_default_grader(choose, env, variable, url):
    grader = choose(env)

    assert (grader.credential.model, grader_variables(grader)) == ("claude-sonnet-5", (variable,))
    assert grader.credential.base_url == url


def test_gauntlet_takes_a_subscriptions_token_first(choose, tmp_path):
    (tmp_path / "gauntlet").touch(0o755)

    assert choose(KEYS | {"CLAUDE_CODE_OAUTH_TOKEN": "o"}, driver="gauntlet").credential.auth == "oauth"


def test_flags_beat_settings_and_a_model_does_not_inherit_anothers_prices(choose):
    settings = "grader: {credential: own, model: gpt-5.6-sol}"

    assert (choose(KEYS, settings).credential.model, choose(KEYS, settings).credential.prices) == ("gpt-5.6-sol", None)
    assert choose(KEYS, settings, grader_model="gpt-5.5").credential.prices.input == 1
    assert choose(KEYS, settings, grader_credential="opus").credential.model == "claude-opus-4-8"


def test_a_rehearsal_needs_no_key(choose):
    assert choose({}, rehearse=True).credential.api == "anthropic"


@pytest.mark.parametrize(
    ("env", "options", "message"),
    [
        ({"ANTHROPIC_API_KEY": " "}, {}, "ANTHROPIC_API_KEY is not set for the QA agent"),
        (KEYS | {"QUORUM_GRADER_SOURCE_MODE": "appliance-scoped"}, {}, "QUORUM_GRADER_ANTHROPIC_API_KEY is not set"),
        (KEYS | {"QUORUM_GRADER_SOURCE_MODE": "other"}, {}, "must be appliance-scoped"),
        (KEYS | {"ANTHROPIC_BASE_URL": "a.test"}, {}, "ANTHROPIC_BASE_URL: must be an http(s) URL"),
        (KEYS, {"grader_credential": "owm"}, "unknown credential"),
        (KEYS, {"grader_credential": "login"}, "needs a key"),
        (KEYS, {"grader_model": " "}, "--grader-model"),
        (KEYS, {"driver": "gauntlet"}, "gauntlet is not on PATH"),
        (KEYS, {"driver": "gauntlet", "grader_credential": "own"}, "only the anthropic API"),
    ],
)
def test_an_unusable_grader_is_refused(choose, env, options, message):
    assert message in refusal(lambda: choose(env, **options))


@pytest.mark.parametrize(
    ("api", "fields", "header"),
    [
        ("anthropic", {}, "x-api-key"),
        ("anthropic", {"api_key_env": "ANTHROPIC_AUTH_TOKEN"}, "authorization"),
        ("anthropic", {"auth": "oauth"}, "authorization"),
        ("openai-chat", {}, "authorization"),
    ],
)
async def test_a_provider_gets_its_key_and_nothing_from_the_environment(monkeypatch, api, fields, header):
    for name in ("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS", "OPENAI_ORG_ID", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "X-Own: ambient")
    received = {}

    async def respond(request):
        received.update((name.lower(), value) for name, value in request.headers.items())
        return await answering(status=400)(request)

    async with rigged() as rig:
        dialogue = Dialogue(await rig.mocked(api, respond, **fields), "Be brief.", {})
        dialogue.tell("Hello.")
        with pytest.raises(Exception, match="400"):
            await dialogue.reply()
        await dialogue.close()

    assert [name for name, value in received.items() if REAL_KEY in value] == [header]
    assert "ambient" not in str(received)
    assert ("oauth" in received.get("anthropic-beta", "")) == ("auth" in fields)
