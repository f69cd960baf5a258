import pytest

from quorum_engine.contracts.run import Plugin

pytestmark = pytest.mark.needs("bash")


async def test_command_succeeds(confined):
    confined.sh("touch not-executable; echo 'absent-program' >script; chmod +x script")
    await confined.expect("""
        pass command-succeeds 'echo out; echo err >&2'
        fail command-succeeds 'echo why; exit 3'
        pass not command-succeeds false
        pass not command-succeeds 'exit 128'
        fail command-succeeds 'kill -9 $$'
        fail not command-succeeds 'sh -c "kill -SEGV \\$\\$"'
        fail command-succeeds ./missing
        fail command-succeeds ./not-executable
        fail command-succeeds ./script
        fail command-succeeds 'PATH=$PWD/bin:$PATH built-by-agent'
        broken not command-succeeds ./missing
        broken not command-succeeds ./not-executable
        broken command-succeeds 'cd . && absent-program x'
        broken command-succeeds '! absent-program'
        broken not command-succeeds 'absent-program | grep x'
        broken command-succeeds 'file-exists .'
        pass command-succeeds 'absent-program || true'
        broken not command-succeeds 'echo "open'
        broken not command-succeeds $'true\\nif'
        pass requires-tool bash ./script
        fail requires-tool bash absent-program
        fail requires-tool ./not-executable
    """)
    assert confined.bench.records[1].detail == "exit 3: why"
    assert b"out\nerr\n" in confined.bench.output


@pytest.mark.parametrize(("phase", "status"), [("pre", "broken"), ("post", "fail")])
async def test_a_hang_or_a_signal_never_passes(rig, phase, status):
    rig.settings = {"time_limits": {"command": 0.1}}
    body = "command-succeeds 'while :; do :; done'\nnot command-succeeds 'sleep 1000'\nnot command-succeeds 'kill $$'"
    assert await rig.phase(phase, body) == [status] * 3


async def test_endless_output_is_bounded(rig):
    assert await rig.post("command-succeeds 'yes | head -c 5000000; false'") == ["fail"]
    assert len(rig.bench.output) <= 1 << 20
    assert len(rig.bench.records[0].detail) < 600


async def test_install_verbs_ask_the_adapter(rig):
    body = "bootstrap-installed\nkimi-plugin-installed\ngemini-extension-linked"
    rig.agent = rig.agent.model_copy(update={"runtime_family": "kimi"})
    assert await rig.post(body) == ["fail", "fail", "fail"]
    rig.plugin = Plugin(name="p", label="p", path=rig.lab)
    assert await rig.post(body) == ["pass", "pass", "fail"]
    rig.plugin_problem = "its manifest is gone"
    assert await rig.post(body) == ["fail", "fail", "fail"]
    assert rig.bench.records[0].detail == "its manifest is gone"
