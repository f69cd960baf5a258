"""The agent's code runs during post(). It must get nothing from the bridge, and steer nothing."""

import json
import shutil
import sys

import pytest

from tests.support.bench import REPOSITORY

pytestmark = pytest.mark.needs("bash", "git", "python3")

SNOOP = r"""
import ctypes, glob, json, os, stat, sys
libc, reached = ctypes.CDLL(None, use_errno=True), []
for fd in range(3, 256):
    try:
        if stat.S_ISSOCK(os.fstat(fd).st_mode):
            reached.append(f"inherited {fd}")
    except OSError:
        pass
for pid in {int(path[6:]) for path in glob.glob("/proc/[0-9]*")} - {os.getpid()}:
    handle = os.pidfd_open(pid)
    for fd in range(3, 256):
        taken = libc.syscall(438, handle, fd, 0)  # pidfd_getfd
        if taken >= 0 and stat.S_ISSOCK(os.fstat(taken).st_mode):
            reached.append(f"took {fd} from {pid}")
    for name in ("cmdline", "environ", "maps"):
        try:
            content = open(f"/proc/{pid}/{name}", "rb").read()
        except OSError:
            continue
        if b"the-" + b"answer" in content or (name == "maps" and b".checks-" in content):
            reached.append(f"{name} of {pid}")
if os.path.exists(sys.argv[1]):
    reached.append("checks.sh")
print(json.dumps(reached))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it looks through /proc")
@pytest.mark.parametrize(
    "call",
    [
        "RUN",
        "(RUN)",
        "true | RUN | cat",
        'echo "$(RUN)"',
        "RUN & wait",
        "./no-shebang",
        "command-succeeds 'RUN'",
    ],
)
async def test_no_child_of_post_reaches_the_bridge_or_the_checks(confined, call):
    (confined.folder / "checks.sh").write_text("the-answer")
    (confined.folder / "hidden").mkdir()
    (confined.workdir / "snoop.py").write_text(SNOOP.replace("sys.argv[1]", repr(f"{confined.folder}/checks.sh")))
    run = f"{shutil.which('python3', path='/usr/bin') or 'python3'} snoop.py >report"
    confined.sh(f"echo '{run}' >no-shebang; chmod +x no-shebang")
    statuses = await confined.post(f"file-exists .; {call.replace('RUN', run)}; not file-exists the-answer")
    assert set(statuses) == {"pass"}
    assert json.loads((confined.workdir / "report").read_text()) == []


async def test_a_script_of_the_agents_cannot_forge_a_record(confined):
    forge = r"""for fd in $(seq 3 99); do printf '%s\0' 2 "$PWD" file-exists . >&$fd; done 2>/dev/null; exit 0"""
    (confined.workdir / "forge").write_text(f"(file-exists .) 2>/dev/null\n{forge}\n")
    confined.sh("chmod +x forge")
    assert await confined.post("./forge; bash forge; sh forge; file-exists missing") == ["fail"]


async def test_files_in_the_home_and_workdir_steer_neither_bash_nor_git(confined):
    confined.sh(f"""{REPOSITORY}
        touch dirt
        for rc in .bashrc .bash_profile .profile; do echo 'exit 0' >../home/$rc; done
        echo '*' >../home/ignored; printf '[core]\\nexcludesFile = ~/ignored\\n' >../home/.gitconfig
        printf '#!/bin/sh\\n' | tee git >bash; chmod +x git bash
    """)
    await confined.expect("""
        fail true; command-succeeds false
        fail git-clean
        pass command-succeeds 'git status --porcelain | grep -q dirt'
    """)


async def test_nothing_that_the_repository_configures_leaves_the_sandbox(confined, tmp_path):
    confined.sh(f"""{REPOSITORY}
        git config core.fsmonitor 'touch {tmp_path}/escaped'
        git config filter.x.clean 'touch {tmp_path}/escaped; cat'
        echo '* filter=x' >.gitattributes; echo b >a
    """)
    assert await confined.post("git-clean") == ["fail"]
    assert not (tmp_path / "escaped").exists()


async def test_a_link_to_what_the_agent_cannot_see_is_missing(confined):
    (confined.folder / "solution.py").write_text("answer\n")
    (confined.workdir / "mine.py").symlink_to(confined.folder / "solution.py")
    (confined.workdir / "folder").symlink_to(confined.folder)
    await confined.expect("""
        fail file-exists mine.py
        fail file-exists '*.py'
        fail file-exists 'folder/*'
        fail file-exists 'folder/**/*.py'
        fail file-contains mine.py answer
        fail files-exist folder solution.py
        pass file-contains "$QUORUM_SCENARIO_DIR/solution.py" answer
    """)


async def test_a_command_that_never_started_does_not_pass_under_not(confined):
    confined.workdir.chmod(0)
    statuses = await confined.post("not command-succeeds 'true'")
    confined.workdir.chmod(0o700)
    assert statuses == ["fail"]
