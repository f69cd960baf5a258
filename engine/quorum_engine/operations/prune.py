"""Frees the homes and dependency trees of old runs, and keeps their evidence."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from quorum_engine.contracts.clock import iso
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.lab.lab import Lab
from quorum_engine.operations.export import copy_scrubbed, home_secrets, raw_logs
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.beneath import walk_beneath
from quorum_engine.store.files import pretty, write_atomic
from quorum_engine.store.runs import read_verdict
from quorum_engine.store.scrub import Scrubber
from quorum_engine.store.targets import finished_runs


@dataclass(frozen=True)
class Prunable:
    run_id: str
    paths: list[str]
    bytes: int


def prunable(root: Path, older_than_days: float) -> Iterator[Prunable]:
    cutoff = time.time() - older_than_days * 86_400
    for run in finished_runs(root):
        is_due = not run.is_symlink() and (run / layout.VERDICT).stat().st_mtime <= cutoff
        if is_due and (paths := sorted(_replaceable(run))):
            files = (entry for path in paths for _, entry in walk_beneath(run, path))
            yield Prunable(run.name, paths, sum(entry.stat().st_blocks * 512 for entry in files))


def prune(root: Path, found: Prunable, lab: Lab) -> None:
    """pruned.json comes first, so that a regrade never mistakes a missing dependency for the agent's failure."""
    run = root / found.run_id
    try:
        if verdict := read_verdict(run):
            scrubber = Scrubber(home_secrets(run))
            for target, name in raw_logs(run, verdict, lab).items():
                copy_scrubbed(run, name, run / target, scrubber)
        record = {"schema_version": 1, "pruned_at": iso(time.time()), "paths": found.paths}
        write_atomic(run / layout.PRUNED, pretty(record))
        for path in found.paths:
            _remove(run / path)
    except OSError as error:
        raise ConfigError(f"cannot prune {run}: {error}") from error


def _replaceable(run: Path) -> Iterator[str]:
    for folder, names, _ in os.walk(run):
        top = folder == str(run)
        real = [name for name in names if not os.path.islink(os.path.join(folder, name))]
        going = [name for name in real if name in layout.REPLACEABLE or (top and name == layout.HOME)]
        names[:] = [name for name in real if name not in (*going, ".git", *(layout.EVIDENCE if top else ()))]
        yield from (os.path.relpath(os.path.join(folder, name), run) for name in going)


def _remove(folder: Path) -> None:
    """Go's module cache, for one, is made of read-only folders."""
    folder.chmod(0o700)
    for parent, names, _ in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names):
            with suppress(OSError):
                if not os.path.islink(path):
                    os.chmod(path, 0o700)
    shutil.rmtree(folder)
