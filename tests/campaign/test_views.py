import shutil

import pytest

from quorum_engine.store.views import VIEWS
from tests.support.campaigns import WORKS, StubLab, spends_a_dollar

HEAVY = {"pydantic", "textual", "aiohttp", "asyncio", "markdown_it", "pygments", "numpy"}
READINGS = (("show",), ("costs", "--with-gauntlet"), ("costs", "--json"))


@pytest.fixture
def stubs(tmp_path):
    lab = StubLab(tmp_path)
    lab.scenario("one")
    lab.scenario("two", "file-exists b.txt")
    lab.agent(f"{WORKS}; {spends_a_dollar()}", logged=True)
    lab.run_all("--sandbox", "none")
    return lab


def printed(stubs):
    return [stubs.quorum(*words, stubs.batch).stdout for words in READINGS]


def test_a_view_stands_in_only_for_the_journal_that_it_was_made_from(stubs, tmp_path):
    first = printed(stubs)
    assert "1/2 passed" in first[0] and "total $2.00" in first[1]
    shutil.copytree(stubs.batch / VIEWS, tmp_path / "old")
    stubs.quorum("rerun", "--failed")
    second = printed(stubs)
    assert "extra runs" in second[0] and "total $3.00" in second[1]
    shutil.copytree(tmp_path / "old", stubs.batch / VIEWS, dirs_exist_ok=True)
    assert printed(stubs) == second
    for view in (stubs.batch / VIEWS).iterdir():
        view.write_bytes(b"")
    assert printed(stubs) == second


def test_light_commands_load_no_heavy_library(stubs):
    for words in (("--help",), ("run", "--help"), ("list",), *((*one, stubs.batch) for one in READINGS)):
        done = stubs.quorum(*words, env={"PYTHONPROFILEIMPORTTIME": "1"})
        loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert (done.returncode, "typer" in loaded, loaded & HEAVY) == (0, True, set()), words
