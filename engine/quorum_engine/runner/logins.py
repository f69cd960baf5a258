"""Lends the operator's login files to a run.

A refresh token often works once, so a refreshed login must reach the operator, and two runs must not both hold the
old one. Runs therefore take turns with a login, unless the credential's `max_concurrency` lets them share it.
"""

import asyncio
import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import orjson

from quorum_engine.agents.adapter import Login
from quorum_engine.sandbox.beneath import read_beneath, remove_beneath, replace_beneath
from quorum_engine.store.files import write_atomic
from quorum_engine.store.locks import locked, private_folder
from quorum_engine.store.scrub import Scrubber

_MAX_BYTES = 1 << 20
_SECRET = re.compile(r"token|secret|key|^access$|^refresh$", re.IGNORECASE)
_REFRESHABLE = re.compile(r"token(?!_?(ur[il]|endpoint))|expir|refresh|^access$|^scope$", re.IGNORECASE)
_TOML_OR_TEXT_SECRET = re.compile(r"""(?:token|secret|key)\w*\s*[=:]\s*["']?([^\s"']{16,})""", re.IGNORECASE)


class Loan:
    def __init__(self, logins: Sequence[Login], home: Path, scrubber: Scrubber, *, shared: bool) -> None:
        self._logins = logins
        self._home = home
        self._scrubber = scrubber
        self._shared = shared
        self._lent: dict[Login, bytes] = {}
        self._turns = ExitStack()

    async def begin(self) -> None:
        for login in sorted(self._logins, key=lambda login: login.source):
            while login.refreshes and not self._take_turn(login):
                await asyncio.sleep(0.1)
            (self._home / login.target).parent.mkdir(parents=True, exist_ok=True)
            self._lend(login, login.source.read_bytes())

    def sync(self) -> None:
        """Passes a refresh on, in whichever direction it happened."""
        for login, lent in self._lent.items():
            copy = read_beneath(self._home, login.target, _MAX_BYTES)
            if copy is not None and copy != lent:
                self._scrubber.add(secrets_in(copy))
                if login.refreshes and write_back(login, copy, lent):
                    self._lent[login] = copy
            elif login.refreshes:
                with suppress(OSError):
                    if (source := login.source.read_bytes()) != lent:
                        self._lend(login, source)

    def end(self) -> None:
        with self._turns:
            try:
                self.sync()
            finally:
                for login in self._logins:
                    remove_beneath(self._home, login.target)
                self._lent.clear()

    def _take_turn(self, login: Login) -> bool:
        try:
            self._turns.enter_context(locked(_lock(login, "turn"), wait=False, shared=self._shared))
        except BlockingIOError:
            return False
        return True

    def _lend(self, login: Login, content: bytes) -> None:
        self._scrubber.add(secrets_in(content))
        replace_beneath(self._home, login.target, content)
        self._lent[login] = content


def reclaim(logins: Sequence[Login], home: Path, scrubber: Scrubber) -> None:
    """Ends a loan whose engine died: keeps a refresh that is newer than the operator's file, and removes the copy."""
    for login in logins:
        if (copy := read_beneath(home, login.target, _MAX_BYTES)) is not None:
            source = login.source.read_bytes()
            scrubber.add([*secrets_in(copy), *secrets_in(source)])
            if login.refreshes and (home / login.target).stat().st_mtime > login.source.stat().st_mtime:
                write_back(login, copy, source)
        remove_beneath(home, login.target)


def write_back(login: Login, refreshed: bytes, lent: bytes) -> bool:
    """Replaces the operator's login if it is still what was lent, and `refreshed` differs from it only in tokens."""
    if not is_refresh(lent, refreshed):
        return False
    with locked(_lock(login, "write")):
        if not login.source.is_file() or login.source.read_bytes() != lent:
            return False
        write_atomic(login.source.resolve(), refreshed, durable=True)
    return True


def is_refresh(before: bytes, after: bytes) -> bool:
    try:
        old, new = dict(_leaves(orjson.loads(before))), dict(_leaves(orjson.loads(after)))
    except (orjson.JSONDecodeError, RecursionError):
        return False
    changed = [path for path in old.keys() | new.keys() if old.get(path) != new.get(path)]
    return bool(changed) and all(
        path and _REFRESHABLE.search(path[-1]) and (not old.get(path) or _same_kind(old[path], new.get(path)))
        for path in changed
    )


def _same_kind(old: object, new: object) -> bool:
    return bool(new) and isinstance(new, str) == isinstance(old, str)


def _leaves(value: object, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, (*path, key))
    else:
        yield path, value


def secrets_in(content: bytes) -> list[str]:
    try:
        leaves = list(_leaves(orjson.loads(content)))
    except (orjson.JSONDecodeError, RecursionError):
        text = content.decode(errors="replace")
        return _TOML_OR_TEXT_SECRET.findall(text) or (text.split() if len(text.split()) == 1 else [])
    return [value for path, value in leaves if isinstance(value, str) and path and _SECRET.search(path[-1])]


def _lock(login: Login, purpose: str) -> Path:
    return private_folder() / f"{hashlib.sha256(bytes(login.source.resolve())).hexdigest()[:16]}.{purpose}"
