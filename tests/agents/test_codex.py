import asyncio
import os
import shutil
import tomllib
from dataclasses import replace

import pytest

from quorum_engine.agents.adapter import Endpoint
from quorum_engine.agents.codex.toolbox import CodexToolbox
from quorum_engine.contracts.errors import ConfigError, RunError
from quorum_engine.contracts.session import Result, Spawned
from quorum_engine.sandbox.spawn import Completed
from quorum_engine.trace.trace import Trace
from tests.support.conformance import PLUGIN, model_saw, reply, step
from tests.support.events import doings, of_kind
from tests.support.rig import access, make_adapter, rigged, skills_only_plugin

real = pytest.mark.needs("codex")
API = "openai-responses"


async def configured(enclosure, fragment=None, **options):
    adapter = make_adapter(enclosure, "codex", **{"api": API, **options})
    spec, folder = adapter.seat.spec, enclosure.run_dir.parent
    if fragment is not None:
        (folder / "codex.config.toml").write_bytes(fragment.encode())
    adapter.seat.spec = spec.model_copy(update={"scenario": spec.scenario.model_copy(update={"path": folder})})
    await adapter.provision()
    adapter.prepare()
    return adapter, tomllib.loads((enclosure.home / ".codex/config.toml").read_text())


@pytest.mark.parametrize(
    ("operator", "folder"),
    [({}, "/me/.codex"), ({"CODEX_HOME": "/a"}, "/a"), ({"CODEX_HOME": "/a", "CODEX_AUTH_HOME": "/b"}, "/b")],
)
def test_a_subscription_borrows_the_operators_login(operator, folder):
    (login,) = access("codex", {"HOME": "/me", **operator}, auth="subscription").logins

    assert (str(login.source), login.target) == (f"{folder}/auth.json", ".codex/auth.json")


def test_keys_are_for_the_responses_api_or_bedrock():
    assert access("codex", api=API).key_variables == ("OPENAI_API_KEY",)
    assert access("codex", api="mantle", region="r").key_variables == ("AWS_BEARER_TOKEN_BEDROCK",)
    with pytest.raises(ConfigError, match="not openai-chat"):
        access("codex")


@real
async def test_a_scenario_sets_anything_but_the_arms_model(open_enclosure):
    fragment = '\ufeffmodel = "other"\r\nmodel_context_window = 9000\r\n[features]\r\nhooks = false\r\n'

    adapter, config = await configured(open_enclosure, fragment, endpoint=Endpoint(API, None, "sk-secret"))

    assert (config["model"], config["model_context_window"]) == ("some-model", 9000)
    assert config["features"] == {"hooks": False, "fast_mode": False, "unbounded_connection_retries": False}
    assert "sk-secret" not in f"{config} {adapter.headless('Hi.', 0).argv}"


async def test_a_broken_scenario_file_is_named(open_enclosure):
    with pytest.raises(RunError, match=r"codex\.config\.toml: .*line 1"):
        await configured(open_enclosure, "model = \n")


@real
@pytest.mark.parametrize(
    ("options", "provider", "model"),
    [
        ({"auth": "subscription", "model": "gpt-4o"}, None, None),
        ({"auth": "subscription", "model": "gpt-5.5"}, None, "gpt-5.5"),
        (
            {"api": "mantle", "region": "us-east-1", "endpoint": Endpoint("mantle", None, "k")},
            "amazon-bedrock",
            "some-model",
        ),
    ],
)
async def test_codex_accepts_the_settings_for_a_login_and_for_bedrock(open_enclosure, options, provider, model):
    adapter, config = await configured(open_enclosure, **options)

    launch = replace(adapter.headless("", 0), argv=("codex", "features", "list"))
    result = await adapter.run_to_end(launch, lambda _: None)

    assert result.ok, result.complaint
    assert (config.get("model_provider"), config.get("model")) == (provider, model)


@real
async def test_a_damaged_install_is_a_plugin_problem(open_enclosure):
    adapter, _ = await configured(open_enclosure, plugin=PLUGIN)
    assert adapter.plugin_problem() is None

    shutil.rmtree(next(open_enclosure.home.rglob("skills/debugging")))
    assert "debugging" in adapter.plugin_problem()
    (open_enclosure.home / ".codex/config.toml").write_text("not toml")
    assert "does not enable example@" in adapter.plugin_problem()


