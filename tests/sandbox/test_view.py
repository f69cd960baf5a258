import os
import sys
from pathlib import Path

import pytest

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.run import LabFiles
from quorum_engine.contracts.settings import SandboxSettings, Settings
from quorum_engine.runner.workshop import lab_view
from quorum_engine.sandbox.enclosure import Enclosure
from quorum_engine.sandbox.seatbelt import profile
from quorum_engine.sandbox.view import View, host_view
from tests.support.labs import write

TOOLS = {
    ".nvm/versions/node/v24/bin/tool-nvm": ".nvm/versions/node/v24/lib/node_modules/tool/data",
    ".pyenv/shims/tool-pyenv": ".pyenv/versions/3.12/data",
    ".cargo/bin/tool-cargo": ".rustup/toolchains/stable/data",
    ".local/bin/tool-uv": ".local/share/uv/tools/tool/data",
}
PRIVATE = (
    ".cargo/credentials.toml",
    ".local/share/opencode/auth.json",
    ".kimi-code/credentials/login.json",
    ".pyenv/versions/3.12/lib/python3.12/site-packages/quorum_engine/_data/checks.sh",
    "project/.env",
)


async def said(tmp_path, sandbox, operator, script):
    (tmp_path / "run").mkdir()
    enclosure = Enclosure(tmp_path / "run", sandbox, host_view(operator), operator)
    enclosure.seal()
    env = enclosure.agent_environment()
    return (await enclosure.run(["sh", "-c", script], cwd=enclosure.workdir, env=env, timeout=60)).text.split()


async def test_toolchains_under_the_home_work_and_what_lies_around_them_stays_hidden(tmp_path, sandbox):
    home = write(tmp_path / "home", dict.fromkeys([*PRIVATE, ".kimi-code/bin/kimi", "project/bin/x"], "leaked\n"))
    for program, data in TOOLS.items():
        (write(home, {program: f"#!/bin/sh\ncat {home / data}\n", data: "works\n"}) / program).chmod(0o755)
    folders = [*(Path(program).parent for program in TOOLS), ".kimi-code/bin", "project/bin"]
    operator = {"HOME": str(home), "PATH": os.pathsep.join([*(str(home / one) for one in folders), "/usr/bin", "/bin"])}
    script = "; ".join([*(Path(program).name for program in TOOLS), *(f"cat {home / name}" for name in PRIVATE)])
    assert await said(tmp_path, sandbox, operator, script) == ["works"] * len(TOOLS)


async def test_tools_that_look_under_home_find_their_parts(tmp_path, sandbox):
    python, version = os.path.realpath(sys.executable), "{}.{}".format(*sys.version_info)
    files = {
        ".local/bin/linter": f"#!{python}\nimport linter\n",
        f".local/lib/python{version}/site-packages/linter.py": "print('pip')",
        ".asdf/shims/shimmed": "#!/bin/sh\ncat ~/.tool-versions ~/.asdf/installs/data\n",
        ".asdf/installs/data": "shim\n",
        ".tool-versions": "asdf\n",
    }
    home = write(tmp_path / "home", files)
    for name in files:
        (home / name).chmod(0o755)
    operator = {"HOME": str(home), "PATH": f"{home}/.local/bin:{home}/.asdf/shims:{os.environ['PATH']}"}
    assert await said(tmp_path, sandbox, operator, "linter; shimmed") == ["pip", "asdf", "shim"]


async def test_a_program_behind_a_chain_of_links_runs(tmp_path, sandbox):
    home = write(tmp_path / "home", {"apps/v2/bin/tool": "#!/bin/sh\necho works\n", "bin/x": "", "links/x": ""})
    (home / "apps/v2/bin/tool").chmod(0o755)
    for link, target in {
        "apps/current": "v2",
        "links/tool": "../apps/current/bin/tool",
        "bin/tool": "../links/tool",
    }.items():
        (home / link).symlink_to(target)
    operator = {"HOME": str(home), "PATH": f"{home}/bin:/usr/bin:/bin"}
    assert await said(tmp_path, sandbox, operator, "tool") == ["works"]


def test_a_lab_inside_an_exposed_folder_stays_hidden(tmp_path):
    write(tmp_path, {"tools/lab/checks.sh": "", "tools/compiler": ""})
    settings = Settings(sandbox=SandboxSettings(expose=(str(tmp_path / "tools"),)))
    view = lab_view(LabFiles(root=tmp_path / "tools/lab", settings=settings), {"PATH": "/usr/bin"})
    assert view.shows(tmp_path / "tools/compiler")
    assert not view.shows(tmp_path / "tools/lab/checks.sh")


@pytest.mark.parametrize(("path", "cause"), [(".", "would show agents the lab"), ("nowhere", "does not exist")])
def test_exposing_the_lab_or_nothing_is_refused(tmp_path, path, cause):
    with pytest.raises(ConfigError, match=f"quorum.yaml: sandbox.expose: .*{cause}"):
        lab_view(LabFiles(root=tmp_path, settings=Settings(sandbox=SandboxSettings(expose=(path,)))), {})


async def test_locate_follows_links_as_the_agent_would(enclosure, tmp_path):
    (enclosure.run_dir / "beside").mkdir()
    enclosure.seal()
    work = write(enclosure.workdir, {"file": ""})
    links = {"near": "file", "over": "../beside", "out": tmp_path, "up": "../verdict.json", "loop": "loop"}
    for name, target in links.items():
        (work / name).symlink_to(target)
    assert enclosure.locate(work / "near") == work / "file"
    assert enclosure.locate(work / "over") == enclosure.run_dir / ".yard/beside"
    assert [enclosure.locate(work / name) for name in ("out", "up", "loop")] == [None] * 3
    assert enclosure.locate(tmp_path) == tmp_path


def test_the_macos_profile_denies_after_it_allows():
    view = View(readable=frozenset({Path('/opt/a "b"')}), hidden=frozenset({Path('/opt/a "b"/lab')}))
    lines = profile(Path("/opt/run"), view).splitlines()

    def place(rule):
        return next(number for number, line in enumerate(lines) if line.startswith(rule))

    assert place("(deny file-read-data file-write*)") < place(r'(allow file-read-data (subpath "/opt/a \"b\""))')
    assert place(r'(allow file-read-data (subpath "/opt/a') < place(
        r'(deny file-read-data file-write* (subpath "/opt/a'
    )
    assert place('(allow file-read-data file-write* (subpath "/opt/run"))') < place(
        '(deny file-read-data file-write* (subpath "/opt/run/verdict.json"))'
    )
