"""Locks that the kernel releases when their holder dies."""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.sandbox import environ
from quorum_engine.store.files import private


@contextmanager
def locked(path: Path, *, wait: bool = True, shared: bool = False) -> Iterator[None]:
    """Without `wait`, raises BlockingIOError if another process holds the lock."""
    with open(path, "ab", opener=private) as file:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        yield


def private_folder() -> Path:
    """This user's folder for sockets and locks."""
    folder = environ.socket_dir()
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise ConfigError(f"{folder} must be a folder that only you can use; remove it and try again")
    return folder
