from pathlib import Path

import orjson
import pytest

from quorum_engine.contracts.solution import Solution
from quorum_engine.gateway.scripted import anthropic, chat, gemini, responses
from quorum_engine.gateway.scripted.neutral import Item, Request
from quorum_engine.gateway.scripted.player import CLOSING, Player
from quorum_engine.gateway.toolbox import NativeCall
from tests.support.gateway import APIS, inference, key_header

TASK = "Review the change in cache.py for bugs."
PROMPTS = (f"Fix the cache, then tell a subagent: {TASK}", "yes")
SOLUTION = Solution(
    steps=[
        {"say": "Editing.", "tool": "Edit", "args": {"file_path": "a", "old_string": "b", "new_string": "c"}},
        {
            "tool": "Agent",
            "args": {"prompt": TASK},
            "steps": [{"tool": "Bash", "args": {"command": "git diff"}}, {"reply": "No bugs."}],
        },
        {"reply": "Done."},
        {"tool": "AskUserQuestion", "args": {"question": "Sure?", "options": ["a"]}},
        {"reply": "Done."},
    ]
)


class Tools:
    def __init__(self, subagents=True, hand_back=False):
        self.subagents, self.hand_back = subagents, hand_back

    def calls(self, step, offer):
        if step.tool == "Agent" and not self.subagents:
            return ()
        first = (NativeCall("Read", {"cwd": str(offer.cwd)}),) if step.tool == "Edit" else ()
        return (*first, NativeCall(step.tool, {"after": offer.last_result}))

    def subagent_reply(self, text, offer):
        return NativeCall("finish", {"text": text}) if self.hand_back else None

    def side_reply(self, body):
        return body.get("aside")


class Conversation:
    """Does with each answer what a CLI does."""

    def __init__(self, player, *said, history=()):
        self.player, self.items = player, [*history, *(Item("user", text) for text in said)]

    def peek(self):
        return self.player(Request("m", frozenset({"Bash"}), tuple(self.items), None, {}))

    def step(self, *said):
        self.items += [Item("user", text) for text in said]
        answer = self.peek()
        self.items.append(Item("assistant", answer.text))
        for call in answer.calls:
            self.items += [Item("call", call.name, f"prefixed__call_{answer.mark}1"), Item("result", "ok")]
        return answer.calls[0].name if answer.calls else answer.text

    def steps(self, number):
        return [self.step() for _ in range(number)]


def started(prompts=PROMPTS, **options):
    return Conversation(Player(SOLUTION, Tools(**options), Path, prompts), "<context>yes, really</context>", PROMPTS[0])


def test_two_turns_with_a_subagent():
    main = started()
    assert main.peek().text == "Editing."
    assert main.steps(3) == ["Read", "Edit", "Agent"]
    child = Conversation(main.player, f"<context/>\n{TASK}")
    assert child.peek().thread != main.peek().thread == "main"
    assert child.steps(3) == ["Bash", "No bugs.", CLOSING]
    assert [main.step(), main.step("yes"), main.step(), main.step("more")] == [
        "Done.",
        "AskUserQuestion",
        "Done.",
        CLOSING,
    ]


def test_a_retry_gets_the_same_answer():
    main = started()
    opening = Conversation(main.player, history=main.items)
    for _ in range(4):
        assert main.peek() == main.peek()
        main.step()
    assert opening.step() == "Read"


def test_a_forked_subagent_carries_its_parents_history():
    main = started()
    main.steps(3)
    for history in (main.items, main.items[:-3]):
        assert Conversation(main.player, TASK, history=history).steps(2) == ["Bash", "No bugs."]
    assert main.step() == "Done."


@pytest.mark.parametrize("before_reply", [True, False])
def test_a_background_wake_up_starts_nothing(before_reply):
    notice = f"<task-notification>Agent {TASK} says yes\n<result>No bugs.</result></task-notification>"
    main = started()
    main.steps(3 if before_reply else 4)
    assert main.step(notice) == ("Done." if before_reply else CLOSING)
    assert main.step("yes") == "AskUserQuestion"


def test_without_subagents_their_steps_run_inline():
    assert started(subagents=False).steps(4) == ["Read", "Edit", "Bash", "Done."]


def test_a_subagent_may_hand_back_its_answer_with_a_call():
    main = started(hand_back=True)
    main.steps(3)
    assert Conversation(main.player, TASK).steps(3) == ["Bash", "finish", CLOSING]


def test_an_interrupted_turn_or_a_lost_history_goes_on_with_the_next_prompt():
    main = started()
    main.step()
    assert main.step("yes") == Conversation(main.player, "yes").step() == "AskUserQuestion"


