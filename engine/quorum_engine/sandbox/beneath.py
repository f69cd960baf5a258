"""Reads and writes files in a folder that an agent controls, without following its links."""

import os
import stat
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path, PurePath

_NO_LINKS = os.O_NOFOLLOW | os.O_NONBLOCK | os.O_CLOEXEC


def open_beneath(root: Path, relative: str | PurePath) -> BufferedReader:
    """Opens a regular file. Raises OSError if it is anything else, or if any step below `root` is a link."""
    return open(_open(root, relative)[0], "rb")


def read_beneath(root: Path, relative: str | PurePath, limit: int = 16 << 20) -> bytes | None:
    """Up to `limit` bytes of the file, or None if `open_beneath` refuses it."""
    try:
        descriptor, size = _open(root, relative)
        try:
            data, wanted = b"", min(limit, size)
            while len(data) < wanted and (more := os.read(descriptor, wanted - len(data))):
                data += more
            return data
        finally:
            os.close(descriptor)
    except OSError:
        return None


def replace_beneath(root: Path, relative: str | PurePath, data: bytes) -> None:
    """Puts a private file in place of whatever has that name."""
    draft = f".{os.urandom(8).hex()}"
    with _parent(root, relative) as (folder, name):
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb") as file:
            file.write(data)
        os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)


def remove_beneath(root: Path, relative: str | PurePath) -> None:
    with suppress(OSError), _parent(root, relative) as (folder, name):
        os.unlink(name, dir_fd=folder)


def walk_beneath(root: Path, relative: str = "", skip: Container[str] = ()) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Every regular file under `root/relative`, with its path from `root`, but for links and the names in `skip`."""
    pending = [relative]
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(root / folder) as listing:
                entries = [entry for entry in listing if entry.name not in skip]
        except OSError:
            continue
        for entry in entries:
            path = f"{folder}/{entry.name}" if folder else entry.name
            if entry.is_dir(follow_symlinks=False):
                pending.append(path)
            elif entry.is_file(follow_symlinks=False):
                yield path, entry


def _open(root: Path, relative: str | PurePath) -> tuple[int, int]:
    """A descriptor, and the file's size."""
    with _parent(root, relative) as (folder, name):
        descriptor = os.open(name, os.O_RDONLY | _NO_LINKS, dir_fd=folder)
    if not stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
        os.close(descriptor)
        raise OSError(f"{relative} is not a regular file")
    return descriptor, status.st_size


@contextmanager
def _parent(root: Path, relative: str | PurePath) -> Iterator[tuple[int, str]]:
    parts = [part for part in str(relative).split("/") if part not in ("", ".")]
    if str(relative).startswith("/") or ".." in parts or not parts:
        raise OSError(f"{relative} is not inside {root}")
    folder = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for part in parts[:-1]:
            inner = os.open(part, os.O_RDONLY | os.O_DIRECTORY | _NO_LINKS, dir_fd=folder)
            os.close(folder)
            folder = inner
        yield folder, parts[-1]
    finally:
        os.close(folder)
