"""Joins the samples of several sources, arm by arm."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from quorum_engine.contracts.sample import Group


def pool(groups: Iterable[Group]) -> list[Group]:
    """Arms pool only if name, mode, agent, credential and plugin all agree. Those kept apart get distinct labels."""
    pooled: dict[tuple[str | None, ...], Group] = {}
    for group in groups:
        key = (group.name, group.mode, group.agent, group.credential, group.plugin)
        pooled[key] = _joined(pooled[key], group) if key in pooled else group
    labels = Counter(group.label for group in pooled.values())
    return [group if labels[group.label] == 1 else _spelt_out(group) for group in pooled.values()]


def _joined(first: Group, second: Group) -> Group:
    samples = first.samples + second.samples
    ran = {sample.scenario for sample in samples}
    return replace(
        first,
        samples=samples,
        spend=first.spend + second.spend,
        unavailable={name: why for name, why in (first.unavailable | second.unavailable).items() if name not in ran},
        tags=_united(first.tags, second.tags),
        digests=_united(first.digests, second.digests),
        race=None,
    )


def _united(first: dict[str, tuple[str, ...]], second: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    return {name: tuple(dict.fromkeys((*first.get(name, ()), *second.get(name, ())))) for name in first | second}


def _spelt_out(group: Group) -> Group:
    if group.mode == "imported":
        return replace(group, name=f"{group.name}·imported")
    parts = (group.agent, group.credential, group.plugin or "none")
    said = group.name.split("·")
    return replace(group, name="·".join([*said, *(part for part in parts if part and part not in said)]))
