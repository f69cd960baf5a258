"""What every agent family must do: its real CLI, in the sandbox, through the gateway, against the scripted model."""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import replace

import psutil
import pytest

from quorum_engine.contracts.session import MAIN, Result, Spawned
from quorum_engine.operations.traces import open_log, summarise
from quorum_engine.sandbox.beneath import read_beneath, walk_beneath
from tests.agents.profiles import profiles
from tests.support.conformance import OPERATOR_KEY, PLUGIN, Subject, explain, model_saw, reply, step, tokens_sent
from tests.support.runs import Ran
from tests.support.tools import until
from tests.support.typist import converse

PROFILES = profiles()
AWKWARD = 'It\'s "quoted", $HOME `id` \\n {prompt} 100% é 日本語\n\n\tan indented line\n'
SUBTASK = "Write the word delegated into child.txt, and report back."


def families(wanted=lambda profile: True):
    cases = [
        pytest.param(family, marks=pytest.mark.needs("git", *([] if profile.stand_in else [family])))
        for family, profile in PROFILES.items()
        if wanted(profile)
    ]
    return pytest.mark.parametrize("subject", cases, indirect=True)


@pytest.fixture
def subject(request, tmp_path):
    return Subject(request.param, PROFILES[request.param], tmp_path)


def calls_of(subject, trace):
    return [call for call in trace.calls if call.name not in subject.profile.plumbing]


def assert_tokens_are_those_sent(ran):
    assert replace(ran.trace.tokens, cache_create_1h=0) == replace(
        tokens_sent(ran.script, side=False), cache_create_1h=0
    )
    metered, sent = ran.verdict.economics.coding_agent.tokens, tokens_sent(ran.script, side=True)
    assert (metered.input, metered.cache_read, metered.total) == (sent.input, sent.cache_read, sent.total)


def assert_no_real_key_is_stored(ran):
    for name, entry in walk_beneath(ran.run_dir):
        content = read_beneath(ran.run_dir, name) if entry.stat().st_size < 4 << 20 else b""
        assert ran.script.key.encode() not in content and OPERATOR_KEY.encode() not in content, name


