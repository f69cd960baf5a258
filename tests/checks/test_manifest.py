import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.checks.manifest import FILE, write_manifest
from quorum_engine.checks.script import literal_checks
from quorum_engine.contracts.errors import ConfigError, RunError
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.session import MAIN, Said
from quorum_engine.trace.trace import Trace
from tests.support.bench import checks_file

pytestmark = pytest.mark.needs("bash")

POST = r"""
    # a comment
    file-exists "a\"\b"
    weight 2 file-exists 'a"\b'
    not check-transcript tool-called Read
    command-succeeds 'test $HOME'
"""


def scenario(rig, post):
    return Scenario(name="one", path=rig.folder, checks=checks_file(post=post))


def test_the_manifest_that_is_written(rig):
    assert write_manifest(scenario(rig, POST))
    assert not write_manifest(scenario(rig, POST))
    entries = [
        {"phase": "post", "check": "file-exists", "args": ['a"\\b'], "negated": False, "count": 2},
        {"phase": "post", "check": "check-transcript", "args": ["tool-called", "Read"], "negated": True, "count": 1},
        {"phase": "post", "check": "command-succeeds", "args": None, "negated": False, "count": 1},
    ]
    assert (rig.folder / FILE).read_text() == json.dumps({"schema_version": 1, "entries": entries}, indent=2) + "\n"


@pytest.mark.parametrize(
    "line", ["git-repo; git-clean", "git-repo # why", "file-exists \\\n a", "file-exists 'a", "sleep 1", "not $verb"]
)
def test_only_plain_checks_have_a_manifest(rig, line):
    with pytest.raises(ConfigError, match=r"checks\.sh:5: no manifest"):
        write_manifest(scenario(rig, line))


@pytest.mark.parametrize(
    ("post", "said"),
    [
        (POST, None),
        (POST.replace("test $HOME", "true"), None),
        (POST + "git-repo", "no entry for post: git-repo"),
        (POST.replace("weight 2", "#"), "no record of post: file-exists"),
    ],
)
async def test_records_are_held_against_the_manifest(rig, post, said):
    write_manifest(scenario(rig, POST))
    await rig.post(post, Trace([Said(MAIN, None, "hello")]))
    mismatch = rig.bench.manifest_mismatch()
    assert said in mismatch if said else mismatch is None


async def test_an_unreadable_manifest_is_a_setup_error(rig):
    (rig.folder / FILE).write_text("{")
    with pytest.raises(RunError, match=FILE):
        await rig.build().setup()


TEXT = st.text("ab $*?[]{},~#!=\\\"'`;\té", max_size=5)
WORDS = st.lists(TEXT | TEXT.map("'{}'".format) | TEXT.map('"{}"'.format) | st.just(" "), max_size=4).map("".join)


@given(st.lists(WORDS, min_size=10, max_size=30))
def test_a_line_that_is_run_without_bash_has_the_words_that_bash_gives_it(lines):
    found = {line: literal_checks(checks_file(post=f"not x {line}"), "post") for line in lines}
    plain = {line: checks[0][1:] for line, checks in found.items() if checks}
    script = "".join(f"printf '%s\\0' x {line}\necho\n" for line in plain)
    printed = subprocess.run(["bash", "-c", script], capture_output=True, text=True, cwd="/").stdout
    assert [tuple(line.split("\0")[:-1]) for line in printed.split("\n")[:-1]] == list(plain.values())
