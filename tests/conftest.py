import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from quorum_engine.sandbox import environ
from quorum_engine.sandbox.choose import SandboxUnavailable, working_sandbox
from quorum_engine.sandbox.enclosure import Enclosure
from quorum_engine.sandbox.view import NoSandbox, host_view
from tests.support.campaigns import StubLab
from tests.support.tools import TOOLS, missing

settings.register_profile("quorum", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("quorum")

AGENT_CLIS = {"claude", "codex", "gemini", "opencode", "pi", "copilot", "kimi"}


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for program in marker.args:
            found = shutil.which(program)
            if found is None:
                missing(f"{program} is not installed")
            elif program in AGENT_CLIS and not Path(found).is_relative_to(TOOLS):
                missing(f"the pinned {program} is not installed: run scripts/install-agents")
            elif program in AGENT_CLIS and os.environ.get("QUORUM_TEST_NETWORK") != "loopback":
                missing(f"{program} runs only on a loopback network: use scripts/isolated, with bubblewrap installed")


@pytest.fixture(scope="session")
def view():
    return host_view(environ.operator())


@pytest.fixture
async def sandbox(view):
    try:
        return await working_sandbox(environ.operator(), view)
    except SandboxUnavailable as error:
        missing(error.problem)


async def _enclosure(tmp_path, sandbox, view):
    run_dir = tmp_path.resolve() / "run"
    run_dir.mkdir()
    return Enclosure(run_dir, sandbox, view, environ.operator())


@pytest.fixture
async def enclosure(tmp_path, sandbox, view):
    """A run's folders in the real sandbox, not yet sealed."""
    made = await _enclosure(tmp_path, sandbox, view)
    yield made
    await made.close()


@pytest.fixture
async def open_enclosure(tmp_path, view):
    """The same with no sandbox, for tests that are not about isolation."""
    made = await _enclosure(tmp_path, NoSandbox(), view)
    yield made
    await made.close()


@pytest.fixture
def stubs(tmp_path, sandbox):
    """A lab for stub agents, on a machine whose sandbox works."""
    lab = StubLab(tmp_path.resolve())
    yield lab
    lab.close()
