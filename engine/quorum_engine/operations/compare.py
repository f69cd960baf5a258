"""Works out which arms `quorum compare` means."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from quorum_engine.analysis.compare import compare
from quorum_engine.analysis.comparison import Comparison, some
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.sample import Group
from quorum_engine.lab.names import hint
from quorum_engine.operations.sources import Source, arms_named, load_source


def comparisons(words: Sequence[str], within: str | None, root: Path) -> list[Comparison]:
    """Two words are A and B. One is the baseline for the other arms, or the source whose arms are compared."""
    if len(words) > 2:
        raise ConfigError(f"compare takes two things, A and B, not {len(words)}")
    home = load_source(within, root) if within or not words else _newest(words, root)
    sides = [_side(word, home, root) for word in words]
    if len(sides) == 2:
        return [compare(a, b) for a, b in _pairs(*sides)]
    if home and words and home.arms(words[0]):
        return against_baseline(home.groups, words[0])
    source = sides[0] if sides else home
    assert source is not None
    return against_baseline(source.groups, source.baseline)


def against_baseline(groups: Sequence[Group], baseline: str | None) -> list[Comparison]:
    """Each other arm against the baseline. Of two arms and no baseline, the second against the first."""
    baseline = baseline or next((group.race.baseline for group in groups if group.race), None)
    if len(groups) < 2 or (baseline is None and len(groups) > 2):
        arms = some([group.name for group in groups])
        raise ConfigError(f"say what to compare, as `quorum compare A B`; the arms here are {arms}")
    a, *others = arms_named(Source("the source", list(groups)), baseline) if baseline else groups[:1]
    if others:
        raise ConfigError(f"{baseline} is several arms: {some([group.name for group in (a, *others)])}; name one")
    return [compare(a, b) for b in groups if b is not a]


def _newest(words: Sequence[str], root: Path) -> Source | None:
    """The newest batch, if a word could be one of its arms."""
    with suppress(ConfigError):
        if not all(os.path.isfile(word) for word in words):
            return load_source(None, root)
    return None


def _side(word: str, home: Source | None, root: Path) -> Source:
    if home and (arms := home.arms(word)):
        return replace(home, groups=arms)
    try:
        return load_source(word, root)
    except ConfigError as error:
        if home is None or os.path.exists(word) or set(word) & set("/:") or "no such batch" not in str(error):
            raise
        names = [group.name for group in home.groups]
        raise ConfigError(f"{word}: no batch, no file and no arm of {home.name}{hint(word, names)}") from error


def _pairs(a: Source, b: Source) -> list[tuple[Group, Group]]:
    """One arm each; or else the arms that have the same name on both sides."""
    if len(a.groups) == len(b.groups) == 1:
        pairs = [(a.groups[0], b.groups[0])]
    else:
        pairs = [(ours, theirs) for ours in a.groups for theirs in b.groups if ours.label == theirs.label]
    if not pairs:
        wide = a if len(a.groups) > 1 else b
        arms = some([group.name for group in wide.groups])
        raise ConfigError(f"{wide.name} has several arms ({arms}); name one, as SOURCE:ARM")
    return [_told_apart(ours, theirs, a.name, b.name) for ours, theirs in pairs]


def _told_apart(a: Group, b: Group, here: str, there: str) -> tuple[Group, Group]:
    if a.label != b.label or here == there:
        return a, b
    return replace(a, name=f"{here}:{a.name}"), replace(b, name=f"{there}:{b.name}")
