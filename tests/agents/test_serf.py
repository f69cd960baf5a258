import pytest

from quorum_engine.agents.adapter import Endpoint
from quorum_engine.contracts.tokens import Tokens
from tests.agents.profiles.serf import PROFILE
from tests.support.conformance import Subject, explain, model_saw, reply, step
from tests.support.events import doings
from tests.support.rig import access, make_adapter, skills_only_plugin, trace_of

URL = "http://127.0.0.1:1"


def test_patches_other_tool_names_and_the_reply_tool_are_canonical(tmp_path):
    calls = {
        "apply_patch": {"patch": "*** Begin Patch\n*** Add File: a.txt\n+a\n*** Delete File: b.txt\n*** End Patch"},
        "exec_command": {"command": "ls"},
        "communicate": {"message": "Done.", "end_turn": True},
    }
    parts = [{"tool_call": {"id": name, "name": name, "arguments": given}} for name, given in calls.items()]
    usage = {"input_tokens": 1, "cache_write_tokens": 2, "cache_read_tokens": 3, "output_tokens": 4}
    turn = {"kind": "ASSISTANT", "message": {"content": parts}, "usage": usage}
    records = [{"kind": "header", "session_id": "s", "model": "m"}, {"kind": "entry", "turn": turn}]

    trace = trace_of("serf", tmp_path, {"s.transcript.jsonl": records})

    assert doings(trace) == [("Write", "a.txt"), ("Edit", "b.txt"), ("Bash", "ls"), ("communicate", None)]
    assert ([said.text for said in trace.replies], trace.tokens) == (["Done."], Tokens(1, 2, 3, 4))


@pytest.mark.parametrize(
    ("binary", "api", "model", "named", "prefix", "path"),
    [
        ("evener", "anthropic", "m", "anthropic/m", "ANTHROPIC", "/v1"),
        ("serf", "anthropic", "m", "anthropic/m", "ANTHROPIC", ""),
        ("evener", "gemini", "m", "google/m", "GOOGLE", "/v1beta"),
        ("serf", "gemini", "m", "google/m", "GEMINI", ""),
        ("evener", "openai-responses", "m", "openai/m", "OPENAI", ""),
        ("evener", "openai-chat", "z/m", "openai-compatible/z/m", "OPENAI_COMPATIBLE", ""),
        ("evener", "openai-chat", "openrouter/@preset/p", "openrouter/@preset/p", "OPENROUTER", ""),
    ],
)
def test_whichever_name_is_installed_gets_its_own_form_of_the_endpoint(
    open_enclosure, tmp_path, binary, api, model, named, prefix, path
):
    (tmp_path / binary).touch(0o755)
    open_enclosure.inherited["PATH"] = str(tmp_path)
    adapter = make_adapter(open_enclosure, "serf", api=api, model=model, endpoint=Endpoint(api, URL, "key"))

    launch = adapter.headless("Hi.", 0)

    assert (launch.argv[0], *launch.argv[-2:]) == (binary, "--model", named)
    assert launch.env == {f"{prefix}_API_KEY": "key", f"{prefix}_BASE_URL": URL + path}


def test_a_login_is_the_record_of_its_provider(open_enclosure):
    (login,) = access("serf", {"HOME": "/me"}, auth="oauth").logins

    assert str(login.source) == f"/me/{login.target}" == "/me/.local/state/evener/auth/openai-codex.json"
    assert make_adapter(open_enclosure, "serf", auth="oauth").headless("Hi.", 0).argv[-1] == "openai-codex/some-model"


@pytest.mark.needs("git")
async def test_a_plugin_with_no_manifest_still_brings_its_skills(tmp_path):
    steps, subject = [step("Skill", skill="tidying"), reply("Tidy.")], Subject("serf", PROFILE, tmp_path)

    ran = await subject.run(["Tidy up."], steps, "bootstrap-installed", plugin=skills_only_plugin(tmp_path))

    assert ran.verdict.final == "pass", explain(ran)
    assert model_saw(ran.script, "Put each thing in its place.")
