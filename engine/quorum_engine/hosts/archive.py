"""Folders as tar. Packing follows no link, and unpacking trusts nothing in the archive."""

import errno
import os
import shutil
import stat
import tarfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from quorum_engine.hosts.wire import Refusal
from quorum_engine.sandbox import layout

MAX_BYTES = 8 << 30
MAX_MEMBERS = 2_000_000
PIECE_BYTES = 1 << 20
_LONGEST_PATH = 2048
_MOST_HEADER_BYTES = 16 * tarfile.BLOCKSIZE
_CANNOT_BE_NAMED = (errno.EEXIST, errno.ENAMETOOLONG, errno.EILSEQ)
"""This file system is stricter than the sender's: it may ignore letter case, or want shorter names or UTF-8."""
_KINDS = {stat.S_IFREG: tarfile.REGTYPE, stat.S_IFDIR: tarfile.DIRTYPE, stat.S_IFLNK: tarfile.SYMTYPE}


class Packer:
    """Iterating gives the archive in pieces. Sockets, FIFOs and devices are passed over.

    `timeless` leaves times out, so that the same content gives the same archive. With `own`, the folder is quorum's,
    and what its owner may not read is made readable.
    """

    def __init__(
        self, root: Path, *, skip: Callable[[str], bool] = lambda _: False, timeless: bool = False, own: bool = False
    ) -> None:
        self.left_out: list[str] = []
        """What could not be read, or did not fit."""
        self._root = root
        self._skip = skip
        self._timeless = timeless
        self._own = own

    def __iter__(self) -> Iterator[bytes]:
        piece = bytearray()
        for data in self._blocks():
            piece += data
            if len(piece) >= PIECE_BYTES:
                yield bytes(piece)
                piece.clear()
        yield bytes(piece) + bytes(2 * tarfile.BLOCKSIZE)

    def _blocks(self) -> Iterator[bytes]:
        pending, room, members = [""], MAX_BYTES - PIECE_BYTES, 0
        while pending:
            for name, status in self._entries(pending.pop()):
                size = status.st_size if stat.S_ISREG(status.st_mode) else 0
                if size + _MOST_HEADER_BYTES > room or members == MAX_MEMBERS or len(name) > _LONGEST_PATH:
                    self.left_out.append(name)
                    continue
                members += 1
                for block in self._member(name, status, size):
                    room -= len(block)
                    yield block
                if stat.S_ISDIR(status.st_mode):
                    pending.append(f"{name}/")

    def _entries(self, folder: str) -> list[tuple[str, os.stat_result]]:
        """A run's evidence comes before what its agent wrote, so that it always fits."""
        try:
            with os.scandir(f"{self._root}/{folder}") as listing:
                names = sorted((f"{folder}{entry.name}", entry) for entry in listing)
            found = [(name, entry.stat(follow_symlinks=False)) for name, entry in names if not self._skip(name)]
        except OSError:
            if not folder:
                raise
            self.left_out.append(folder)
            return []
        if not folder:  # files are packed in this order, and folders in the reverse
            found.sort(key=lambda one: (one[0] in layout.EVIDENCE) == stat.S_ISDIR(one[1].st_mode))
        return [(name, status) for name, status in found if stat.S_IFMT(status.st_mode) in _KINDS]

    def _member(self, name: str, status: os.stat_result, size: int) -> Iterator[bytes]:
        path, info = f"{self._root}/{name}", tarfile.TarInfo(name)
        info.type, info.mode, info.size = _KINDS[stat.S_IFMT(status.st_mode)], status.st_mode & 0o777, size
        info.mtime = 0 if self._timeless else min(max(int(status.st_mtime), 1), 1 << 32)
        try:
            if info.issym():
                info.linkname = os.readlink(path)
            elif self._own and info.mode & (needed := 0o700 if info.isdir() else 0o400) != needed:
                os.chmod(path, info.mode | needed)
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK) if size else None
        except OSError:
            self.left_out.append(name)
            return
        try:
            yield info.tobuf(tarfile.GNU_FORMAT, "utf-8")
            while descriptor is not None and size:
                data = os.read(descriptor, min(size, PIECE_BYTES)) or bytes(min(size, PIECE_BYTES))  # it shrank
                size -= len(data)
                yield data
            yield bytes(-info.size % tarfile.BLOCKSIZE)
        finally:
            if descriptor is not None:
                os.close(descriptor)


def unpack(archive: IO[bytes], into: Path) -> int:
    """Fills the empty folder `into`, and writes nowhere else. Raises Refusal for what a Packer would not have made.

    A member is put only in a folder that an earlier member made, and links are made after all else, so no path
    leads through a link. Returns how many members this file system cannot name.
    """
    folders, links, unnamed = {"": True}, [], 0
    try:
        with tarfile.open(fileobj=archive, mode="r:", encoding="utf-8") as tar:
            for count, member in enumerate(iter(tar.next, None)):
                parent = _parent(member, folders, count)
                if member.issym():
                    links += [member] if folders[parent] else []
                else:
                    made = folders[parent] and _make(member, f"{into}/{member.name}", archive)
                    unnamed += not made
                    folders |= {member.name: made} if member.isdir() and member.name not in folders else {}
        return unnamed + sum(not _make(member, f"{into}/{member.name}", archive) for member in links)
    except (tarfile.TarError, ValueError, OverflowError, RecursionError) as error:
        raise Refusal(f"the archive is damaged: {error}") from error


def remove_tree(folder: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)


def _parent(member: tarfile.TarInfo, folders: dict[str, bool], count: int) -> str:
    parent, _, name = member.name.rpartition("/")
    if member.name.startswith("/") or name in ("", ".", "..") or parent not in folders:
        raise Refusal(f"the archive names {member.name[:200]!r}, which is not inside it")
    if member.type not in _KINDS.values() or member.issparse() or member.size < 0:
        raise Refusal(f"the archive holds {member.name[:200]!r}, which is no plain file, folder or symbolic link")
    if count >= MAX_MEMBERS:
        raise Refusal(f"the archive holds more than {MAX_MEMBERS:,} files")
    return parent


def _make(member: tarfile.TarInfo, path: str, archive: IO[bytes]) -> bool:
    try:
        if member.issym():
            os.symlink(member.linkname or ".", path)
        elif member.isdir():
            os.mkdir(path, member.mode & 0o777 | 0o700)
        else:
            _copy(member, path, archive)
    except OSError as error:
        if error.errno not in _CANNOT_BE_NAMED:
            raise
        return False
    return True


def _copy(member: tarfile.TarInfo, path: str, archive: IO[bytes]) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        archive.seek(member.offset_data)
        for done in range(0, member.size, PIECE_BYTES):
            wanted = min(PIECE_BYTES, member.size - done)
            if file.write(archive.read(wanted)) < wanted:
                raise tarfile.ReadError(f"{member.name[:200]!r} is shorter than it claims")
        file.flush()
        os.fchmod(file.fileno(), member.mode & 0o777)
        if member.mtime:
            os.utime(file.fileno(), (member.mtime, member.mtime))