@families()
async def test_a_session_of_several_turns_with_tools_a_skill_and_a_subagent(subject):
    profile = subject.profile
    filler = "".join(f"line {number:06} of the attached text\n" for number in range(profile.longest_prompt // 34))
    turns = ["--help", f"- fix it\n{AWKWARD}and that is all", f"---\ntitle: Front matter\n---\n{filler}The end.\n"]
    steps = [
        {**step("Write", file_path="hello.txt", content="hello world\n"), "say": "Writing the file."},
        step("Read", file_path="hello.txt"),
        step("Edit", file_path="hello.txt", old_string="world", new_string="quorum"),
        step("Bash", command="env > env.txt; cat hello.txt"),
        reply("The file is written."),
        step("Skill", skill="example:debugging"),
        step(
            "Agent", [step("Bash", command="echo delegated > child.txt"), reply("The child is done.")], prompt=SUBTASK
        ),
        reply("The work is delegated."),
        reply("I have read all of it."),
    ]
    post = "bootstrap-installed\ncheck-transcript skill-called example:debugging\nfile-contains child.txt delegated"

    ran = await subject.run(turns, steps, post, plugin=PLUGIN)

    assert ran.verdict.final == "pass", explain(ran)
    trace = ran.trace
    assert (ran.workdir / "hello.txt").read_text() == "hello quorum\n"
    assert not trace.unreadable
    assert [prompt.text for prompt in trace.prompts] == [subject.delivered(turn) for turn in turns]
    assert all(model_saw(ran.script, subject.delivered(turn)) for turn in turns)
    assert trace.replies[-1].text == "I have read all of it."
    assert model_saw(ran.script, "The place where a fault shows"), "the skill's text never reached the model"

    calls = calls_of(subject, trace)
    tools = ["Write", "Read", "Edit", "Bash", "Skill", *(["Agent"] if profile.subagents else []), "Bash"]
    assert [call.name for call in calls] == [profile.canonical.get(tool, tool) for tool in tools]
    for call in calls[:3]:
        assert "hello.txt" in call.arguments["command" if call.name == "Bash" else "file_path"]
    assert calls[3].arguments["command"] == "env > env.txt; cat hello.txt"
    assert any(type(e) is Result and e.call_id == calls[3].id and "hello quorum" in e.text for e in trace.events)
    assert [call.thread != MAIN for call in calls] == [False] * (len(calls) - 1) + [profile.subagents]
    if profile.subagents:
        assert calls[-2].arguments["prompt"] == SUBTASK
        assert [(e.thread, e.call_id) for e in trace.events if type(e) is Spawned] == [(calls[-1].thread, calls[-2].id)]

    assert_tokens_are_those_sent(ran)
    assert "HOME=" in (ran.workdir / "env.txt").read_text()
    assert_no_real_key_is_stored(ran)
    with open_log(ran.run_dir / "raw-sessions") as log:
        kept = summarise(log)
    assert (kept.format, sum(kept.tools.values()), kept.tokens) == (subject.family, len(trace.calls), trace.tokens)


@families()
@pytest.mark.parametrize(
    ("status", "gateway", "cause"),
    [(429, True, "rate-limited"), (401, True, "auth"), (401, False, "auth")],
    ids=["429", "401", "401-without-the-gateway"],
)
async def test_a_provider_failure_is_not_held_against_the_agent(subject, status, gateway, cause):
    def fail(script):
        script.fail_with(status, 1 if status == 429 else None)

    ran = await subject.run(["Say hello."], [reply("Hello.")], gateway=gateway, on_script=fail)

    assert ran.verdict.final == "indeterminate", explain(ran)
    assert ran.verdict.error.cause == cause, explain(ran)
    assert_no_real_key_is_stored(ran)


def sleepers(duration):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] if process.cmdline() == ["sleep", duration] else []
    return found


@families()
async def test_a_stop_ends_the_cli_and_its_children(subject):
    duration = f"600.{secrets.randbelow(10**9)}"
    steps = [step("Bash", command=f"setsid sleep {duration} >/dev/null 2>&1 & sleep {duration}"), reply("Slept.")]
    ran = Ran()
    running = asyncio.create_task(subject.run(["Run the long command."], steps, ran=ran))
    try:
        while not running.done() and len(sleepers(duration)) < 2:
            await asyncio.sleep(0.2)
    finally:
        ran.stop.set()
        await running

    assert (ran.verdict.final, ran.verdict.error and ran.verdict.error.stage) == ("indeterminate", "stopped"), explain(
        ran
    )
    assert not sleepers(duration)
    assert ran.verdict.economics.coding_agent.tokens.total == tokens_sent(ran.script, side=True).total


@families(lambda profile: profile.console)
async def test_the_console_takes_messages_and_tells_what_it_is_doing(subject, monkeypatch):
    lines = "".join(f'{number}. It\'s "item" {number} é, with $HOME, `code` and a \\ in it.\n' for number in range(90))
    turns = [
        f"Work through this list.\n\n{lines}That is all.",
        "- and now\n  the second message",
        "Start the long job.",
    ]
    question = [step("AskUserQuestion", question="Which colour?", options=["Red", "Blue"])]
    steps = [
        step("Bash", command="touch started; until [ -e go ]; do sleep 0.1; done"),
        reply("The list is done."),
        *(question if subject.profile.questions else []),
        reply("The second is done."),
        step("Bash", command="touch again; sleep 600"),
        reply("Never said."),
    ]

    async def conversation(user):
        assert await user.activity() == "starting"
        await user.reach("idle")
        await user.say(turns[0])
        while not (user.workdir / "started").exists():
            assert await user.activity() == "working", user.terminal.text
            await asyncio.sleep(0.05)
        (user.workdir / "go").touch()
        await user.reach("idle")
        assert user.trace.replies[-1].text == "The list is done."

        await user.say(turns[1])
        if subject.profile.questions:
            await user.reach("asking")
            await until(lambda: "Blue" in user.terminal.text)
            while await user.activity() == "asking":
                user.terminal.press("enter")
                await asyncio.sleep(0.5)
        await user.reach("idle")
        assert user.trace.replies[-1].text == "The second is done."

        await user.say(turns[2])
        await until((user.workdir / "again").exists)
        await user.console.interrupt(user.terminal)
        await user.reach("idle")
        await user.console.submit(user.terminal, user.console.quit_command)
        await until(lambda: not user.terminal.process.running)

    converse(monkeypatch, conversation)
    ran = await subject.run(turns, steps, plugin=PLUGIN)

    assert ran.verdict.final == "pass", explain(ran)
    assert [prompt.text for prompt in ran.trace.prompts] == turns
    assert all(model_saw(ran.script, turn) for turn in turns)
    assert_no_real_key_is_stored(ran)
