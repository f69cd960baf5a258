"""What OpenCode, Pi, Copilot and Kimi must all do, beyond the conformance suite."""

import asyncio
import json
import shutil
from pathlib import Path

import pytest

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.session import MAIN
from quorum_engine.lab.lab import Lab
from quorum_engine.sandbox.beneath import walk_beneath
from tests.agents.profiles import profiles
from tests.support.conformance import PLUGIN, model_saw, reply, step, tokens_sent
from tests.support.rig import access, make_adapter, rigged, skills_only_plugin
from tests.support.tools import ROOT, until

FAMILIES = ("opencode", "pi", "copilot", "kimi")
MODELS = {
    "openai-chat": "z-ai/glm-5.2",
    "openai-responses": "gpt-5.5",
    "anthropic": "claude-opus-4-8",
    "gemini": "gemini-2.5-pro",
}
SLASH_SKILLS = {
    "opencode": "/debugging",
    "pi": "/skill:debugging",
    "copilot": "/example:debugging",
    "kimi": "/skill:example:debugging",
}


def real(family, *values):
    return pytest.param(family, *values, marks=pytest.mark.needs(family))


def other_wires(family):
    return [api for api in Lab(ROOT).agent(family).apis if api != profiles()[family].credential.api]


@pytest.mark.parametrize(("family", "api"), [real(family, api) for family in FAMILIES for api in other_wires(family)])
async def test_every_wire_works_with_a_plugin_that_has_only_skills(enclosure, tmp_path, family, api):
    steps = [
        step("Write", file_path="notes/a.txt", content="first\n"),
        step("Write", file_path="notes/a.txt", content="one two\n"),
        step("Edit", file_path="notes/a.txt", old_string="two", new_string="2"),
        step("Skill", skill="bare:tidying"),
        reply("Done."),
    ]
    prompt = '@notes "as it is"\n\t--help'
    async with rigged(enclosure, family, steps, api=api, model=MODELS[api], plugin=skills_only_plugin(tmp_path)) as rig:
        result = await rig.turn(prompt)

    assert result.ok and rig.adapter.diagnose(result, rig.trace) is None, result.complaint
    assert (enclosure.workdir / "notes/a.txt").read_text() == "one 2\n"
    assert [call.name for call in rig.trace.calls if call.name != "Bash"][:3] == ["Write", "Write", "Edit"]
    assert [model_saw(rig.script, text) for text in (prompt, "Use to tidy up.", "Put each thing")] == [True] * 3
    assert rig.adapter.plugin_problem() is None
    sent = tokens_sent(rig.script, side=True)
    assert (rig.trace.tokens.total, rig.trace.tokens.output) == (sent.total, sent.output)
    assert sum(entry.stat().st_size for _, entry in walk_beneath(enclosure.home)) < 8 << 20


@pytest.mark.parametrize("family", [real(family) for family in FAMILIES])
async def test_the_console_names_a_skill_and_gets_past_a_failed_turn(enclosure, family):
    async def conversation(user):
        await user.reach("idle")
        await user.say(f"{SLASH_SKILLS[family]} at once")
        await user.reach("idle")
        rig.script.fail_with(400)
        await user.say("Now look at @seed.txt")
        await user.reach("idle")

    (enclosure.workdir / "seed.txt").touch()
    async with rigged(enclosure, family, [reply("Loaded."), reply("Never said.")], plugin=PLUGIN) as rig:
        await rig.converse(conversation)
        await rig.capture.finish()

    assert [(call.name, call.arguments["skill"].split(":")[-1]) for call in rig.trace.calls] == [("Skill", "debugging")]
    assert [prompt.text.strip() for prompt in rig.trace.prompts][1:] == ["Now look at @seed.txt"]
    assert rig.trace.last_failure.status == 400


@pytest.mark.parametrize("family", [real(family) for family in ("copilot", "kimi")])
async def test_a_background_subagent_counts_as_working_until_its_parent_has_answered(enclosure, family):
    child = [step("Bash", command="until [ -e go ]; do sleep 0.1; done"), reply("The child is done.")]
    steps = [step("Agent", child, prompt="Wait until the file go exists.", run_in_background=True), reply("Started.")]

    async def conversation(user):
        await user.reach("idle")
        await user.say("Delegate it.")
        await until(lambda: user.trace.replies and any(call.thread != MAIN for call in user.trace.calls))
        assert await user.activity() == "working"
        (user.workdir / "go").touch()
        await user.reach("idle")

    async with rigged(enclosure, family, steps) as rig:
        await rig.converse(conversation)
        await rig.capture.finish()

    assert len(rig.trace.replies) == 2


