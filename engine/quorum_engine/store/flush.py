"""Waits until a folder is on the disk, so that a power cut cannot leave part of it."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from quorum_engine.store.work import walk

_AT_ONCE = 16
"""A file system commits the flushes that wait together in one write."""
_CANNOT_BE_ASKED = (errno.EACCES, errno.ENOENT, errno.EINVAL)
"""It is unreadable or gone, or its file system flushes no folders."""


def flush_tree(folder: Path) -> None:
    """It blocks, and follows no link."""
    paths = [entry.root / entry.path for entry in walk(folder.parent, folder.name) if entry.is_file or entry.is_folder]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(_flush, paths))


def _flush(path: Path) -> None:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_BE_ASKED:
            raise
