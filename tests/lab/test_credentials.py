import json

import pytest

from quorum_engine.agents.registry import families
from quorum_engine.lab.bundled import bundled_root
from quorum_engine.lab.credentials import load_credentials, snapshot
from quorum_engine.lab.lab import Lab
from quorum_engine.trace.pricing import is_priced
from tests.support.labs import refusal, write

PLAIN = {"model": "m", "harnesses": ["pi"]}
LABELS = {
    "model": "GLM 5.2",
    "provider": "z-ai",
    "quantization": "fp8",
    "preset_id": "11111111-1111-4111-8111-111111111111",
    "preset_version_id": "22222222-2222-4222-8222-222222222222",
    "is_byok": False,
    "catalog_as_of": "2026-06-30",
}
PRESET = {
    "model": "openrouter/@preset/glm-fp8",
    "harnesses": ["serf"],
    "base_url": "https://openrouter.ai/api/v1",
    "api_key_env": "OPENROUTER_API_KEY",
    "labels": LABELS,
}


def file(folder, entry, name="mine"):
    return write(folder, {"credentials.yaml": json.dumps({name: entry}, indent=1)}) / "credentials.yaml"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"model": ""}, "credentials.yaml:3: mine.model: must be one line"),
        ({"harnesses": []}, "mine.harnesses: must not be empty"),
        ({"api": "openai"}, "mine.api: must be 'openai-chat'"),
        ({"api": "mantle"}, "needs a `region`"),
        ({"max_concurrency": 0}, "greater than or equal to 1"),
        ({"max_concurrency": True}, "must be a number"),
        ({"compat": {"thinking": "zai"}}, "mine.compat.thinking: unknown key"),
        ({"prices": {"input": 1, "outptu": 1}}, "did you mean output?"),
        *[({"base_url": url}, "base_url") for url in ("host/v1", "ftp://h", "http://h/#a", "http://h:x", "http://[")],
        ({"labels": LABELS | {"quantization": "unknown"}}, "must be known"),
        ({"labels": LABELS | {"provider": "Z AI"}}, "labels.provider"),
        ({"labels": LABELS | {"preset_id": "1"}}, "UUID"),
        ({"labels": LABELS | {"catalog_as_of": "2026-02-30"}}, "YYYY-MM-DD"),
        ({"labels": LABELS | {"model": "a\u202eb"}}, "visible text"),
    ],
)
def test_the_schema(tmp_path, change, said):
    assert said in refusal(load_credentials, file(tmp_path, PLAIN | change))


@pytest.mark.parametrize("name", ["Opus", "my-model", "constructor"])
def test_names(tmp_path, name):
    assert f"{name}: a credential's name" in refusal(load_credentials, file(tmp_path, PLAIN, name))


@pytest.mark.parametrize(
    "line",
    [
        "api_key_env: sk-ant-SECRET",
        "api_key_env: AIzaSy_SECRET_dummydummy_0123456789abcd",
        "api_key: SECRET",
        "base_url: https://me:SECRET@host/v1",
        "base_url: https://host:SECRET/v1",
        "base_url: https://host/v1?key=SECRET",
        "api_key_env: 'SECRET",
    ],
)
def test_a_pasted_key_is_refused_and_not_repeated(tmp_path, line):
    write(tmp_path, {"c.yaml": f"mine:\n  model: m\n  harnesses: [pi]\n  {line}\n"})
    assert "SECRET" not in refusal(load_credentials, tmp_path / "c.yaml")


def test_a_labs_entries_replace_bundled_ones_by_name(tmp_path):
    file(tmp_path, PLAIN, "opus")
    lab = Lab(tmp_path)
    assert (lab.credential("opus").model, lab.credential("opus").api_key_env) == ("m", None)
    assert lab.credential("haiku").api == "anthropic"
    assert "did you mean sonnet?" in refusal(lab.credential, "sonet")


def test_a_file_given_by_name_replaces_them_all(tmp_path):
    assert list(Lab(tmp_path, credentials_file=file(tmp_path, PRESET)).credentials) == ["mine"]
    assert "No such file" in refusal(Lab(tmp_path, credentials_file=tmp_path / "absent.yaml").credential, "opus")


@pytest.mark.parametrize(
    "change",
    [
        {"model": "glm"},
        {"api": "anthropic"},
        {"base_url": None},
        {"auth": "oauth"},
        {"api_key_env": "K"},
        {"labels": None},
    ],
)
def test_the_campaign_rule_holds_only_for_a_file_given_by_name(tmp_path, change):
    path = file(tmp_path, PRESET | change)
    assert Lab(tmp_path).credential("mine").harnesses == ("serf",)
    assert f"mine.{next(iter(change))}: " in refusal(Lab(tmp_path, credentials_file=path).credential, "mine")


def test_a_snapshot_loads_to_the_same_entries_in_any_order(tmp_path):
    file(tmp_path, PRESET | {"model": "1e3", "provider": "no", "launch_spacing_seconds": 1e-5}, "010")
    credentials = Lab(tmp_path).credentials
    write(tmp_path, {"snapshot.yaml": snapshot(credentials)})
    assert load_credentials(tmp_path / "snapshot.yaml") == credentials
    assert snapshot(dict(reversed(credentials.items()))) == snapshot(credentials)


def test_each_bundled_agent_has_a_default_and_a_priced_key_credential():
    lab = Lab(bundled_root())
    keyed = [entry for entry in lab.credentials.values() if entry.uses_gateway and not entry.unfilled]
    assert all(map(is_priced, keyed))
    assert [name for name, entry in lab.credentials.items() if entry.unfilled] == ["glm_5_2_chat", "glm_5_2_responses"]
    for agent in map(lab.agent, lab.agent_names()):
        assert agent.runtime_family in families()
        if agent.default_credential:
            assert agent.runtime_family in lab.credential(agent.default_credential).harnesses
            assert any(agent.runtime_family in entry.harnesses for entry in keyed)
