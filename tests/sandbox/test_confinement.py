"""Each wall of the sandbox by itself."""

import os

import pytest

from quorum_engine.sandbox import layout
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.sandbox.view import host_view
from tests.support.labs import write


async def inside(enclosure, script, **options):
    if not enclosure.sealed:
        enclosure.seal()
    argv = ["sh", "-c", script]
    return (await enclosure.run(argv, cwd=enclosure.workdir, env=enclosure.inherited, timeout=60, **options)).text


@pytest.mark.needs("bwrap")
@pytest.mark.parametrize("kind", ["pid", "ipc"])
async def test_it_shares_no_processes_and_no_memory_with_the_engine(enclosure, kind):
    theirs = await inside(enclosure, f"readlink /proc/self/ns/{kind}")
    assert theirs.startswith(kind) and theirs != os.readlink(f"/proc/self/ns/{kind}")


@pytest.mark.needs("bwrap")
async def test_it_has_no_capability(enclosure):
    assert (await inside(enclosure, "grep CapEff /proc/self/status")).split() == ["CapEff:", "0" * 16]


async def test_what_is_shown_cannot_be_changed(enclosure, tmp_path):
    enclosure.seal()
    shown = [write(tmp_path, {"tool": "kept "}) / "tool", enclosure.run_dir / layout.TRAJECTORY]
    shown[1].write_text("kept ")
    script = "; ".join(f"echo changed > {path}; cat {path}" for path in shown)
    assert await inside(enclosure, script, readable=shown) == "kept kept"


@pytest.mark.needs("bwrap")
async def test_what_the_agent_left_under_a_name_of_evidence_does_not_stand_for_it(enclosure):
    await inside(enclosure, f"echo forged > forged; ln -s $PWD/forged ../{layout.TRAJECTORY}; mkdir ../{layout.DIFF}")
    real = [write(enclosure.run_dir, {name: "real "}) / name for name in (layout.TRAJECTORY, layout.DIFF)]
    assert await inside(enclosure, f"cat {real[0]} {real[1]} forged", readable=real) == "real real forged"


@pytest.mark.needs("bwrap")
async def test_the_agent_leaves_files_beside_its_workdir_but_no_evidence(enclosure):
    await inside(enclosure, f"touch ../notes ../{layout.VERDICT}")
    await enclosure.close()
    assert [(enclosure.run_dir / name).exists() for name in ("notes", layout.VERDICT)] == [True, False]


def test_a_secret_is_hidden_under_the_name_of_a_link_to_its_folder_too(tmp_path):
    write(tmp_path, {"real/lab/checks.sh": "", "real/tool": ""})
    (link := tmp_path / "link").symlink_to(tmp_path / "real")
    view = host_view({"PATH": "/usr/bin"}, private=[tmp_path / "real/lab"], readable=[link])
    assert (view.shows(link / "tool"), view.shows(link / "lab/checks.sh")) == (True, False)


def test_nothing_outside_a_folder_is_read_through_it(tmp_path):
    root = write(tmp_path, {"secret": "x", "root/own/file": "mine"}) / "root"
    (root / "up").symlink_to(tmp_path)
    (root / "link").symlink_to(tmp_path / "secret")
    os.mkfifo(root / "pipe")
    names = ["own/file", "../secret", "own/../../secret", tmp_path / "secret", "up/secret", "link", "pipe", ""]
    assert [read_beneath(root, name) for name in names] == [b"mine", *[None] * 7]
