"""A rehearsed conversation on each agent's interactive UI, from the first key to the judgement."""

import orjson
import pytest

from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.run import Grader
from quorum_engine.drivers import rehearsal
from quorum_engine.drivers.rehearsal import call
from tests.agents.profiles import profiles
from tests.support.conformance import Subject, explain, model_saw, reply, step
from tests.support.qa import FINISH, Qa, cause_of, minutes_of, send

GRADER = Grader(
    credential_name="qa", credential=Credential(model="claude-sonnet-5", harnesses=("qa",), api="anthropic")
)
LINES = "".join(f'{number}. It\'s "item" {number} é, with $HOME, `code` and a \\ in it.\n' for number in range(92))
TURNS = [f"Work through this list.\n\n{LINES}That is all.", "- and then\n  the second message"]


@pytest.mark.parametrize(
    "family",
    [
        pytest.param(family, marks=pytest.mark.needs("git", *([] if profile.stand_in else [family])))
        for family, profile in profiles().items()
    ],
)
async def test_two_turns_a_long_message_and_a_menu(family, tmp_path):
    profile = profiles()[family]
    menus = [step("AskUserQuestion", question="Which colour?", options=["Crimson", "Blue"])] * profile.questions
    steps = [step("Bash", command="touch a.txt"), reply("The list is done."), *menus, reply("The second is done.")]

    ran = await Subject(family, profile, tmp_path).run(TURNS, steps, "file-exists a.txt", driver="qa", grader=GRADER)

    assert (ran.verdict.final, ran.verdict.gauntlet and ran.verdict.gauntlet.status) == ("pass", "pass"), explain(ran)
    assert len(TURNS[0].encode()) > 5000
    assert [prompt.text for prompt in ran.trace.prompts] == TURNS
    assert all(model_saw(ran.script, turn) for turn in TURNS) and not model_saw(ran.script, "<pasted_content id")
    events = [orjson.loads(line) for line in (minutes_of(ran.run_dir) / "run.jsonl").read_bytes().splitlines()]
    calls = [event["name"] for event in events if event["type"] == "tool_call"]
    assert calls == ["send", "send", *["answer"] * len(menus), "finish", "report"]
    told = [event["text"] for event in events if event["type"] == "tool_result"]
    assert "The list is done." in told[0] and "The second is done." in told[-2]
    if menus:
        assert "Blue" in told[1].partition("Its screen:")[2]
    if profile.console:
        assert "The second is done." in (ran.run_dir / "screen.txt").read_text()


@pytest.mark.needs("git", "claude")
async def test_own_words_in_a_menu_an_interrupt_and_a_slash_command(tmp_path, monkeypatch):
    turns = ["Pick a colour for the door.", "Start the long job, please.", "Leave that, and say so."]
    qa = Qa(tmp_path)
    qa.user = [
        *(send(turns[0]), send("Too early."), call("answer", option=3, text="Sea green")),
        *(send(turns[1], wake_on_tool="Bash"), call("interrupt"), send(turns[2])),
        *(send("/help"), call("press", keys=["escape"]), FINISH),
    ]
    monkeypatch.setattr(rehearsal, "scripted_user", lambda _: qa)
    steps = [step("AskUserQuestion", question="Which?", options=["Red", "Blue"]), reply("Chosen.")]
    steps += [step("Bash", command="sleep 600"), reply("Never said."), reply("Left.")]

    ran = await Subject("claude", profiles()["claude"], tmp_path).run(turns, steps, driver="qa", grader=GRADER)

    assert ran.verdict.final == "pass", explain(ran)
    assert "A menu is open" in qa.user_requests[2].last_result and model_saw(ran.script, "Sea green")
    assert [prompt.text for prompt in ran.trace.prompts][:3] == turns
    assert [said.text for said in ran.trace.replies] == ["Chosen.", "Left."]


@pytest.mark.needs("git", "claude")
async def test_the_agents_provider_trouble_ends_the_conversation(tmp_path):
    subject = Subject("claude", profiles()["claude"], tmp_path)

    ran = await subject.run(
        ["Say hello."], [reply("Hello.")], driver="qa", grader=GRADER, on_script=lambda script: script.fail_with(429, 1)
    )

    assert cause_of(ran.verdict) == ("indeterminate", "rate-limited"), explain(ran)
    assert not ran.verdict.gradable


@pytest.mark.needs("git", "claude")
async def test_the_user_is_not_woken_while_a_background_subagent_works(tmp_path, monkeypatch):
    qa = Qa(tmp_path)
    qa.user = [send("Hand the slow job to a subagent."), FINISH]
    monkeypatch.setattr(rehearsal, "scripted_user", lambda _: qa)
    slow = [step("Bash", command="sleep 3; touch a.txt"), reply("The child is done.")]
    steps = [step("Agent", slow, prompt="Do the slow job.", run_in_background=True), reply("It is running.")]

    ran = await Subject("claude", profiles()["claude"], tmp_path).run(
        ["Hand the slow job to a subagent."], steps, "file-exists a.txt", driver="qa", grader=GRADER
    )

    assert ran.verdict.final == "pass", explain(ran)
    told = qa.user_requests[1].last_result
    assert len(qa.user_requests) == 2 and "has ended its turn" in told and "a subagent called Bash" in told
