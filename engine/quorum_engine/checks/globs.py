"""The globs of file-exists. Wildcards match dotfiles; there are no braces or escapes."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from quorum_engine.checks.deadline import Deadline

_SKIPPED = {".git", "node_modules"}


def has_wildcard(text: str) -> bool:
    return any(mark in text for mark in "*?[")


@dataclass
class Glob:
    pattern: str
    locate: Callable[[Path], Path | None]
    deadline: Deadline
    _denied: PermissionError | None = None

    def first(self, cwd: Path) -> Path | None:
        """Raises PermissionError if the only match might lie in a folder that cannot be searched."""
        segments = [part.replace("[^", "[!") for part in Path(self.pattern).parts]
        if segments[-1:] == ["**"]:
            segments[-1] = "*"
        found = next(filter(self._exists, self._expand(cwd, segments)), None)
        if found is None and self._denied:
            raise self._denied
        return found

    def _expand(self, base: Path, segments: list[str]) -> Iterator[Path]:
        if not segments:
            yield base
            return
        head, *rest = segments
        if not has_wildcard(head):
            yield from self._expand(base / head, rest)
        elif head != "**":
            for entry in self._list(self.locate(base)):
                if fnmatchcase(entry.name, head):
                    yield from self._expand(base / entry.name, rest)
        elif "**" in rest:
            yield from self._expand(base, rest)
            for relative in self._below(base):
                yield from self._expand(base / relative, rest)
        else:
            tail = "/".join(rest)
            for relative in self._below(base):
                if fnmatchcase(f"/{relative}", f"*/{tail}") if rest[1:] else fnmatchcase(_name(relative), tail):
                    yield base / relative

    def _below(self, base: Path) -> Iterator[str]:
        """Every entry at any depth, without following links."""
        root, pending = self.locate(base), [""]
        skipped = _SKIPPED.difference(self.pattern.split("/"))
        while root and pending:
            folder = pending.pop()
            for entry in self._list(f"{root}/{folder}"):
                if entry.name not in skipped:
                    yield folder + entry.name
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(f"{folder}{entry.name}/")

    def _list(self, folder: Path | str | None) -> Iterator[os.DirEntry[str]]:
        if folder is None:
            return
        try:
            listing = os.scandir(folder)
        except (FileNotFoundError, NotADirectoryError):
            return
        except PermissionError as error:
            self._denied = error
            return
        with listing:
            for entry in listing:
                self.deadline.left()
                yield entry

    def _exists(self, path: Path) -> bool:
        if (located := self.locate(path)) is None:
            return False
        try:
            located.lstat()
        except (FileNotFoundError, NotADirectoryError):
            return False
        return not self.pattern.endswith("/") or located.is_dir()


def _name(relative: str) -> str:
    return relative.rpartition("/")[2]
