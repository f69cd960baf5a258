import re

import pytest

from quorum_engine.checks.catalog import VERBS
from quorum_engine.checks.lint import has_post_checks, lint, syntax_errors
from quorum_engine.checks.manifest import write_manifest
from quorum_engine.checks.setup_helpers import HELPERS
from quorum_engine.contracts.run import LabFiles
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.settings import Settings
from tests.support.bench import checks_file
from tests.support.tools import ROOT

pytestmark = pytest.mark.needs("bash")


@pytest.fixture
def findings(tmp_path):
    def find(pre=":", post=":", lab=None, **fields):
        scenario = Scenario(**{"name": "one", "path": tmp_path, "checks": checks_file(pre, post), **fields})
        return lint(scenario, lab or LabFiles(root=tmp_path))

    return find


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("file-exsts a", "did you mean file-exists?"),
        ("if true; then not file-exsts a; fi", "did you mean file-exists?"),
        ('x="$(git-rep)"', "did you mean git-repo?"),
        ("absent-program", "neither a verb nor a program"),
        ("tool-called Read", "did you mean check-transcript tool-called?"),
        ("check-transcript tool-caled Read", "not a transcript verb"),
        ("not grep x y", "grep is not a verb"),
        ("file-contains a", "too few arguments"),
        ("file-exists ''", "GLOB is empty"),
        ("file-contains a '('", "not a regex"),
        ("git-count tags eq 1", "not one of commits, worktrees"),
        ("git-count commits == 1", "not one of eq"),
        ("git-count commits eq three", "not a whole number"),
        ("weight -1 git-repo", "a weight is a number"),
        ("weight git-repo", "a weight is a number"),
        ("baseline-manifest x", "too many"),
        ("check-transcript tool-arg-match Bash command=x", "--eq or --matches"),
        ("check-transcript tool-arg-match Bash --matches 'command=['", "not a regex"),
        ("setup-helpers run record_head", "only in setup.sh"),
        ('command-succeeds "diff a $QUORUM_SCENARIO_DIR/expected"', "the sandbox hides"),
        ('command-succeeds "python3 $QUORUM_REPO_ROOT/verify.py"', "the sandbox hides"),
        ("command-succeeds 'node server.js &'", "ends with its command"),
    ],
)
def test_what_would_waste_a_run_is_fatal(findings, line, said):
    finding = findings(post=line)[0]
    assert (finding.file, finding.line, finding.fatal) == ("checks.sh", 5, True)
    assert said in finding.message


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("command-succeeds true", "whatever the agent does"),
        ("command-succeeds 'pytest || true'", "whatever the agent does"),
        ("not command-succeeds false", "whatever the agent does"),
        ("file-contains f '.*'", "whatever the agent does"),
        ("file-contains f 'a|'", "whatever the agent does"),
        ("git-count commits gte 0", "whatever the agent does"),
        ("not check-transcript tool-count Read lt 0; git-repo", "whatever the agent does"),
        ("check-transcript work-contains Done", "whatever the agent does"),
        ("file-exists a b", "ignores 'b'"),
        ("grep -q 'a b' c\nfile-exists c", "wrap it in command-succeeds"),
        ("file-exists a &", "background"),
        ('file-exists "$QUORUM_WORKDIR/a"', "relative path"),
        ("not file-exists a; git-clean; check-transcript tool-count Edit lte 2", "idle agent"),
    ],
)
def test_what_would_mislead_is_reported(findings, line, said):
    (finding,) = findings(post=line, driver="script")
    assert (finding.line, finding.fatal) == (5, False)
    assert said in finding.message


@pytest.mark.parametrize(
    "post",
    [
        ":",
        "not file-exists a\ncheck-transcript skill-not-called x",
        "sleep 1000",
        "kill -9 $$",
        'for f in a b; do file-contains "$f" "$re"; done',
        "both() { file-exists $1; }\nboth a",
        "git-count $args\nweight $n $verb",
        "file-contains f .\ngit-count commits gte 1\ngit-count commits ne 3",
        "command-succeeds 'test -f a\n  file-exsts'",
        "cat <<END\nfile-exsts\nEND",
        "if command -v absent-program; then absent-program; fi",
        "if [[ -f a ]]\nthen\n./run\nfi",
    ],
)
def test_sound_scripts_have_no_finding(findings, post):
    assert findings(post=post) == []