@pytest.mark.parametrize("family", [real(family) for family in FAMILIES])
async def test_a_command_that_is_killed_is_still_a_call(enclosure, family):
    async with rigged(enclosure, family, [step("Bash", command="touch begun; sleep 600"), reply("Slept.")]) as rig:
        turn = asyncio.create_task(rig.turn("Run it."))
        await until((enclosure.workdir / "begun").exists)
        turn.cancel()
        await asyncio.wait([turn])
        await rig.capture.finish()

    assert [call.name for call in rig.trace.calls] == ["Bash"]
    assert (rig.trace.last_failure, rig.trace.unreadable) == (None, [])


def signed_in(family, token):
    return {
        "opencode": {"anthropic": {"type": "api", "key": token}},
        "pi": {"anthropic": {"type": "oauth", "access": token, "refresh": "unused", "expires": 4e12}},
        "kimi": {"access_token": token, "refresh_token": "unused", "expires_at": 4e9, "expires_in": 3600},
    }[family]


@pytest.mark.parametrize(
    ("family", "api"), [real("opencode", "anthropic"), real("pi", "anthropic"), real("kimi", "openai-chat")]
)
async def test_a_login_is_used_and_its_absence_is_an_auth_failure(enclosure, family, api):
    fields = {"auth": "oauth", "provider": "anthropic", "model": MODELS[api], "api": api}
    async with rigged(enclosure, family, [reply("Hello.")], **fields) as rig:
        assert rig.adapter.diagnose(await rig.turn("Anyone there?"), rig.trace).status == 401
        (login,) = access(family, base_url=rig.script.url, **fields).logins
        (enclosure.home / login.target).parent.mkdir(parents=True, exist_ok=True)
        (enclosure.home / login.target).write_text(json.dumps(signed_in(family, rig.script.key)))
        result = await rig.turn("Say hello.")

    assert result.ok, result.complaint
    assert rig.trace.replies[-1].text == "Hello."


@pytest.mark.parametrize("family", [real(family) for family in ("opencode", "kimi")])
async def test_a_long_wait_for_the_provider_shows_while_it_lasts(enclosure, family):
    async with rigged(enclosure, family, [reply("Hello.")]) as rig:
        rig.script.fail_with(429, 3600)
        tasks = [asyncio.create_task(work) for work in (rig.turn("Say hello."), rig.capture.follow())]
        try:
            failure = await until(lambda: rig.trace.last_failure)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    assert failure.retrying


@pytest.mark.parametrize(
    ("family", "operator", "source"),
    [
        ("pi", {}, "/operator/.pi/agent/auth.json"),
        ("pi", {"PI_OAUTH_HOME": "/logins"}, "/logins/agent/auth.json"),
        ("kimi", {}, "/operator/.kimi-code/credentials/kimi-code.json"),
        ("kimi", {"KIMI_OAUTH_HOME": "/logins"}, "/logins/credentials/kimi-code.json"),
        ("opencode", {}, "/operator/.local/share/opencode/auth.json"),
        ("opencode", {"XDG_DATA_HOME": "/logins"}, "/logins/opencode/auth.json"),
    ],
)
def test_a_login_is_taken_from_where_the_operator_keeps_it(family, operator, source):
    needs = access(family, {"HOME": "/operator", **operator}, auth="oauth", provider="openai")

    assert ([login.source for login in needs.logins], needs.key_variables) == ([Path(source)], ())


@pytest.mark.parametrize(
    ("family", "fields", "words"),
    [
        ("pi", {"auth": "oauth"}, "needs `provider`"),
        ("opencode", {"auth": "subscription"}, "needs `provider`"),
        ("pi", {"api": "mantle", "region": "us-east-1"}, "not mantle"),
        ("copilot", {"api": "gemini"}, "not gemini"),
        ("copilot", {"auth": "bedrock-bearer"}, "not bedrock-bearer"),
        ("kimi", {"auth": "bedrock-bearer"}, "not bedrock-bearer"),
        ("kimi", {}, "needs `base_url`"),
    ],
)
def test_a_credential_that_the_cli_cannot_use_is_refused(family, fields, words):
    with pytest.raises(ConfigError, match=words):
        access(family, **fields)


@pytest.mark.parametrize("family", ["opencode", "pi", real("copilot"), "kimi"])
async def test_an_installation_that_is_gone_or_empty_is_a_plugin_problem(open_enclosure, tmp_path, family):
    adapter = make_adapter(open_enclosure, family, plugin=skills_only_plugin(tmp_path))
    await adapter.provision()
    assert adapter.plugin_problem() is None

    (tmp_path / "empty").mkdir()
    assert make_adapter(open_enclosure, family, plugin=tmp_path / "empty").plugin_problem()
    assert make_adapter(open_enclosure, family).plugin_problem() == "the run has no plugin"
    shutil.rmtree(open_enclosure.home)
    assert adapter.plugin_problem()
