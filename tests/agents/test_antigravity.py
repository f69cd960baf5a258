import json

import pytest

from quorum_engine.agents.antigravity.adapter import AntigravityAdapter
from quorum_engine.contracts.session import MAIN, Result, Spawned
from quorum_engine.lab.lab import Lab
from quorum_engine.sandbox.spawn import Completed
from quorum_engine.trace.trace import Trace
from tests.agents.profiles.antigravity import PROFILE
from tests.support.conformance import Subject, explain, model_saw, reply, step
from tests.support.events import doings, of_kind
from tests.support.rig import make_adapter, skills_only_plugin, trace_of
from tests.support.tools import ROOT


def log(conversation, name="transcript_full.jsonl"):
    return f"{conversation}/.system_generated/logs/{name}"


def asked(text):
    return {"type": "USER_INPUT", "content": f"<USER_REQUEST>\n{text}\n</USER_REQUEST>\n<ADDITIONAL_METADATA>"}


def planned(**calls):
    return {"type": "PLANNER_RESPONSE", "tool_calls": [{"name": name, "args": args} for name, args in calls.items()]}


def test_the_short_transcript_of_older_versions_is_decoded(tmp_path):
    steps = [
        asked("Fix it."),
        planned(view_file={"AbsolutePath": '"/p/a.py"'}, run_command={"CommandLine": '"cat log"'}),
        {"type": "ERROR_MESSAGE", "source": "SYSTEM", "error": "There is no such file."},
        {"type": "SYSTEM_MESSAGE", "source": "SYSTEM", "content": "A task ended."},
        {"type": "RUN_COMMAND", "source": "MODEL", "content": "Command exited with code 2.\nAPI error (code 429)"},
        planned(write_to_file={"TargetFile": '"/p/b.py"'}),
    ]

    trace = trace_of("antigravity", tmp_path, {log("a", "transcript.jsonl"): steps})

    assert [prompt.text for prompt in trace.prompts] == ["Fix it."]
    assert doings(trace) == [("Read", "/p/a.py"), ("Bash", "cat log"), ("Write", "/p/b.py")]
    assert [(result.call_id, result.exit_code) for result in of_kind(trace, Result)] == [
        (trace.calls[0].id, None),
        (trace.calls[1].id, 2),
    ]
    assert (trace.tokens, trace.last_failure) == (None, None)


def test_subagents_are_told_from_their_parent_and_the_two_transcripts_count_once(tmp_path):
    created = 'Created the following subagents:\n{"conversationId": "a"}\n{"conversationId": "b"}'
    parent = [
        asked("Split it."),
        planned(invoke_subagent={"Subagents": [{"Prompt": "One."}, {"Prompt": "Two."}]}),
        {"type": "INVOKE_SUBAGENT", "content": created},
    ]
    files = {log("a"): [asked("One.")], log("b"): [asked("Two.")], log("z"): parent}

    trace = trace_of("antigravity", tmp_path, files | {log("z", "transcript.jsonl"): parent})

    assert [prompt.text for prompt in trace.prompts] == ["Split it."]
    assert doings(trace) == [("Agent", "One."), ("Agent", "Two.")]
    assert [(link.thread, link.call_id) for link in of_kind(trace, Spawned)] == [
        (child, call.id) for child, call in zip("ab", trace.calls, strict=True)
    ]
    assert {call.thread for call in trace.calls} == {MAIN}


@pytest.mark.parametrize(
    ("exit_status", "stderr", "status"),
    [
        (3, f"AGY_ERROR: {json.dumps({'code_kind': 'grpc', 'error_code': 8, 'status': 'RESOURCE_EXHAUSTED'})}", 429),
        (3, "AGY_ERROR: UNAUTHENTICATED (code 401)", 401),
        (1, "Error: authentication required", 401),
    ],
)
def test_a_failure_is_read_from_stderr(open_enclosure, exit_status, stderr, status):
    adapter = make_adapter(open_enclosure, "antigravity")

    assert adapter.diagnose(Completed(exit_status, b"", stderr.encode()), Trace()).status == status
    assert adapter.diagnose(Completed(0, stderr.encode()), Trace()) is None


def test_the_default_login_is_a_file_and_leaves_the_model_to_the_cli(open_enclosure):
    lab = Lab(ROOT)
    credential = lab.credential("antigravity_default")

    (login,) = AntigravityAdapter.access(lab.agent("antigravity"), credential, {"AGY_OAUTH_HOME": "/g"}).logins

    assert str(login.source) == "/g/antigravity-cli/antigravity-oauth-token"
    assert "--model" not in make_adapter(open_enclosure, "antigravity", model=credential.model).headless("Hi.", 0).argv


@pytest.mark.needs("git")
async def test_a_plugin_with_no_manifest_still_brings_its_skills(tmp_path):
    steps, subject = [step("Skill", skill="tidying"), reply("Tidy.")], Subject("antigravity", PROFILE, tmp_path)

    ran = await subject.run(["Tidy up."], steps, "bootstrap-installed", plugin=skills_only_plugin(tmp_path))

    assert ran.verdict.final == "pass", explain(ran)
    assert model_saw(ran.script, "Put each thing in its place.")
