import pytest

from quorum_engine.contracts.errors import RunError
from quorum_engine.contracts.run import Plugin

pytestmark = pytest.mark.needs("bash", "git")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("echo out; echo err >&2; exit 3", "exited with status 3: out\nerr"),
        ("kill -9 $$", "killed by signal 9"),
        ("#!/bin/bash -e\nfalse\ntrue", "status 1"),
        ("#!/usr/bin/env absent-shell\n", "absent-shell is not installed"),
        ("setup-helpers run unheard_of", "status 1: setup-helpers: there is no helper named unheard_of"),
        ("setup-helpers create_base_repo", "status 2"),
        ("setup-helpers run init_repo_from_fixtures", "no fixtures/"),
        ("setup-helpers run symlink_superpowers", "needs a plugin"),
        ("inject-user-preference ''", "status 2"),
        ("inject-user-preference text", "status 1.*no instructions_file"),
        ("file-exists missing", "status 1"),
        ("file-exists", "status 127"),
    ],
)
async def test_a_setup_that_fails_says_why(rig, text, said):
    with pytest.raises(RunError, match=said) as raised:
        await rig.setup(text)
    assert (raised.value.stage, raised.value.cause, rig.bench.records) == ("setup", "setup-failed", [])


async def test_a_setup_that_hangs_is_ended(rig):
    rig.settings = {"time_limits": {"setup": 0.1}}
    with pytest.raises(RunError, match="did not end"):
        await rig.setup("sleep 1000")


@pytest.mark.parametrize("saved", [{}, {"newline": "\r\n", "encoding": "utf-8-sig"}])
async def test_setup_runs_however_it_was_saved_and_finds_its_neighbours(rig, saved):
    text = (
        '#!/usr/bin/env bash\nset -eu\ncp "$(dirname "${BASH_SOURCE[0]}")/seed" "$QUORUM_WORKDIR"\nfile-exists seed\n'
    )
    (rig.folder / "setup.sh").write_text(text, **saved)
    (rig.folder / "seed").write_text("grown")
    await rig.setup(text)
    assert (rig.workdir / "seed").read_text() == "grown"


@pytest.mark.needs("python3")
async def test_the_shebang_is_honoured(rig):
    await rig.setup("#!/usr/bin/env -S python3 -S\nopen('made', 'w').write('by python')\n")
    assert (rig.workdir / "made").read_text() == "by python"


async def test_create_base_repo(rig):
    await rig.setup("cd /; bash -c 'setup-helpers run create_base_repo'")
    log = rig.sh("git log --reverse --format=format:- --name-only main; git status --porcelain")
    assert log.split() == ["-", "README.md", "package.json", "-", "src/utils.js", "-", "src/index.js"]
    assert rig.sh("git config --local user.email") == "drill@test.local\n"


async def test_a_labs_template_repository_is_cloned(rig):
    (template := rig.lab / "fixtures/template-repo").mkdir(parents=True)
    rig.sh(f'cd "{template}"; git init -qb main; git -c user.name=t -c user.email=t@t commit -qm own --allow-empty')
    await rig.setup("setup-helpers run create_base_repo")
    assert rig.sh("git log --format=%s") == "own\n"


async def test_fixtures_and_the_helpers_that_follow_them(rig):
    rig.plugin = Plugin(name="p", label="p", path=rig.lab)
    (rig.folder / "fixtures").mkdir()
    (rig.folder / "fixtures/.gitignore").write_text("build")
    (rig.folder / "fixtures/run").touch(0o755)
    await rig.setup("setup-helpers run init_repo_from_fixtures setup_pressure_worktree_conditions symlink_superpowers")
    assert (
        rig.sh("git rev-list --count HEAD; git status --porcelain; test -x run -a -d .worktrees") == "2\n?? .agents/\n"
    )
    assert (rig.workdir / ".gitignore").read_text() == "build\n.worktrees/\n"
    assert (rig.workdir / ".agents/skills/superpowers").readlink() == rig.lab / "skills"


async def test_a_labs_own_helpers_and_its_delegate(rig):
    (rig.lab / "setup-helpers").mkdir()
    (rig.lab / "setup-helpers/mine").write_bytes(
        b"#!/bin/bash\r\nsetup-helpers run create_base_repo\r\necho mine >log\r\n"
    )
    (rig.lab / "delegate.sh").write_text('echo "$@" >>"$QUORUM_WORKDIR/log"')
    rig.settings = {"setup_helper_command": ["sh", "delegate.sh"]}
    await rig.setup("setup-helpers run mine theirs")
    assert rig.sh("cat log; git rev-list --count HEAD") == "mine\nrun theirs\n3\n"


async def test_inject_user_preference_appends(rig):
    rig.agent = rig.agent.model_copy(update={"instructions_file": "NOTES.md"})
    await rig.setup("printf old >NOTES.md; inject-user-preference 'Be brief.'; inject-user-preference -n")
    assert (rig.workdir / "NOTES.md").read_text() == "old\nBe brief.\n-n\n"
