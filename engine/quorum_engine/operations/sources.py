"""Finds the samples that a word on the command line means: a batch, saved results or a runs file, or one arm of it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from quorum_engine.analysis.gates import is_named
from quorum_engine.analysis.outcome import judge_of
from quorum_engine.analysis.pooling import pool
from quorum_engine.campaign.history import load_state
from quorum_engine.campaign.listing import RESULTS
from quorum_engine.campaign.samples import groups_of
from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.sample import Group
from quorum_engine.lab.names import hint
from quorum_engine.operations.imported_runs import imported_groups
from quorum_engine.operations.runs_file import read_results_file
from quorum_engine.operations.saved_results import KEY, read_saved
from quorum_engine.store.runs import read_verdict
from quorum_engine.store.targets import BATCH_FILE, JOURNAL, batches, find_batch, is_batch, runs_root

TASK_RUNS = "runs.jsonl"


@dataclass(frozen=True)
class Source:
    name: str
    groups: list[Group]
    folders: dict[str, Path] = field(default_factory=dict)
    """By run id: where the run would be, if it is still there."""
    batch_dir: Path | None = None
    """If it is one batch."""
    baseline: str | None = None
    """The arm that its suite compares the others with."""

    def arms(self, name: str) -> list[Group]:
        """The arm with that name, else the arms of that agent."""
        exact = [group for group in self.groups if name in (group.name, group.label)]
        return exact or [group for group in self.groups if is_named(group, [name])]


def load_source(word: str | None, root: Path) -> Source:
    """With no word, the newest batch under `root`. `SOURCE:ARM` is one arm, and `:ARM` one of the newest batch."""
    if word is None or ":" not in word or os.path.exists(word):
        return _whole(word, root)
    splits = [(word[:at], word[at + 1 :]) for at, letter in enumerate(word) if letter == ":"]
    place, arm = next((split for split in reversed(splits) if os.path.exists(split[0])), splits[0])
    source = _whole(place or None, root)
    return replace(source, groups=arms_named(source, arm))


def load_sources(words: Sequence[str], root: Path) -> Source:
    """Pooled arm by arm. With no words, the newest batch."""
    sources = [load_source(word, root) for word in words] or [load_source(None, root)]
    if len(sources) == 1:
        return sources[0]
    _refuse_overlap(sources)
    folders = {run_id: folder for source in sources for run_id, folder in source.folders.items()}
    return Source(f"{len(sources)} sources", pool(group for source in sources for group in source.groups), folders)


def source_of(state: BatchState, batch_dir: Path) -> Source:
    groups = groups_of(state)
    _recall_judges(groups, state, runs_root(batch_dir))
    return Source(state.id, groups, _folders(groups, runs_root(batch_dir)), batch_dir, state.opened.baseline)


def every_batch(root: Path) -> list[str]:
    return [str(folder) for folder in batches(root) or [find_batch(None, root)]]


def arms_named(source: Source, name: str) -> list[Group]:
    if groups := source.arms(name):
        return groups
    raise ConfigError(f"{source.name} has no arm {name!r}{hint(name, [group.name for group in source.groups])}")


def _whole(word: str | None, root: Path) -> Source:
    if word == "":
        raise ConfigError("an empty name is no batch and no file")
    path = Path(word or "")
    if word and os.path.isfile(path / TASK_RUNS):
        return _of_file(path / TASK_RUNS, root)
    if word and os.path.exists(path) and not path.is_dir():
        of_batch = path.name in (BATCH_FILE, RESULTS, JOURNAL) and is_batch(path.parent)
        return _of_batch(path.parent.resolve()) if of_batch else _of_file(path, root)
    if path.suffix.casefold() in (".json", ".jsonl") and not os.path.exists(path):
        raise ConfigError(f"{word}: no such file")
    return _of_batch(find_batch(word, root))


def _of_batch(batch_dir: Path) -> Source:
    return source_of(load_state(batch_dir), batch_dir)


def _of_file(path: Path, root: Path) -> Source:
    file = read_results_file(path)
    if isinstance(file.document, dict) and KEY in file.document:
        groups = read_saved(path, file.document)
        return Source(str(path), groups, _folders(groups, root))
    if isinstance(file.document, dict) and file.document.keys() & {"results", "groups", "leaderboard"}:
        raise ConfigError(f"{path}: has no `{KEY}`; save the whole output of `quorum show BATCH --json`")
    return Source(str(path), imported_groups(file))


def _recall_judges(groups: Sequence[Group], state: BatchState, root: Path) -> None:
    """A journal of version 0.1.0 names no judge, but its runs' verdicts do."""
    for sample in (sample for group in groups if group.mode == "live" for sample in group.samples):
        if sample.is_graded and sample.run_id and not sample.judge and state.runs[sample.run_id].spending.qa_tokens:
            with suppress(ConfigError):
                verdict = read_verdict(root / sample.run_id)
                sample.judge = judge_of(verdict) if verdict else None


def _folders(groups: Sequence[Group], root: Path) -> dict[str, Path]:
    named = (sample.run_id for group in groups if group.mode != "imported" for sample in group.samples)
    return {run_id: root / run_id for run_id in named if run_id and "/" not in run_id and run_id.strip(".")}


def _refuse_overlap(sources: Sequence[Source]) -> None:
    """A run that counts twice makes every interval too narrow."""
    owners: dict[tuple[str, str], Source] = {}
    for source in sources:
        for group in source.groups:
            runs = (sample.run_id for sample in group.samples if sample.run_id in source.folders)
            for mark in (os.path.realpath(source.name), *filter(None, runs)):
                if (owner := owners.setdefault((group.label, mark), source)) is not source:
                    raise ConfigError(f"{source.name} holds the same runs as {owner.name}; name them once")
