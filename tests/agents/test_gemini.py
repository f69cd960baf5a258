import json
import shutil

import pytest

from quorum_engine.agents.gemini.dialect import GeminiDialect
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.session import Result, Spawned
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.lab.lab import Lab
from quorum_engine.sandbox.spawn import Completed
from quorum_engine.trace.dialect import LogPlace
from quorum_engine.trace.reader import LogReader
from quorum_engine.trace.trace import Trace
from tests.support.conformance import PLUGIN, model_saw, reply, step
from tests.support.events import doings, of_kind
from tests.support.rig import access, make_adapter, rigged, skills_only_plugin, trace_of
from tests.support.tools import ROOT

real = pytest.mark.needs("gemini")
MODEL = {"api": "gemini", "model": "gemini-2.5-pro"}


def tool(name, output, **args):
    result = [{"functionResponse": {"response": {"output": output}}}]
    return {"id": name, "name": name, "args": args, "status": "success", "result": result}


def test_the_single_document_of_older_versions_counts_once_however_often_it_is_rewritten(tmp_path):
    file = tmp_path / "project/chats/session-1.json"
    file.parent.mkdir(parents=True)
    tokens = {"input": 100, "cached": 60, "output": 5, "thoughts": 2, "tool": 3}
    first = {"id": "g1", "type": "gemini", "content": "Looking.", "tokens": tokens}
    calls = [
        tool("read_file", "Exit Code: 9", absolute_path="/project/a.py"),
        tool("search_file_content", "API Error: 429", pattern="x"),
        tool("run_shell_command", "Output: no\nExit Code: 2\nProcess Group PGID: 7", command="false"),
    ]
    asked = {"id": "u1", "type": "user", "content": "Fix it."}
    reader, trace = LogReader(GeminiDialect(), LogPlace(tmp_path, "", GeminiDialect.glob)), Trace()

    for messages in ([asked], [asked, first], [asked, {**first, "toolCalls": calls}]):
        file.write_text(json.dumps({"sessionId": "s", "messages": messages}, indent=2))
        trace.extend(reader.poll())

    assert [said.text for said in (*trace.prompts, *trace.replies)] == ["Fix it.", "Looking."]
    assert doings(trace) == [("Read", "/project/a.py"), ("Grep", None), ("Bash", "false")]
    assert [result.exit_code for result in of_kind(trace, Result)] == [None, None, 2]
    assert (trace.tokens, trace.last_failure) == (Tokens(input=43, cache_read=60, output=7), None)


def test_a_session_cut_short_keeps_its_calls_and_its_subagents_link(tmp_path):
    def session(id, kind, texts, name, **args):
        scheduled = {"id": "c", "name": name, "args": args, "status": "scheduled"}
        return [
            {"sessionId": id, "kind": kind},
            {"id": "u", "type": "user", "content": [{"text": text} for text in texts]},
            {"id": "g", "type": "gemini", "content": "", "toolCalls": [scheduled]},
            {"$patch": {"removeIds": ["u", "g"]}},
        ]

    task = ["\n<loaded_context>notes</loaded_context>", "Sleep."]
    files = {
        "p/chats/s/kid.jsonl": session("kid", "subagent", task, "run_shell_command", command="sleep 9"),
        "p/chats/session-s.jsonl": session("s", "main", ["Delegate."], "invoke_agent", prompt="Sleep."),
    }

    trace = trace_of("gemini", tmp_path, files)

    assert sorted(doings(trace)) == [("Agent", "Sleep."), ("Bash", "sleep 9")]
    assert [(link.thread, link.call_id) for link in of_kind(trace, Spawned)] == [("kid", "c")]


def test_a_login_comes_from_the_operators_folder_and_other_apis_are_refused():
    tokens, account = access("gemini", {"GEMINI_OAUTH_HOME": "/logins"}, auth="oauth").logins

    assert (str(tokens.source), tokens.target) == ("/logins/oauth_creds.json", ".gemini/oauth_creds.json")
    assert not account.required
    with pytest.raises(ConfigError, match="not anthropic"):
        access("gemini", api="anthropic")
    with pytest.raises(ConfigError, match="auth: oauth"):
        access("gemini", {"GEMINI_AUTH_TYPE": "oauth-personal"}, api="gemini")


@pytest.mark.parametrize(
    ("exit_status", "message", "status"),
    [
        (173, "[API Error: Slow down.]", 429),
        (144, "[API Error: API key not valid. Please pass a valid API key.]", 401),
        (1, "[API Error: fetch failed]", None),
    ],
)
def test_a_headless_failure_gives_its_status(open_enclosure, exit_status, message, status):
    printed = json.dumps({"type": "result", "status": "error", "error": {"message": message}}).encode()

    assert make_adapter(open_enclosure, "gemini").diagnose(Completed(exit_status, printed), Trace()).status == status


def test_neither_a_turn_limit_nor_a_tools_output_is_a_provider_failure(open_enclosure):
    output = {"type": "tool_result", "error": {"message": "[API Error: 429]"}}
    limit = {"type": "result", "status": "error", "error": {"message": "Reached max session turns."}}
    printed = f"{json.dumps(output)}\n{json.dumps(limit)}\n".encode()

    assert make_adapter(open_enclosure, "gemini").diagnose(Completed(53, printed), Trace()) is None


async def test_a_damaged_extension_is_a_plugin_problem(open_enclosure):
    adapter = make_adapter(open_enclosure, "gemini", plugin=PLUGIN)
    await adapter.provision()
    assert adapter.plugin_problem() is None

    shutil.rmtree(open_enclosure.home / ".gemini/extensions/example")
    assert "gemini-extension.json" in adapter.plugin_problem()


@real
async def test_with_no_login_to_use_the_cli_fails_as_signed_out(enclosure):
    async with rigged(enclosure, "gemini", [reply("Hi.")], auth="oauth", **MODEL) as rig:
        result = await rig.turn("Hello.")

    assert rig.adapter.diagnose(result, rig.trace).status == 401


@real
async def test_mentions_arrive_as_written_and_bare_skills_load(enclosure, tmp_path):
    (enclosure.workdir / "seed.txt").touch()
    (enclosure.workdir / "parameters.py").write_text("never attached")
    prompt, plugin = "Add @param to @seed.txt", skills_only_plugin(tmp_path)
    steps = [step("Skill", skill="bare:tidying"), reply("Tidy.")]
    async with rigged(enclosure, "gemini", steps, plugin=plugin, **MODEL) as rig:
        await rig.turn(prompt)

    assert [said.text for said in rig.trace.prompts] == [prompt]
    assert model_saw(rig.script, prompt) and not model_saw(rig.script, "never attached")
    assert model_saw(rig.script, "Put each thing in its place.")
    assert rig.adapter.plugin_problem() is None


@real
async def test_the_console_ends_a_rate_limited_turn_and_takes_awkward_endings(enclosure, monkeypatch):
    agent = Lab(ROOT).agent("gemini").model_copy(update={"env": {"GEMINI_MAX_ATTEMPTS": "1"}})
    monkeypatch.setattr(Lab, "agent", lambda *_: agent)
    (enclosure.workdir / "seed.txt").touch()
    messages = ["It ends in a backslash \\", "It ends in @seed"]

    async def conversation(user):
        await user.reach("idle")
        rig.script.fail_with(429)
        for message in messages:
            await user.say(message)
            await user.reach("idle")
            assert rig.trace.last_failure.status == 429

    async with rigged(enclosure, "gemini", [reply("Never said.")], **MODEL) as rig:
        await rig.converse(conversation)

    assert [prompt.text for prompt in rig.trace.prompts] == messages
