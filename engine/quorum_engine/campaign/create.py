"""Makes a batch's folder from a draft. Everything that its runs read is copied, so later edits cannot reach them."""

import asyncio
import hashlib
import os
import shutil
from pathlib import Path

from quorum_engine.campaign import listing
from quorum_engine.campaign.draft import Draft
from quorum_engine.campaign.plugins import PluginSource, freeze
from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.plan import Plan
from quorum_engine.contracts.run import Arm, Plugin
from quorum_engine.lab.credentials import snapshot
from quorum_engine.sandbox import layout
from quorum_engine.store.files import pretty_shape, write_atomic
from quorum_engine.store.journal_file import JournalWriter
from quorum_engine.store.runs import allocate
from quorum_engine.store.targets import BATCHES, PLAN

SNAPSHOT = "snapshot"
_TEMPLATE = "template-repo"


async def create_batch(draft: Draft, earlier_usd: dict[str, dict[str, float]] | None = None) -> Path:
    """The new batch's folder. No run is queued yet."""
    batch_dir = None
    try:
        (draft.out_root / BATCHES).mkdir(parents=True, exist_ok=True)
        batch_dir = allocate(draft.out_root / BATCHES, "batch")
        arms = await _freeze_plugins(draft, batch_dir / SNAPSHOT / "plugins")
        await asyncio.to_thread(_write, draft, batch_dir, arms, earlier_usd or {})
    except BaseException as error:
        if batch_dir:
            shutil.rmtree(batch_dir, ignore_errors=True)
        if isinstance(error, OSError):
            raise ConfigError(f"cannot make a batch in {draft.out_root}: {error}") from error
        raise
    return batch_dir


async def _freeze_plugins(draft: Draft, into: Path) -> dict[str, Arm]:
    lab, arms = draft.conditions.lab, dict(draft.arms)
    private = [lab.root, *lab.private, lab.root / "results", lab.root / "suites"]
    frozen: dict[PluginSource, Plugin] = {}
    for name in arms.keys() & draft.plugins.keys():
        if (source := draft.plugins[name]) not in frozen:
            frozen[source] = await freeze(source, into / str(len(frozen)), private, draft.lab.environment)
        arms[name] = arms[name].model_copy(update={"plugin": frozen[source]})
    return arms


def _write(draft: Draft, batch_dir: Path, arms: dict[str, Arm], earlier_usd: dict[str, dict[str, float]]) -> None:
    planned = {scenario.name: scenario for scenario, _ in draft.cells}
    copies = {
        name: _copy(scenario.path, batch_dir / SNAPSHOT / "scenarios" / name) for name, scenario in planned.items()
    }
    lab = draft.conditions.lab
    if template := next((folder / _TEMPLATE for folder in lab.fixtures if (folder / _TEMPLATE).is_dir()), None):
        copy = _copy(template, batch_dir / SNAPSHOT / "fixtures" / _TEMPLATE)
        lab = lab.model_copy(update={"fixtures": (copy.parent,)})
    used = {arm.name for _, arm in draft.cells}
    plan = Plan(
        batch_dir=batch_dir,
        suite=draft.suite,
        conditions=draft.conditions.model_copy(update={"lab": lab}),
        scenarios={name: scenario.model_copy(update={"path": copies[name]}) for name, scenario in planned.items()},
        digests={name: digest(copy) for name, copy in copies.items()},
        arms={name: arm for name, arm in arms.items() if name in used},
        earlier_usd=earlier_usd,
    )
    write_atomic(batch_dir / layout.CREDENTIALS, snapshot(draft.lab.credentials))
    write_atomic(batch_dir / PLAN, pretty_shape(plan), durable=any(arm.is_paid for arm in arms.values()))
    opened = opening(draft, batch_dir.name, plan.digests)
    journal = JournalWriter(batch_dir, 0)
    journal.append(opened)
    journal.close()
    listing.write(batch_dir, BatchState(opened))


def opening(draft: Draft, batch_id: str, digests: dict[str, str]) -> j.Opened:
    scenarios = (
        j.ScenarioInfo(name=one.name, title=one.title, tags=one.tags, tier=one.tier, digest=digests.get(one.name))
        for one in draft.scenarios
    )
    arms = (
        j.ArmInfo(
            name=arm.name,
            agent=arm.agent.name,
            credential=arm.credential_name,
            plugin=arm.plugin.label if arm.plugin else None,
            mode=arm.mode,
            limiter=arm.limiter_key,
            labels=arm.credential.labels.candidate if arm.credential and arm.credential.labels else None,
        )
        for arm in draft.arms.values()
    )
    return j.Opened(
        batch_id=batch_id,
        scenarios=tuple(scenarios),
        arms=tuple(arms),
        excluded=tuple(draft.excluded),
        stop_rule=draft.suite.stop_rule,
        **draft.suite.model_dump(include={"title", "repeat", "jobs", "budget_usd", "baseline"}),
    )


def digest(scenario: Path) -> str:
    """Changes when what the scenario asks or checks changes; its solutions are no part of that."""
    total = hashlib.sha256()
    for path in sorted(scenario.rglob("*")):
        name = path.relative_to(scenario)
        if path.is_file() and name.parts[0] != "solutions":
            with path.open("rb") as file:
                total.update(bytes(name) + b"\0" + hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:16]


def _copy(source: Path, target: Path) -> Path:
    """A relative link that leaves the folder would dangle in the copy, so it is replaced by what it points at."""
    source = source.resolve()
    shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for link in [path for path in target.rglob("*") if path.is_symlink() and not os.path.isabs(path.readlink())]:
        original = (source / link.relative_to(target)).resolve()
        if original.exists() and not original.is_relative_to(source) and not source.is_relative_to(original):
            link.unlink()
            if original.is_dir():
                shutil.copytree(original, link, symlinks=True)
            else:
                shutil.copy2(original, link)
    return target
