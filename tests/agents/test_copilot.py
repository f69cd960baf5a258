"""What only Copilot has."""

import asyncio

import pytest

from quorum_engine.agents.adapter import Endpoint
from quorum_engine.agents.copilot.installation import unpacked
from quorum_engine.contracts.errors import RunError
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.sandbox.spawn import Completed
from quorum_engine.trace.trace import Trace
from tests.support.rig import access, make_adapter, trace_of

TOKEN = "github_pat_dummy_0123456789"
PATCH = "*** Begin Patch\n*** Add File: new.py\n+x\n*** Update File: old.py\n@@\n-a\n+b\n*** End Patch\n"


def event(kind, **data):
    return {"type": kind, "id": kind, "data": data}


def shutdown(tokens):
    return event("session.shutdown", modelMetrics={"m": {"usage": {"inputTokens": tokens, "cacheReadTokens": 10}}})


@pytest.fixture
def counted_copilot(open_enclosure, tmp_path, monkeypatch):
    """An adapter whose binary only notes each start, and fails while the file `broken` exists."""
    binary = tmp_path / "bin/copilot"
    binary.parent.mkdir()
    binary.write_text(f"#!/bin/sh\necho >> '{tmp_path}/starts'\n[ ! -e '{tmp_path}/broken' ]\n")
    binary.chmod(0o755)
    open_enclosure.inherited["PATH"] = str(binary.parent)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return make_adapter(open_enclosure, "copilot", auth="oauth", endpoint=Endpoint("openai-chat", None, TOKEN))


async def test_each_installation_is_unpacked_once_and_a_failure_is_not_remembered(counted_copilot, tmp_path):
    seat = counted_copilot.seat
    (tmp_path / "broken").touch()
    with pytest.raises(RunError, match="did not start"):
        await unpacked(seat)
    (tmp_path / "broken").unlink()

    (folder,) = set(await asyncio.gather(*(unpacked(seat) for _ in range(4))))

    assert (tmp_path / "starts").read_text() == "\n\n"
    (tmp_path / "bin/copilot").write_text("#!/bin/sh\n")
    assert await unpacked(seat) != folder


async def test_only_the_token_meant_for_copilot_is_used(counted_copilot):
    await counted_copilot.provision()
    launch = counted_copilot.headless("Hello.", 0)

    assert access("copilot", auth="oauth").key_variables == ("COPILOT_GITHUB_TOKEN",)
    assert [name for name, value in launch.env.items() if value == TOKEN] == ["COPILOT_GITHUB_TOKEN"]
    assert "COPILOT_PROVIDER_BASE_URL" not in launch.env and TOKEN not in " ".join(launch.argv)


async def test_stderr_tells_of_a_missing_login_only_before_the_agent_has_acted(counted_copilot, tmp_path):
    result = Completed(1, stderr=b"Error: No authentication information found.\n")
    spoke = trace_of("copilot", tmp_path, {"events.jsonl": [event("assistant.message", content="Hello.")]})

    assert counted_copilot.diagnose(result, Trace()).status == 401
    assert counted_copilot.diagnose(result, spoke) is None


@pytest.mark.parametrize("arguments", [PATCH, {"input": PATCH}], ids=["free-form", "object"])
def test_each_file_of_a_patch_is_a_call(tmp_path, arguments):
    request = {"toolCallId": "c", "name": "apply_patch", "arguments": arguments}

    trace = trace_of("copilot", tmp_path, {"events.jsonl": [event("assistant.message", toolRequests=[request])]})

    assert [(call.name, call.arguments["file_path"]) for call in trace.calls] == [
        ("Write", "new.py"),
        ("Edit", "old.py"),
    ]


def test_running_totals_count_only_where_responses_have_no_usage(tmp_path):
    totals = [shutdown(100), shutdown(250)]
    usage = event("session.usage_record", usage={"inputTokens": 7})

    assert trace_of("copilot", tmp_path, {"events.jsonl": totals}).tokens == Tokens(input=240, cache_read=10)
    assert trace_of("copilot", tmp_path, {"events.jsonl": [usage, *totals]}).tokens == Tokens(input=7)


def test_injected_messages_are_no_prompts(tmp_path):
    origins = [{}, {"source": "skill-pdf"}, {"isAutopilotContinuation": True}]
    messages = [event("user.message", content=str(number), **origin) for number, origin in enumerate(origins)]

    assert [prompt.text for prompt in trace_of("copilot", tmp_path, {"events.jsonl": messages}).prompts] == ["0"]
