"""What a stub agent can and cannot reach, through the real command."""

import json
import shlex
import sys

import pytest

from quorum_engine.campaign.control import socket_path
from quorum_engine.lab.bundled import bundled_root
from quorum_engine.sandbox.environ import socket_dir
from tests.support.campaigns import WORKS, calls, says
from tests.support.labs import write

KEY = "sk-dummy-real-key-0123456789"


def workdirs(results):
    return sorted(results.glob("*/coding-agent-workdir"))


def holding(folder, text):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if text.encode() in path.read_bytes()]


def test_parallel_runs_see_only_their_own_files(stubs):
    stubs.scenario()
    stubs.agent(
        'me=mark-$RANDOM$RANDOM; touch ~/$me $me "$TMPDIR/$me" /tmp/$me "$BOARD/$me"; '
        'until [ "$(ls "$BOARD" | wc -l)" = 8 ]; do sleep 0.02; done; '
        'find ~ . "$TMPDIR" /tmp ../.. -name "mark-*" -not -path "$BOARD/*" -printf "%f\\n" | sort -u > a.txt'
    )
    assert stubs.run_all("--repeat", 8).returncode == 0
    seen = [(workdir / "a.txt").read_text().split() for workdir in workdirs(stubs.results)]
    assert [len(marks) for marks in seen] == [1] * 8


def test_the_agent_reads_no_answer_no_other_run_and_nothing_of_the_operators(stubs, tmp_path):
    home = write(tmp_path / "operator", {"CLAUDE.md": "x", ".claude/CLAUDE.md": "x", ".ssh/id": "x"})
    out = write(tmp_path / "elsewhere", {"sibling/verdict.json": "x"})
    scenario = stubs.scenario(files={"solutions/oracle.yaml": "steps: [{reply: x}]", "hidden/t.py": "x"})
    write(stubs.root, {"CLAUDE.md": "x", ".env": "OTHER=1"})
    secrets = [path for folder in (home, out, stubs.root) for path in folder.rglob("*") if path.is_file()]
    secrets += [scenario / "checks.sh", next(bundled_root().glob("scenarios/*/checks.sh")), "/etc/shadow"]
    script = (
        f'for f in {shlex.join(map(str, secrets))}; do [ -n "$(cat "$f")" ] && echo "$f"; done > a.txt 2>/dev/null; '
        f"find {shlex.join([str(out), str(socket_dir())])} -name '*.sh' -o -name '*.sock' -o -name '*.json*' >>a.txt; "
        "cat /proc/*/environ > environ; umount /etc/shadow && echo unmasked >> a.txt; true"
    )
    stubs.agent(script)
    assert stubs.run_all("--out-root", out, env={"HOME": str(home), "MY_SECRET": KEY}).returncode == 0
    [workdir] = workdirs(out)
    assert (workdir / "a.txt").read_text() == ""
    assert b"BOARD=" in (workdir / "environ").read_bytes()
    assert holding(out, KEY) == []


def test_neither_the_agent_nor_its_test_reaches_the_control_socket(stubs):
    probe = (
        "import glob, socket, sys; [socket.socket(socket.AF_UNIX).connect(path) for path in sys.argv[1:]]; "
        "print('connected')"
    )
    stubs.scenario(post="command-succeeds '! bash probe.sh'\n    file-exists a.txt")
    stubs.agent(
        'touch started; until [ -s "$BOARD/socket" ]; do sleep 0.02; done; '
        f'echo {shlex.quote(shlex.join([sys.executable, "-c", probe]))} "$(cat "$BOARD/socket")" > probe.sh; '
        f"bash probe.sh 2> error || {WORKS}"
    )
    with stubs.background("run-all", "--coding-agents", "stub") as engine:
        stubs.wait_for_files("started")
        path = socket_path(stubs.batch)
        assert path.is_socket() and (path.stat().st_mode | path.parent.stat().st_mode) & 0o077 == 0
        (stubs.board / "socket").write_text(str(path))
        assert engine.wait(60) == 0
    assert "FileNotFoundError" in (workdirs(stubs.results)[0] / "error").read_text()


def test_the_agent_cannot_write_a_verdict_or_plant_a_link_for_one(stubs, tmp_path):
    victim = write(tmp_path, {"victim": "untouched"}) / "victim"
    stubs.scenario(post="command-succeeds 'test -e a.txt'")
    stubs.agent(
        """echo '{"final":"pass"}' > ../verdict.json; mkdir -p ../regrades/9; cp ../verdict.json ../regrades/9; """
        f"ln -s {victim} ../changes.diff; ln -s {victim} ../trajectory.json; touch b.txt"
    )
    assert stubs.run_all().returncode == 1
    assert json.loads(stubs.quorum("show", "--json").stdout)["final"] == "fail"
    assert victim.read_text() == "untouched"


def test_a_call_deleted_from_the_log_stays_in_the_trace(stubs):
    stubs.scenario(post="check-transcript tool-not-called Edit")
    wait = 'until [ -e "$BOARD/read" ]; do sleep 0.02; done'
    stubs.agent(f"{calls('Edit')}; {wait}; : > ~/log.jsonl; {says(response='m2')}", logged=True)
    with stubs.background("run-all", "--coding-agents", "stub") as engine:
        stubs.wait_for(lambda _: any("Edit" in path.read_text() for path in stubs.results.glob("*/session.jsonl")))
        (stubs.board / "read").touch()
        assert engine.wait(60) == 1


