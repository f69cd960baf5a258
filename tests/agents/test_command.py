import pytest

from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Credential
from tests.support.conformance import PLUGIN, explain, reply, write_scenario
from tests.support.runs import run_once
from tests.support.tools import shared_data

pytestmark = pytest.mark.needs("git")
PROMPT = "--help {prompt} {prompt_file} \\1 $HOME 'é'\n"


async def run(tmp_path, command, prompt=PROMPT, **options):
    agent = AgentConfig(name="stub", runtime_family="command", command=tuple(map(str, command)))
    scenario = write_scenario(tmp_path, [prompt], [reply("Done.")], "file-exists got")
    return await run_once(tmp_path, scenario, agent, lab=tmp_path, **options)


@pytest.mark.parametrize(
    "command",
    [
        ["sh", "-c", "cat > got"],
        ["sh", "-c", 'printf %s "${0#p=}" > got; cat >> got', "p={prompt}"],
        ["cp", "{prompt_file}", "got"],
    ],
    ids=["stdin", "argument", "file"],
)
async def test_the_prompt_arrives_exactly(tmp_path, command):
    ran = await run(tmp_path, command)

    assert ran.verdict.final == "pass", explain(ran)
    assert (ran.workdir / "got").read_text() == PROMPT


async def test_a_prompt_too_long_for_an_argument_says_what_to_do(tmp_path):
    ran = await run(tmp_path, ["echo", "{prompt}"], "x" * 200_000)

    assert (ran.verdict.final, "{prompt_file}" in ran.verdict.error.message) == ("indeterminate", True)


async def test_named_files_are_shown_but_not_the_scenario_or_the_rest_of_the_lab(tmp_path):
    script, checks = tmp_path / "bin/agent", tmp_path / "scenarios/conformance/checks.sh"
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\ncat "$1" "$2" {tmp_path}/private > got\necho changed > "$1"\nexit 0\n')
    script.chmod(0o755)
    for name in ("pyvenv.cfg", "private", "named"):
        (tmp_path / name).write_text(name)

    ran = await run(tmp_path, [script, tmp_path / "named", checks])

    assert (ran.workdir / "got").read_text() == (tmp_path / "named").read_text() == "named"


@pytest.mark.parametrize(
    ("api", "url", "key"),
    [
        ("anthropic", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
        ("openai-chat", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
        ("gemini", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"),
    ],
)
async def test_a_credential_arrives_as_the_gateways_address_and_token(tmp_path, silent_provider, api, url, key):
    credential = Credential(model="m", harnesses=("command",), api=api, api_key_env="MINE", base_url=silent_provider)
    operator = {"MINE": "sk-dummy-real-key"}

    ran = await run(tmp_path, ["sh", "-c", "env > got"], credential=credential, env=operator, plugin=PLUGIN)

    seen = dict(line.split("=", 1) for line in (ran.workdir / "got").read_text().splitlines())
    assert seen[url].startswith("http://127.0.0.1:") and seen[url] != credential.base_url
    assert seen[key] == seen["MINE"] != operator["MINE"]
    assert (seen["QUORUM_MODEL"], seen["QUORUM_PLUGIN_DIR"], seen["QUORUM_AGENT_HOME"]) == (
        "m",
        str(PLUGIN),
        seen["HOME"],
    )


async def test_a_command_may_write_another_familys_log(tmp_path):
    lab = shared_data("../workloads/overhead-lab").resolve()

    ran = await run_once(tmp_path, lab / "scenarios/hello", "instant", lab=lab)

    assert ran.verdict.final == "pass", explain(ran)
    assert [call.name for call in ran.trace.calls] == ["Read", "Write", "Bash"]
