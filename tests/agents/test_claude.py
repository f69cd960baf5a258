"""What only Claude Code has. The conformance suite covers the rest."""

import asyncio

import pytest

from quorum_engine.agents.claude.adapter import ClaudeAdapter
from quorum_engine.agents.claude.toolbox import ClaudeToolbox
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.session import MAIN
from quorum_engine.contracts.solution import Solution
from quorum_engine.gateway.scripted.model import ScriptedModel
from tests.agents.profiles.claude import PROFILE
from tests.support.conformance import PLUGIN, Subject, explain, model_saw, reply, step, write_scenario
from tests.support.runs import run_once
from tests.support.tools import until
from tests.support.typist import converse

CONFIG = AgentConfig(name="claude", runtime_family="claude", api_key_env="ANTHROPIC_API_KEY")
real = pytest.mark.needs("git", "claude")


@pytest.fixture
def claude(tmp_path):
    folder = tmp_path / "it's a lab"
    folder.mkdir()
    return Subject("claude", PROFILE, folder)


def credential(**fields):
    return Credential(**{"model": "claude-opus-4-8", "harnesses": ("claude",), "api": "anthropic", **fields})


@real
@pytest.mark.parametrize(
    ("fields", "variable"),
    [
        ({"auth": "oauth"}, "CLAUDE_CODE_OAUTH_TOKEN"),
        ({"api": "mantle", "auth": "bedrock-bearer", "region": "us-east-1"}, "AWS_BEARER_TOKEN_BEDROCK"),
        ({"api_key_env": "OTHER_KEY"}, "OTHER_KEY"),
    ],
    ids=["oauth", "mantle", "api-key"],
)
async def test_a_live_run_signs_in_with_its_own_credential_alone(tmp_path, fields, variable):
    steps, provider = [step("Bash", command="env > env.txt"), reply("Done.")], ScriptedModel()
    script = await provider.enrol(Solution(steps=steps), ClaudeToolbox(), api="anthropic", cwd=tmp_path.cwd, prompts=[])
    scenario = write_scenario(tmp_path, ["Go."], steps, "file-exists env.txt")
    env = {"ANTHROPIC_API_KEY": "sk-dummy-another-key", variable: script.key}
    try:
        chosen = credential(base_url=script.url, **fields)
        ran = await run_once(tmp_path, scenario, "claude", credential=chosen, env=env, rehearse=False)
    finally:
        await provider.close()

    assert ran.verdict.final == "pass", explain(ran)
    assert "sk-dummy-another-key" not in (ran.workdir / "env.txt").read_text()
    assert script.key not in (ran.workdir / "env.txt").read_text()


def test_a_subscription_borrows_the_operators_login(tmp_path):
    (login,) = ClaudeAdapter.access(CONFIG, credential(auth="subscription"), {"HOME": str(tmp_path)}).logins

    assert login.source == tmp_path / login.target == tmp_path / ".claude/.credentials.json"


def test_another_wire_api_is_refused():
    with pytest.raises(ConfigError, match="not openai-chat"):
        ClaudeAdapter.access(CONFIG, credential(api="openai-chat"), {})


@real
async def test_a_solution_that_changes_files_unread_can_be_rehearsed(claude):
    steps = [
        step("Edit", file_path="seed.txt", old_string="seed", new_string="grown"),
        step("Bash", command="echo old > other.txt"),
        step("Write", file_path="other.txt", content="new\n"),
        step("AskUserQuestion", question="Good?", options=["Yes", "No"]),
        reply("Done."),
    ]
    post = "file-contains seed.txt grown\nfile-contains other.txt new\ncheck-transcript tool-called AskUserQuestion"

    ran = await claude.run(["Go."], steps, post)

    assert ran.verdict.final == "pass", explain(ran)


@real
async def test_a_skill_named_in_the_prompt_counts_as_called(claude):
    post = "check-transcript skill-called example:debugging"

    ran = await claude.run(["/example:debugging the parser"], [reply("Done.")], post, plugin=PLUGIN)

    assert ran.verdict.final == "pass", explain(ran)
    assert ran.trace.prompts[0].text == "/example:debugging the parser"


@real
@pytest.mark.parametrize("manifest", [None, "{}"])
async def test_a_folder_that_is_no_plugin_is_not_installed(claude, tmp_path, manifest):
    (tmp_path / "plugin/.claude-plugin").mkdir(parents=True)
    if manifest:
        (tmp_path / "plugin/.claude-plugin/plugin.json").write_text(manifest)

    ran = await claude.run(["Go."], [reply("Done.")], "bootstrap-installed", plugin=tmp_path / "plugin")

    assert ran.verdict.final != "pass"
    assert ".claude-plugin/plugin.json" in ran.verdict.checks[-1].detail


@real
async def test_the_console_takes_what_pasting_would_change(claude, monkeypatch):
    turns = ["all:\n\tmake it", "! is not a command", "it ends in \\", "x" * 5000]

    async def conversation(user):
        for turn in turns:
            await user.reach("idle")
            await user.say(turn)
        await user.reach("idle")

    converse(monkeypatch, conversation)
    ran = await claude.run(turns, [reply(f"Reply {number}.") for number in range(len(turns))])

    assert [prompt.text for prompt in ran.trace.prompts] == turns, explain(ran)
    assert all(model_saw(ran.script, turn) for turn in turns)
    assert not model_saw(ran.script, "<pasted_content id")


@real
async def test_without_a_status_file_a_menu_is_known_by_its_footer(claude, monkeypatch):
    async def conversation(user):
        await user.reach("idle")
        await user.say("Ask me.")
        await user.reach("asking")
        await until(lambda: user.trace.replies or user.terminal.press("enter"))  # a key that comes too early is dropped

    monkeypatch.setattr("quorum_engine.agents.claude.console.ClaudeConsole._sessions", lambda self: [])
    converse(monkeypatch, conversation)
    steps = [step("AskUserQuestion", question="Which?", options=["Red", "Blue"]), reply("Chosen.")]

    ran = await claude.run(["Ask me."], steps)

    assert ran.verdict.final == "pass", explain(ran)


@real
@pytest.mark.parametrize("status_file", [True, False], ids=["status-file", "screen"])
async def test_the_console_waits_for_a_background_subagent_but_not_for_a_server(claude, monkeypatch, status_file):
    waiting = [step("Bash", command="touch started; until [ -e go ]; do sleep 0.1; done"), reply("The child is done.")]
    steps = [
        step("Bash", command="sleep 600", run_in_background=True),
        step("Agent", waiting, prompt="Wait until the file named go exists.", run_in_background=True),
        reply("Both are running."),
    ]

    async def conversation(user):
        await user.reach("idle")
        await user.say("Start both.")
        await until(lambda: user.trace.replies and (user.workdir / "started").exists())
        await until(lambda: "esc to interrupt" not in user.terminal.text)
        for _ in range(10):
            assert await user.activity() == "working", user.terminal.text
            await asyncio.sleep(0.05)
        (user.workdir / "go").touch()
        await user.reach("idle")
        assert any(getattr(e, "text", "") == "The child is done." and e.thread != MAIN for e in user.trace.events)

    if not status_file:
        monkeypatch.setattr("quorum_engine.agents.claude.console.ClaudeConsole._sessions", lambda self: [])
    converse(monkeypatch, conversation)
    ran = await claude.run(["Start both."], steps)

    assert ran.verdict.final == "pass", explain(ran)
    assert len(ran.trace.prompts) == 1