def test_with_no_prompts_any_message_starts_the_next_turn():
    main = started(prompts=())
    main.steps(4)
    assert main.step("go on, please") == "AskUserQuestion"


def test_turns_with_one_prompt_and_one_reply():
    turn = [{"tool": "Bash", "args": {"command": "true"}}, {"reply": "ok"}]
    main = Conversation(Player(Solution(steps=[{"reply": "ok"}, *turn, *turn]), Tools(), Path, ["go"] * 3))
    played = [main.step("go"), main.step("go"), main.step(), main.step("go"), main.step(), main.step("go")]
    assert played == ["ok", "Bash", "ok", "Bash", "ok", CLOSING]


def test_side_requests():
    player = started().player
    schema = {
        "type": "OBJECT",
        "properties": {"title": {"type": "STRING"}, "score": {"type": "integer"}, "next": {"$ref": "#/$defs/who"}},
        "$defs": {"who": {"enum": ["user", "model"]}},
    }
    shaped = player(Request("m", frozenset(), (), schema, {}))
    known = player(Request("m", frozenset({"Bash"}), (), None, {"aside": "A title"}))
    assert orjson.loads(shaped.text) == {"title": "Rehearsal", "score": 1, "next": "user"}
    assert (shaped.side, known.side, known.text) == (True, True, "A title")


def with_result(api, body, answer, call_id):
    """Adds a whole response and a tool result to a request, as that API's clients do."""
    if api == "anthropic":
        result = {"type": "tool_result", "tool_use_id": call_id, "content": [{"type": "text", "text": "seen"}]}
        body["messages"] += [{"role": "assistant", "content": answer["content"]}, {"role": "user", "content": [result]}]
    elif api == "openai-chat":
        body["messages"] += [answer["choices"][0]["message"], {"role": "tool", "content": "seen"}]
    elif api == "openai-responses":
        body["input"] += [*answer["output"], {"type": "function_call_output", "call_id": call_id, "output": "seen"}]
    else:
        result = {"functionResponse": {"name": "Read", "response": {"output": "seen"}}}
        del answer["candidates"][0]["content"]["parts"][-1]["functionCall"]["id"]
        body["contents"] += [answer["candidates"][0]["content"], {"role": "user", "parts": [result]}]


@pytest.mark.parametrize("api", APIS)
async def test_each_wire_brings_back_where_the_conversation_stands(rig, api):
    script = await rig.model.enrol(SOLUTION, Tools(), api=api, cwd=lambda: Path("/w"), prompts=["hi"])
    path, body = inference(api, stream=False)
    assert (await rig.client.post(script.url + path, json=body, headers=key_header(api, "wrong"))).status == 401
    for _ in range(2):
        response = await rig.client.post(script.url + path, json=body, headers=key_header(api, script.key))
        with_result(api, body, await response.json(), script.sent[-1].call_ids[0])
    first, second = script.sent
    assert first.calls + second.calls == (NativeCall("Read", {"cwd": "/w"}), NativeCall("Edit", {"after": "seen"}))
    counts = [n for sent in script.sent for n in (sent.tokens.input, sent.tokens.cache_read, sent.tokens.output)]
    assert len(set(counts)) == 6 and len(script.requests) == 2


async def test_a_released_script_answers_no_more(rig):
    tap, script = await rig.scripted("anthropic")
    rig.model.release(script)
    assert (await rig.ask(tap)).status == 401


def test_a_message_between_agents_is_read():
    content = [{"type": "input_text", "text": "Payload:\n"}, {"type": "encrypted_content", "encrypted_content": "Go"}]
    body = {"input": [{"type": "agent_message", "content": content}]}
    assert responses.parse("m", body).items == (Item("user", "Payload:\nGo"),)


def test_tools_in_namespaces_and_input_items_are_offered():
    team = {"type": "namespace", "name": "team", "tools": [{"type": "function", "name": "spawn"}]}
    body = {"input": [{"type": "additional_tools", "tools": [{"type": "custom", "name": "exec"}, team]}]}
    assert responses.parse("m", body).tools == {"exec", "team.spawn"}


@pytest.mark.parametrize(
    ("wire", "body"),
    [
        (anthropic, {"output_config": {"format": {"schema": {"type": "object"}}}}),
        (chat, {"response_format": {"json_schema": {"schema": {"type": "object"}}}}),
        (responses, {"text": {"format": {"schema": {"type": "object"}}}}),
        (gemini, {"generationConfig": {"responseJsonSchema": {"type": "object"}}}),
    ],
)
def test_each_wire_finds_the_schema(wire, body):
    assert wire.parse("m", body).schema == {"type": "object"}