def test_the_layout_of_the_file(findings):
    def summary(**fields):
        return [(finding.line, finding.fatal) for finding in findings(**fields)]

    assert summary(pre="check-transcript investigated") == [(2, True)]
    assert summary(checks="look() { check-transcript investigated; }\n" + checks_file("look")) == [(1, True)]
    assert summary(checks="pre() {\n:\n}\n") == [(None, True)]
    assert summary(checks="function post { git-repo; }\n") == [(None, False)]
    assert summary(checks="x=1\n" + checks_file()) == [(1, False)]
    assert summary(driver="script") == [(None, False)]


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        (":", False),
        ("echo git-repo", False),
        ("f() { :; }; f", False),
        ("git-repo", True),
        ("f() { git-repo; }; f", True),
    ],
)
def test_has_post_checks(tmp_path, post, expected):
    assert has_post_checks(Scenario(name="one", path=tmp_path, checks=checks_file("git-repo", post))) == expected


def test_setup_helpers_must_exist(findings, tmp_path):
    setup = "set -e\nsetup-helpers run create_base_repo mine # a comment\ncat <<END\nsetup-helpers run x\nEND\n"
    assert [(finding.file, finding.line, finding.fatal) for finding in findings(setup=setup)] == [("setup.sh", 2, True)]
    assert findings(setup=setup, lab=LabFiles(root=tmp_path, settings=Settings(setup_helper_command=("x",)))) == []
    (tmp_path / "mine").touch()
    assert findings(setup=setup, lab=LabFiles(root=tmp_path, setup_helpers=tmp_path)) == []
    assert "fixtures/" in findings(setup="setup-helpers run init_repo_from_fixtures")[0].message
    assert "needs bash" in findings(setup="#!/bin/sh\nsetup-helpers run record_head")[0].message
    (tmp_path / "setup.sh").touch(0o644)
    assert [finding.fatal for finding in findings(setup="")] == [False]


def test_manifests(findings, tmp_path):
    write_manifest(Scenario(name="one", path=tmp_path, checks=checks_file(post="git-repo")))
    assert findings(post="git-repo") == []
    assert [(finding.fatal, "stale" in finding.message) for finding in findings(post="git-clean")] == [(True, True)]
    assert [(finding.fatal, finding.line) for finding in findings(post="git-repo; true")] == [(False, 5)]
    (tmp_path / "checks-manifest.json").write_text('{"schema_version": 2}')
    (tmp_path / "baseline-manifest.json").write_text("[]")
    assert [(finding.file, finding.fatal) for finding in findings()] == [
        ("checks-manifest.json", True),
        ("baseline-manifest.json", False),
    ]


async def test_syntax_errors_are_found_without_running_anything(tmp_path):
    scripts = {
        "plain": {"checks": checks_file(post="git-repo")},
        "runs": {"checks": f"touch {tmp_path}/ran\ncase a in @(a|b)) ;; esac", "setup": "#!/usr/bin/python3\nif x:"},
        "closed": {"checks": checks_file(post="git-repo\nfi")},
        "open": {"checks": checks_file(), "setup": "true\necho 'open\n"},
    }
    errors = await syntax_errors(Scenario(name=name, path=tmp_path, **texts) for name, texts in scripts.items())
    assert {name: (error.file, error.line, error.fatal) for name, error in errors.items()} == {
        "closed": ("checks.sh", 6, True),
        "open": ("setup.sh", 2, True),
    }
    assert not (tmp_path / "ran").exists()


def test_the_manual_lists_every_verb_and_helper():
    rows = set(re.findall(r"(?m)^\| `(.+?)` \|", (ROOT / "docs/checks.md").read_text().replace("\\|", "|")))
    assert {verb.usage for verb in VERBS.values()} | set(HELPERS) <= rows
