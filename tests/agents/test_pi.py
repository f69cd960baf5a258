"""What only Pi has."""

import pytest

from quorum_engine.contracts.session import MAIN, Spawned
from quorum_engine.contracts.tokens import Tokens
from tests.support.conformance import model_saw, reply
from tests.support.rig import rigged, trace_of

HEADER = {"type": "session", "id": "parent", "cwd": "/work"}
USAGE = {"input": 10, "output": 5}


def entry(id, role, **message):
    return {"type": "message", "id": id, "timestamp": "2027-01-01T00:00:00Z", "message": {"role": role, **message}}


def calling(id, name, arguments, **more):
    call = {"type": "toolCall", "id": f"call-{id}", "name": name, "arguments": arguments}
    return entry(id, "assistant", content=[call], usage=USAGE, **more)


def test_a_subagent_is_linked_and_counted_once(tmp_path):
    spawn, work = calling("a", "subagent", {"task": "Do it."}), calling("c", "bash", {"command": "ls"})
    result = entry("b", "toolResult", toolName="subagent", toolCallId="call-a", details={"runId": "r1"}, usage=USAGE)
    forked = [{**HEADER, "id": "child", "parentSession": "main.jsonl"}, spawn, work]
    files = {
        "main.jsonl": [HEADER, spawn, result, calling("d", "subagent", {"action": "status"})],
        "main/r1/run-0/session.jsonl": forked,
        "subagent-artifacts/r1.jsonl": [{**work, "id": "copy"}],
    }

    trace = trace_of("pi", tmp_path, files)

    assert {(call.thread, call.name) for call in trace.calls} == {
        (MAIN, "Agent"),
        (MAIN, "subagent"),
        ("child", "Bash"),
    }
    assert [(event.thread, event.call_id) for event in trace.events if type(event) is Spawned] == [("child", "call-a")]
    assert trace.tokens == Tokens(input=30, output=15)


def test_usage_outside_the_conversation_counts(tmp_path):
    extra = [{"type": kind, "id": kind, "usage": USAGE} for kind in ("usage", "compaction", "branch_summary")]

    assert trace_of("pi", tmp_path, {"s.jsonl": [HEADER, *extra]}).tokens == Tokens(input=30, output=15)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ('429: {"message":"slow down"}', 429),
        ("OpenAI API error (401): bad key", 401),
        ('{"error":{"code":503}}', 503),
        ("The stream ended after 429 tokens", None),
    ],
)
def test_a_broken_off_response_is_a_failure_and_its_calls_never_ran(tmp_path, text, status):
    broken = calling("a", "bash", {"command": "ls"}, stopReason="error", errorMessage=text)

    trace = trace_of("pi", tmp_path, {"s.jsonl": [HEADER, broken]})

    assert (trace.calls, trace.last_failure.status) == ([], status)


@pytest.mark.parametrize("complete", [True, False])
def test_calls_made_by_a_script_count_and_a_gap_in_them_is_unreadable(tmp_path, complete):
    edit = {"path": "a.py", "edits": [{"oldText": "a", "newText": "b"}]}
    nested = {"calls": [{"id": "n1", "name": "edit", "arguments": edit, "status": "ok"}], "complete": complete}
    result = entry("a", "toolResult", toolName="codemode", toolCallId="c", nestedCalls=nested)

    trace = trace_of("pi", tmp_path, {"s.jsonl": [HEADER, result]})

    (call,) = trace.calls
    assert (call.name, call.arguments["file_path"], call.arguments["new_string"]) == ("Edit", "a.py", "b")
    assert bool(trace.unreadable) != complete


@pytest.mark.needs("pi")
async def test_white_space_at_either_end_of_a_prompt_arrives(enclosure):
    prompts = ["  @indented\n", "@file \n\n"]
    async with rigged(enclosure, "pi", [reply("One."), reply("Two.")]) as rig:
        for turn, prompt in enumerate(prompts):
            await rig.turn(prompt, turn)

    assert [prompt.text for prompt in rig.trace.prompts] == prompts


@pytest.mark.needs("pi")
async def test_a_part_of_a_catalogued_name_is_not_taken_for_that_model(enclosure):
    compat = {"thinking_format": "zai", "max_tokens_field": "max_tokens"}
    async with rigged(enclosure, "pi", [reply("Hi.")], provider="openrouter", model="z-ai/glm", compat=compat) as rig:
        await rig.turn("Hello.")

    (request,) = rig.script.requests
    assert (request["model"], request["thinking"]["type"], "max_tokens" in request) == ("z-ai/glm", "enabled", True)


@pytest.mark.needs("pi")
async def test_the_console_delivers_what_its_composer_would_change(enclosure):
    message = "!not a command\n\twith a tab \\"

    async def conversation(user):
        await user.reach("idle")
        await user.say(message)
        await user.reach("idle")

    async with rigged(enclosure, "pi", [reply("Seen.")]) as rig:
        await rig.converse(conversation)

    assert model_saw(rig.script, message) and rig.trace.prompts[0].text == message
