"""Removes known secret values from what is stored or shown."""

import mmap
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from quorum_engine.sandbox.beneath import walk_beneath

_PLACEHOLDER = re.compile(r".{0,7}|[A-Za-z]{8,12}|not-needed|lm-studio", re.DOTALL)
"""Local servers take any word as their key. It is no secret, and replacing it would corrupt ordinary text."""
_WORD = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]|[\w+/.-]{12,}")


def secrets_among(variables: Mapping[str, str]) -> Iterator[str]:
    """The values of variables that are named like secrets, and the passwords in addresses."""
    for name, value in variables.items():
        if re.search("KEY|TOKEN|SECRET|PASSWORD", name.upper()) and not value.startswith("/"):
            yield value.strip()
        yield from re.findall(r"://[^/:@\s]*:([^/@\s]+)@", value)


class Scrubber:
    """Each secret becomes as many `*` as it has bytes, so offsets and JSON stay valid."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets: list[bytes] = []
        self.add(secrets)

    def add(self, secrets: Iterable[str]) -> None:
        known = {*self._secrets, *(secret.encode() for secret in secrets if not _PLACEHOLDER.fullmatch(secret))}
        self._secrets = sorted(known, key=len, reverse=True)

    def clean(self, data: bytes) -> bytes:
        for secret in self._secrets:
            data = data.replace(secret, b"*" * len(secret))
        return data

    def text(self, text: str) -> str:
        return self.clean(text.encode(errors="replace")).decode()

    def pieces(self, data: bytes) -> bytes:
        """For a terminal, which breaks a secret over lines: also cleans each long word that is part of one."""

        def masked(word: re.Match[bytes]) -> bytes:
            return b"*" * len(word[0]) if any(word[0] in secret for secret in self._secrets) else word[0]

        return _WORD.sub(masked, self.clean(data)) if self._secrets else data

    def split(self, data: bytes) -> tuple[bytes, bytes]:
        """For streams: the cleaned bytes that are safe to pass on, and a tail that may be the start of a secret."""
        data = self.clean(data)
        held = 0
        for secret in self._secrets:
            start = data.find(secret[:1], max(0, len(data) - len(secret)))
            while start >= 0 and not secret.startswith(data[start:]):
                start = data.find(secret[:1], start + 1)
            held = max(held, len(data) - start if start >= 0 else 0)
        return data[: len(data) - held], data[len(data) - held :]

    def tree(self, root: Path) -> None:
        """Cleans every regular file under `root` in place. No process may be using them."""
        for _, entry in walk_beneath(root) if self._secrets else ():
            with suppress(OSError, ValueError):  # an empty file cannot be mapped
                self._file(entry.path)

    def _file(self, path: str) -> None:
        mode = os.lstat(path).st_mode
        if mode & 0o600 != 0o600:
            os.chmod(path, mode | 0o600)
        try:
            with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as content:
                for secret in self._secrets:
                    at = 0
                    while (at := content.find(secret, at)) >= 0:
                        content[at : at + len(secret)] = b"*" * len(secret)
                        at += len(secret)
        finally:
            if mode & 0o600 != 0o600:
                os.chmod(path, mode)


class ScrubbedStream:
    """Cleans a stream in which a secret may be split between writes."""

    def __init__(self, scrubber: Scrubber) -> None:
        self._scrubber = scrubber
        self._held = b""

    def feed(self, data: bytes) -> bytes:
        ready, self._held = self._scrubber.split(self._held + data)
        return ready

    def finish(self) -> bytes:
        rest, self._held = self._held, b""
        return rest
