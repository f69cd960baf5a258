import os
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quorum_engine.runner.changes import MAX_TEXT_BYTES, Baseline
from tests.support.labs import write


def changed(folder, before, after):
    baseline = Baseline(write(folder, before))
    write(folder, after)
    return {file.path: (file.status, file.added, file.removed) for file in baseline.compare()[0].files}


def test_a_rewrite_of_the_same_size_in_the_same_instant_is_seen(tmp_path):
    assert changed(tmp_path, {"a": "1\n", "b": "2\n"}, {"a": "3\n", "b": "2\n"}) == {"a": ("modified", 1, 1)}


def test_only_the_ignore_rules_of_the_baseline_count(tmp_path):
    before = {".gitignore": "*.log\nbuild/\n", "src/.gitignore": "!keep.log\n"}
    after = dict.fromkeys(["a.log", "build/x", "src/keep.log", "sly/x", "__pycache__/x.pyc", ".git/index"], "x\n")
    assert changed(tmp_path, before, after | {"sly/.gitignore": "*\n"}).keys() == {
        "src/keep.log",
        "sly/x",
        "sly/.gitignore",
    }


def test_a_worktree_of_the_repository_is_one_entry_and_any_other_git_hides_nothing(tmp_path):
    worktree = {"w/.git": f"gitdir: {tmp_path}/.git/worktrees/w\n", ".git/worktrees/w/gitdir": f"{tmp_path}/w/.git\n"}
    others = {"app/.git/HEAD": "", "vendor/.git": worktree["w/.git"]}
    files = dict.fromkeys(["w/a", "app/a", "vendor/a"], "1\n")
    assert changed(tmp_path, {}, worktree | others | files).keys() == {"w", "app/a", "vendor/a"}


def test_a_malformed_ignore_pattern_matches_nothing(tmp_path):
    assert changed(tmp_path, {".gitignore": "[z-a]\n!\n*.log\n"}, {"a": "", "a.log": ""}).keys() == {"a"}


def test_a_very_long_change_is_counted_without_the_quadratic_search(tmp_path):
    before, after = ("".join(f"{n * (-1) ** (n * flip)}\n" for n in range(250_000)) for flip in (0, 1))
    assert changed(tmp_path, {"a": before}, {"a": after}) == {"a": ("modified", 125_000, 125_000)}


def test_links_and_pipes_are_never_opened(tmp_path):
    work = write(tmp_path / "work", {"a": "1\n"})
    baseline = Baseline(work)
    (work / "link").symlink_to(write(tmp_path, {"secret": "hidden\n"}) / "secret")
    (work / "folder").symlink_to(tmp_path)
    os.mkfifo(work / "pipe")
    changes, patch = baseline.compare()
    assert [file.path for file in changes.files] == ["folder", "link", "pipe"]
    assert b"hidden" not in patch


def test_a_huge_text_file_counts_its_lines_and_a_binary_one_has_none(tmp_path):
    lines = MAX_TEXT_BYTES // 2 + 1
    found = changed(tmp_path, {}, {"big": b"x\n" * lines, "image": b"\0\n\n"})
    assert found == {"big": ("added", lines, 0), "image": ("added", 0, 0)}


texts = st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- c\r\n", "+d"]), max_size=14).map("".join)
trees = st.dictionaries(st.sampled_from(["one", "two words", "dir/é", 'quo"te']), texts)


@pytest.mark.needs("git")
@settings(max_examples=40)
@given(trees, trees)
def test_git_applies_the_patch(tmp_path_factory, before, after):
    work, copy = (write(tmp_path_factory.mktemp("tree"), before) for _ in range(2))
    baseline = Baseline(work)
    shutil.rmtree(work)
    work.mkdir()
    write(work, after)
    changes, patch = baseline.compare()
    assert {file.path for file in changes.files} == {name for name, _ in before.items() ^ after.items()}
    subprocess.run(["git", "apply", "--allow-empty", "--whitespace=nowarn"], input=patch, cwd=copy, check=True)
    result = {str(path.relative_to(copy)): path.read_bytes().decode() for path in copy.rglob("*") if path.is_file()}
    assert result == after
