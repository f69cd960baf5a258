import os
import signal

import pytest

from quorum_engine.sandbox import spawn, tags
from quorum_engine.sandbox.terminal import Terminal
from tests.support.tools import until

ENV = {"PATH": "/usr/bin:/bin"}


@pytest.fixture(params=["enclosure", "open_enclosure"])
def sealed(request):
    enclosure = request.getfixturevalue(request.param)
    enclosure.seal()
    return enclosure


def start(enclosure, script):
    return enclosure.start(["bash", "-c", script], cwd=enclosure.workdir, env=ENV)


async def test_large_input_and_output_do_not_deadlock(tmp_path):
    data = os.urandom(3 << 20)
    result = await spawn.run(["cat"], cwd=tmp_path, env=ENV, timeout=60, stdin=data, limit=1000)
    assert result.ok and result.stdout == data[:500] + data[-500:]


async def test_statuses(tmp_path):
    runs = [(["no-such-program"], 60), (["bash", "-c", "kill -9 $$"], 60), (["sleep", "1000"], 0.01)]
    results = [await spawn.run(argv, cwd=tmp_path, env=ENV, timeout=timeout) for argv, timeout in runs]
    assert [(one.status, one.timed_out, one.ok) for one in results] == [
        (127, False, False),
        (137, False, False),
        (137, True, False),
    ]


@pytest.mark.parametrize("group", [False, True])
async def test_stop_lets_the_program_clean_up(sealed, group):
    process = start(sealed, "trap 'touch tidied; exit 3' TERM; touch up; sleep 1000 & wait")
    await until((sealed.workdir / "up").exists)
    await process.stop(60, signal.SIGTERM, group=group)
    assert await process.wait() == 3 and (sealed.workdir / "tidied").exists()


async def test_stop_ends_a_deaf_program_and_every_child_it_hid(sealed):
    child = "sh -c 'touch $0; exec sleep 1000'"
    process = start(sealed, f"trap '' INT; {child} plain & (setsid env -i /bin/{child} hidden &); wait")
    await until(lambda: len(os.listdir(sealed.workdir)) == 2)
    family = tags.family(str(sealed.run_dir))
    assert len(tags.living(family)) >= 3
    await process.stop(0.01)
    assert tags.living(family) == []


async def test_a_terminal_has_a_size_a_title_and_a_controlling_tty(sealed):
    script = r"printf '\e]0;Ready\a'; read -r line </dev/tty; echo got $line; stty size; sleep 1000"
    terminal = Terminal(sealed, ["bash", "-c", script], cwd=sealed.workdir, env=ENV)
    await until(lambda: terminal.title == "Ready")
    terminal.type("é\r")
    await until(lambda: "40 120" in terminal.text)
    assert "got é" in terminal.text
    await terminal.process.kill()
    terminal.close()
