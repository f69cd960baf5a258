import asyncio
import io
import os
import socket
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.contracts.hosts import Mirror, Piece
from quorum_engine.hosts import archive, mirror
from quorum_engine.hosts.archive import Packer, unpack
from quorum_engine.hosts.transfer import disarm, receive_archive, send_archive
from quorum_engine.hosts.wire import Refusal, Wire
from tests.support.labs import write


def member(name, kind=tarfile.REGTYPE, link="", size=0, mode=0o644):
    info = tarfile.TarInfo(name)
    info.type, info.linkname, info.size, info.mode = kind, link, size, mode
    return info.tobuf(tarfile.GNU_FORMAT)


def tar(*members):
    return io.BytesIO(b"".join(members) + bytes(1024))


def packed(folder, **options):
    return io.BytesIO(b"".join(Packer(folder, **options)))


@pytest.fixture
def into(tmp_path):
    for name in ("run", "outside"):
        (tmp_path / name).mkdir()
    return tmp_path / "run"


def test_a_folder_arrives_with_its_links_modes_and_odd_names(tmp_path, into):
    odd, deep = os.fsdecode(b"\xff\n- x"), "/".join(["d" * 60] * 5)
    source = write(tmp_path / "source", {odd: "odd", f"{deep}/file": "x" * 3_000_000, "tool": "", "empty/.keep": ""})
    (source / "tool").chmod(0o4755)
    (source / "up").symlink_to("../../nowhere")
    (source / "folder-link").symlink_to("empty")
    os.link(source / odd, source / "twin")
    os.mkfifo(source / "pipe")
    unpack(packed(source), into)
    assert sorted(os.listdir(into)) == sorted(set(os.listdir(source)) - {"pipe"})
    assert ((into / "twin").read_text(), (into / deep / "file").read_text()) == ("odd", "x" * 3_000_000)
    assert (os.readlink(into / "up"), os.readlink(into / "folder-link")) == ("../../nowhere", "empty")
    assert (into / "tool").stat().st_mode & 0o7777 == 0o755


def test_a_timeless_archive_depends_on_content_alone(tmp_path):
    one, other = write(tmp_path / "one", {"a": "1", "b/c": "2"}), write(tmp_path / "other", {"b/c": "2", "a": "1"})
    os.utime(other / "a", (5, 5))
    assert packed(one, timeless=True).read() == packed(other, timeless=True).read()


def test_a_huge_file_is_left_out_and_the_evidence_is_not(tmp_path, into):
    source = write(tmp_path / "source", {"verdict.json": "{}", "coding-agent-workdir/huge": ""})
    os.truncate(source / "coding-agent-workdir/huge", 2 * archive.MAX_BYTES)
    packer = Packer(source)
    unpack(io.BytesIO(b"".join(packer)), into)
    assert (packer.left_out, (into / "verdict.json").exists()) == (["coding-agent-workdir/huge"], True)


REFUSED = {
    "absolute": lambda outside: [member(f"{outside}/x")],
    "dot-dot": lambda _: [member("../outside/x")],
    "dot-dot inside": lambda _: [member("a", tarfile.DIRTYPE), member("a/../../outside/x")],
    "file through a link": lambda outside: [member("a", tarfile.SYMTYPE, str(outside)), member("a/x")],
    "hard link": lambda _: [member("a", tarfile.LNKTYPE, "../outside/x")],
    "device": lambda _: [member("a", tarfile.CHRTYPE)],
    "fifo": lambda _: [member("a", tarfile.FIFOTYPE)],
    "sparse": lambda _: [member("a", tarfile.GNUTYPE_SPARSE)],
    "false size": lambda _: [member("a", size=1 << 50)],
    "no tar": lambda _: [b"x" * 512],
}


@pytest.mark.parametrize("kind", REFUSED)
def test_an_archive_that_no_worker_would_make_is_refused(tmp_path, into, kind):
    with pytest.raises(Refusal):
        unpack(tar(*REFUSED[kind](tmp_path / "outside")), into)
    assert not os.listdir(tmp_path / "outside")
    assert sum(path.lstat().st_size for path in into.iterdir()) < 1 << 20


NAMES = st.lists(st.sampled_from(["a", "A", "b", "..", ".", "", "outside"]), min_size=1, max_size=3).map("/".join)
KINDS = st.sampled_from([tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE])


@given(st.lists(st.tuples(NAMES, KINDS, st.sampled_from(["../outside", "../outside/x", "..", "a"])), max_size=6))
def test_no_order_of_members_writes_outside(members):
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("run", "outside"):
            Path(scratch, name).mkdir()
        with suppress(Refusal):
            unpack(tar(*(member(*one) for one in members)), Path(scratch, "run"))
        assert (sorted(os.listdir(scratch)), os.listdir(f"{scratch}/outside")) == (["outside", "run"], [])


def test_links_that_stand_for_evidence_are_removed_and_an_agents_stay(into):
    kept = ["coding-agent-workdir/link", "before-checks/files/coding-agent-workdir/link", "beside"]
    for name in [*kept, "regrades", "Session.jsonl", "raw-sessions/a/log", "before-checks/undo.json", "home"]:
        (into / name).parent.mkdir(parents=True, exist_ok=True)
        (into / name).symlink_to("../outside")
    disarm(into)
    assert sorted(str(path.relative_to(into)) for path in into.rglob("*") if path.is_symlink()) == sorted(kept)


@pytest.mark.parametrize(
    "change", [Mirror(name="../outside/x"), Mirror(name="verdict.json"), Mirror(name="x", offset=0)]
)
def test_only_the_tailed_files_are_mirrored(into, change):
    with pytest.raises(Refusal):
        mirror.apply(into, change, b"x")


async def test_an_endless_archive_is_refused_and_leaves_nothing(into, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 3 << 20)
    ends = [Wire(*await asyncio.open_connection(sock=end)) for end in socket.socketpair()]
    with ends[0] as sender, ends[1] as receiver:
        sending = asyncio.create_task(send_archive(sender, iter(lambda: bytes(1 << 20), None)))
        with pytest.raises(Refusal, match="larger than"):
            async with receive_archive(receiver, into, (Piece(), b"")):
                pass
        sending.cancel()
    assert not os.listdir(into)
