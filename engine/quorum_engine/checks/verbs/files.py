"""Verbs about files. They run in the engine, and follow only links that the agent could follow."""

import asyncio
import io
import os
import stat
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from quorum_engine.checks import baseline
from quorum_engine.checks.deadline import LARGEST_FILE, Deadline
from quorum_engine.checks.globs import Glob, has_wildcard
from quorum_engine.checks.regexes import compile_js
from quorum_engine.checks.site import Site
from quorum_engine.checks.verb import Broken, Outcome, Spoiled, Verb
from quorum_engine.sandbox.beneath import open_beneath

_ROOT = Path("/")


async def file_exists(site: Site, pattern: str) -> Outcome:
    path = site.path(pattern)
    if has_wildcard(pattern):
        found = await site.search(lambda deadline: Glob(pattern, site.enclosure.locate, deadline).first(site.cwd))
    else:
        mode = _look_at(site, path)[1]
        found = path if (stat.S_ISDIR(mode) if pattern.endswith("/") else mode) else None
    if found is None:
        return Outcome(False, f"nothing matches {pattern}")
    return Outcome(True, f"{str(found).removeprefix(f'{site.cwd}/')} exists")


async def file_contains(site: Site, name: str, source: str) -> Outcome:
    located, mode = _look_at(site, site.path(name))
    if not stat.S_ISREG(mode):
        return Outcome(False, f"{name} is not a regular file" if mode else f"{name} does not exist")
    pattern = compile_js(source)

    def scan(deadline: Deadline) -> Outcome:
        for number, line in enumerate(_lines(located, deadline), 1):
            if deadline.search(pattern, line):
                return Outcome(True, f"{name}:{number}: {line[:200]}")
        return Outcome(False, f"no line of {name} matches")

    return await site.search(scan)


async def files_exist(site: Site, root: str, *names: str) -> Outcome:
    missing = [name for name in names if not stat.S_ISREG(_look_at(site, site.path(f"{root}/{name}"))[1])]
    return Outcome(not missing, f"missing under {root}: {', '.join(missing)}" if missing else "all of them exist")


async def baseline_manifest(site: Site) -> Outcome:
    try:
        frozen = baseline.load_baseline(site.spec.scenario.path)
    except ValueError as error:
        raise Broken(f"{baseline.FILE}: {error}") from None
    root, mode = _look_at(site, site.path("."))
    if not stat.S_ISDIR(mode):
        raise Spoiled(f"{site.cwd} is not a folder")
    found = await asyncio.to_thread(lambda: list(islice(baseline.differences(frozen, root), 10)))
    return Outcome(not found, "; ".join(found) or "the files match the baseline")


def _look_at(site: Site, path: Path) -> tuple[Path, int]:
    """Where the file is and its mode, which is 0 if it is missing."""
    located = site.enclosure.locate(path)
    try:
        return (located, located.lstat().st_mode) if located else (path, 0)
    except (FileNotFoundError, NotADirectoryError):
        return path, 0


def _lines(located: Path, deadline: Deadline) -> Iterator[str]:
    """Split at LF only, so an empty line follows a final LF."""
    with open_beneath(_ROOT, str(located)[1:]) as file:
        size = os.fstat(file.fileno()).st_size
        if size > LARGEST_FILE:
            raise Spoiled(f"{located.name} is larger than {LARGEST_FILE >> 20} MiB")
        deadline.admit(size)
        content = file.read(size)
    for line in io.BytesIO(content + b"\n"):
        yield line[:-1].decode(errors="replace")


VERBS = (
    Verb("file-exists GLOB", file_exists),
    Verb("file-contains PATH RE", file_contains),
    Verb("files-exist ROOT PATH...", files_exist),
    Verb("baseline-manifest", baseline_manifest, exact=True),
)