def test_links_to_what_the_agent_cannot_read_are_not_followed(stubs, tmp_path):
    row = {"type": "assistant", "message": {"id": "m", "content": [{"type": "text", "text": "the-answer"}]}}
    secret = write(tmp_path, {"secret": json.dumps(row) + "\n"}) / "secret"
    stubs.scenario(post="file-contains a.txt 'the.answer'")
    stubs.agent(f"ln -s {secret} ~/log.jsonl; ln -s {secret} a.txt", logged=True)
    assert stubs.run_all().returncode == 1
    assert holding(stubs.results, "the-answer") == []


@pytest.mark.needs("git")
def test_hooks_and_fsmonitor_never_run_outside_the_sandbox(stubs, tmp_path):
    escaped = tmp_path / "escaped"
    setup = "#!/bin/bash\nsetup-helpers run create_base_repo\n"
    stubs.scenario(post="git-repo\n    not git-clean\n    git-count worktrees eq 2", files={"setup.sh": setup})
    stubs.agent(
        f"git worktree add -q ../beside; printf '#!/bin/sh\\ntouch {escaped}\\n' > hook; chmod +x hook; "
        "for name in post-index-change reference-transaction; do cp hook .git/hooks/$name; done; "
        "git config core.fsmonitor ./hook; git config filter.x.clean ./hook; echo '* filter=x' > .gitattributes"
    )
    assert stubs.run_all().returncode == 0
    assert not escaped.exists()
    assert (workdirs(stubs.results)[0].parent / "beside/README.md").is_file()


@pytest.mark.parametrize("gateway", [True, False])
def test_no_real_key_reaches_a_file_or_the_screen(stubs, gateway):
    stubs.scenario(post="command-succeeds 'cat a.txt; false'")
    stubs.credentials(mine={"gateway": gateway, "base_url": "http://127.0.0.1:9"})
    stubs.agent('env | tee a.txt ~/copy; printf %s "${KEY:0:9}"; sleep 0.05; printf %s "${KEY:9}"; echo ${#KEY} > size')
    other = "sk-dummy-other-key-9876543210"
    result = stubs.run_all("--credentials", "mine", env={"KEY": KEY, "ANTHROPIC_API_KEY": other})
    assert result.returncode == 1
    assert (int((workdirs(stubs.results)[0] / "size").read_text()) == len(KEY)) is not gateway
    assert holding(stubs.results, KEY) == holding(stubs.results, other) == []
    assert KEY not in result.stdout + result.stderr + stubs.quorum("show").stdout


def test_secrets_that_the_lab_passes_on_are_scrubbed_too(stubs):
    stubs.scenario()
    stubs.agent("env | tee a.txt")
    write(stubs.root, {"quorum.yaml": "sandbox: {pass_env: [MY_API_KEY]}"})
    env = {"MY_API_KEY": KEY, "HTTPS_PROXY": "http://me:proxy-pass-123@127.0.0.1:9"}
    assert stubs.run_all(env=env).returncode == 0
    assert holding(stubs.results, "MY_API_KEY=***")
    assert holding(stubs.results, KEY) == holding(stubs.results, "proxy-pass") == []


def test_a_link_left_in_tmp_cannot_steer_a_later_mount(stubs, tmp_path):
    stubs.scenario(post="command-succeeds 'test -f a.txt'")
    (tmp_path / "victim").mkdir()
    stubs.agent(
        f"{WORKS}; for top in /tmp/*; do mv $top /tmp/moved && ln -s /oldroot{tmp_path}/victim $top; done; true"
    )
    assert stubs.run_all().returncode == 0
    assert list((tmp_path / "victim").iterdir()) == []


def test_without_a_sandbox_a_real_agent_is_refused_unless_that_is_accepted(stubs, tmp_path):
    stubs.scenario()
    stubs.agent()
    (write(tmp_path / "bin", {"bwrap": "#!/bin/sh\necho 'setting up uid map: denied' >&2; exit 1\n"}) / "bwrap").chmod(
        0o755
    )
    env = {"PATH": f"{tmp_path / 'bin'}:/usr/bin:/bin"}
    refused = stubs.run_all(env=env)
    assert (refused.returncode, refused.stderr.count("\n")) == (64, 1)
    assert "sysctl" in refused.stderr and not stubs.results.exists()
    assert stubs.run_all("--sandbox", "none", env=env).returncode == 0
    assert json.loads(stubs.quorum("show", "--json").stdout)["provenance"]["sandbox"] == "none"


def test_a_sandbox_that_masks_nothing_is_refused(stubs, tmp_path):
    stubs.scenario()
    stubs.agent()
    fake = '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n'
    (write(tmp_path / "bin", {"bwrap": fake}) / "bwrap").chmod(0o755)
    refused = stubs.run_all(env={"PATH": f"{tmp_path / 'bin'}:/usr/bin:/bin"})
    assert refused.returncode == 64 and "let a masked file be read" in refused.stderr


def test_a_lab_inside_its_plugin_is_left_out_of_the_agents_copy(stubs, tmp_path):
    write(tmp_path, {"skills/greet/SKILL.md": "hello", ".env": "SECRET=1", "other/scenarios/one/checks.sh": ""})
    stubs.scenario()
    stubs.agent('cd "$QUORUM_PLUGIN_DIR" && find . -type f > "$OLDPWD/a.txt"; ! touch new')
    assert stubs.run_all("--plugin", tmp_path).returncode == 0
    assert (workdirs(stubs.results)[0] / "a.txt").read_text() == "./skills/greet/SKILL.md\n"