def test_a_failure_that_is_only_printed_is_still_diagnosed(open_enclosure):
    adapter = make_adapter(open_enclosure, "codex")
    failed = b'{"type":"turn.failed","error":{"message":"unexpected status 401 Unauthorized"}}\n'
    retried = b'{"type":"error","message":"unexpected status 429"}\n{"type":"turn.completed"}\n'

    assert adapter.diagnose(Completed(1, failed), Trace()).status == 401
    assert adapter.diagnose(Completed(0, retried), Trace()) is None


@real
@pytest.mark.parametrize("model", ["gpt-6.2-sol", "gpt-5.5", "unlisted-model"])
async def test_every_tool_mode_gives_the_same_trace(enclosure, tmp_path, monkeypatch, model):
    monkeypatch.setattr("quorum_engine.agents.codex.toolbox._LONGEST_WAIT_MS", 500)
    slow, file = 'sleep 1; echo "$PATH"', str(enclosure.workdir / "a.txt")
    steps = [
        step("Write", file_path="a.txt", content="one\n"),
        step("Edit", file_path="a.txt", old_string="one", new_string="two"),
        step("Bash", command=slow),
        step("Agent", [step("Bash", command="cp a.txt b.txt"), reply("Copied.")], prompt="Copy a.txt to b.txt for me."),
        reply("Done."),
    ]
    async with rigged(enclosure, "codex", steps, api=API, model=model, plugin=skills_only_plugin(tmp_path)) as rig:
        result = await rig.turn("Read @a.txt with $bare:tidying")

    assert result.ok, result.complaint
    assert (enclosure.workdir / "b.txt").read_text() == "two\n"
    assert [doing for doing in doings(rig.trace) if doing[1]] == [
        ("Skill", "bare:tidying"),
        ("Write", file),
        ("Edit", file),
        ("Bash", slow),
        ("Agent", "Copy a.txt to b.txt for me."),
        ("Bash", "cp a.txt b.txt"),
    ]
    copying = [call.thread for call in rig.trace.calls if call.arguments.get("command") == "cp a.txt b.txt"]
    assert [link.thread for link in of_kind(rig.trace, Spawned)] == copying
    assert any(os.environ["PATH"] in result.text for result in of_kind(rig.trace, Result))
    assert model_saw(rig.script, "Put each thing in its place.")
    assert rig.adapter.plugin_problem() is None


@real
async def test_the_console_keeps_its_model_and_outlasts_a_failure_and_a_background_subagent(enclosure, monkeypatch):
    calls = CodexToolbox.calls
    monkeypatch.setattr(CodexToolbox, "calls", lambda *given: calls(*given)[:1])  # a spawn with no wait after it
    child = [step("Bash", command="until [ -e go ]; do sleep 0.1; done"), reply("Waited.")]
    steps = [step("Agent", child, prompt="Wait for the file named go, then report."), reply("It is running.")]
    messages = ["!not a command", "Start with $PATH and @seed"]
    (enclosure.workdir / "seed.txt").touch()

    async def conversation(user):
        await user.reach("idle")
        rig.script.fail_with(429)
        await user.say(messages[0])
        await user.reach("idle")
        assert rig.trace.last_failure.status == 429

        rig.script.fail_with(429, times=0)
        await user.say(messages[1])
        while "Worked for" not in user.terminal.text:
            assert await user.activity() == "working"
            await asyncio.sleep(0.05)
        assert [await user.activity() for _ in range(3)] == ["working"] * 3
        (enclosure.workdir / "go").touch()
        await user.reach("idle")

    async with rigged(enclosure, "codex", steps, api=API, model="gpt-5.5") as rig:
        await rig.converse(conversation)

    assert any(getattr(event, "text", None) == "Waited." for event in rig.trace.events)
    assert [prompt.text for prompt in rig.trace.prompts] == messages
    assert {usage.model for usage in rig.trace.usage.values()} == {"gpt-5.5"}
