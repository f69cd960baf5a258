"""Finds the run or batch that a word on the command line means."""

import os
from pathlib import Path

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.sandbox import layout

BATCHES = "batches"
BATCH_FILE = "batch.json"
PLAN = "plan.json"
JOURNAL = "journal.jsonl"
BUNDLE_MANIFEST = "manifest.json"
BUNDLE_RUNS = "runs"


def results_root(lab: Path, given: Path | None) -> Path:
    return _unbundled((given or lab / "results").resolve())


def is_batch(folder: Path) -> bool:
    return (folder / BATCH_FILE).is_file()


def runs_root(batch_dir: Path) -> Path:
    """Where a batch's runs are."""
    return batch_dir.resolve().parent.parent


def batches(root: Path) -> list[Path]:
    """Oldest first."""
    found = [folder for folder in _children(root / BATCHES) if is_batch(folder)]
    return sorted(found, key=lambda folder: (folder.name[:-5], _birth(folder), folder.name))


def find_batch(target: str | None, root: Path) -> Path:
    """A batch by its folder, its id or the end of its id; the newest if none is named."""
    if target is None:
        if not (known := batches(root)):
            raise ConfigError(f"{root}: there is no batch here yet; start one with `quorum run-all`")
        return known[-1]
    if found := _batch_named(target, root):
        return found
    raise ConfigError(f"{target}: no such batch, as a folder or under {root / BATCHES}")


def find_target(target: str | None, root: Path) -> Path:
    """A batch's or a run's folder. With no target, the run that finished last."""
    if target is None:
        return _newest_run(root, "", f"{root}: there is no finished run here yet")
    path = Path(target)
    if path.name == layout.VERDICT and path.is_file():
        return path.resolve().parent
    for folder in (path, root / target):
        if is_batch(folder) or (folder / layout.VERDICT).is_file():
            return folder.resolve()
        if (folder / layout.PHASE).is_file():
            raise ConfigError(f"{folder}: this run has no verdict yet")
    missing = f"{target}: no batch, run or scenario of that name under {root}"
    return _batch_named(target, root) or _newest_run(root, f"{target}-", missing)


def finished_runs(root: Path) -> list[Path]:
    return sorted(folder for folder in _children(root) if (folder / layout.VERDICT).is_file())


def _unbundled(folder: Path) -> Path:
    """An exported bundle keeps its results one level down."""
    return folder / BUNDLE_RUNS if (folder / BUNDLE_MANIFEST).is_file() and (folder / BUNDLE_RUNS).is_dir() else folder


def _batch_named(target: str, root: Path) -> Path | None:
    for folder in (Path(target), root / BATCHES / target):
        if is_batch(folder):
            return folder.resolve()
    if ((other := _unbundled(Path(target))) / BATCHES).is_dir():
        return find_batch(None, other.resolve())
    matches = [folder for folder in _children(root / BATCHES) if folder.name.endswith(f"-{target}")]
    if len(matches) > 1:
        raise ConfigError(f"{target}: several batches end so: {', '.join(sorted(folder.name for folder in matches))}")
    return matches[0] if matches else None


def _newest_run(root: Path, prefix: str, missing: str) -> Path:
    finished = []
    for folder in _children(root, prefix):
        try:
            finished.append((os.stat(f"{folder}/{layout.VERDICT}").st_mtime_ns, folder))
        except OSError:
            continue
    if not finished:
        raise ConfigError(missing)
    return max(finished)[1]


def _children(folder: Path, prefix: str = "") -> list[Path]:
    try:
        return [folder / name for name in os.listdir(folder) if name.startswith(prefix)]
    except OSError:
        return []


def _birth(batch_dir: Path) -> int:
    """Orders batches that began within the same second."""
    snapshot = batch_dir / layout.CREDENTIALS
    return (snapshot if snapshot.exists() else batch_dir / BATCH_FILE).stat().st_mtime_ns
