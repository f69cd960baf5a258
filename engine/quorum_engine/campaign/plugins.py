"""The plugin under test: finding it, and freezing it for a batch."""

import asyncio
import os
import shutil
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from quorum_engine.campaign.versions import git, revision
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.run import Plugin
from quorum_engine.store.runs import read_json

NONE = "none"
_MANIFESTS = (".*-plugin/plugin.json", "plugin.json", "*-extension.json", "package.json")
_SCENARIO_MARKS = ("checks.sh", "rubric_hidden.json")
_NEVER_COPIED = (".git", ".env", ".env.*", ".venv", ".worktrees")


@dataclass(frozen=True)
class PluginSource:
    plugin: Plugin
    """Its path is still the operator's folder."""
    at_revision: bool


async def find_plugin(text: str, base: Path, operator: Mapping[str, str]) -> PluginSource | None:
    """`text` is DIR, DIR@GITREF or `none`."""
    if text == NONE:
        return None
    folder, ref = base / Path(text).expanduser(), None
    if not folder.is_dir() and "@" in text:
        cuts = [index for index, letter in enumerate(text) if letter == "@"]
        cut = next((at for at in reversed(cuts) if (base / Path(text[:at]).expanduser()).is_dir()), cuts[-1])
        folder, ref = base / Path(text[:cut]).expanduser(), text[cut + 1 :]
    if not folder.is_dir():
        raise ConfigError(f"plugin {text}: {folder} is not a folder")
    folder = folder.resolve()
    commit = await revision(folder, operator, ref or "HEAD")
    if ref is not None and (not ref or commit is None):
        raise ConfigError(f"plugin {text}: {ref!r} is no commit of a git repository at {folder}")
    dirty = None if commit is None else False
    if commit and not ref:
        dirty = bool((await git(folder, "status", "--porcelain", ".", operator=operator)).text)
    if not ref and (stated := operator.get("QUORUM_SUPERPOWERS_DIRTY")):
        dirty = stated == "true"
    plugin = Plugin(
        name=_name(folder) or folder.name,
        label=f"{folder.name}@{ref}" if ref else folder.name,
        path=folder,
        revision=commit if ref else operator.get("QUORUM_SUPERPOWERS_REV") or commit,
        dirty=dirty,
    )
    return PluginSource(plugin, at_revision=bool(ref))


async def freeze(source: PluginSource, into: Path, private: Sequence[Path], operator: Mapping[str, str]) -> Plugin:
    """Copies the plugin below `into`. A lab is often kept inside its plugin, and agents must not get that part."""
    plugin = source.plugin
    copy = into / plugin.path.name
    secret = {path.relative_to(plugin.path) for path in private if plugin.path in path.parents}
    with tempfile.TemporaryDirectory(prefix="quorum-plugin-") as scratch:
        tree = await _check_out(plugin, Path(scratch), operator) if source.at_revision else plugin.path

        def left_out(folder: str, names: list[str]) -> set[str]:
            inside = Path(folder).relative_to(tree)
            answers = {name for name in names if inside / name in secret or _is_lab(Path(folder, name))}
            return shutil.ignore_patterns(*_NEVER_COPIED)(folder, names) | answers

        await asyncio.to_thread(shutil.copytree, tree, copy, symlinks=True, ignore=left_out)
    return plugin.model_copy(update={"path": copy, "name": _name(copy) or plugin.name})


def _is_lab(folder: Path) -> bool:
    """Another checkout of the plugin holds another copy of the lab."""
    scenarios = folder if folder.name == "scenarios" else folder / "scenarios"
    return os.path.isdir(scenarios) and any(any(scenarios.glob(f"*/{name}")) for name in _SCENARIO_MARKS)


async def _check_out(plugin: Plugin, scratch: Path, operator: Mapping[str, str]) -> Path:
    archive, tree = scratch / "plugin.tar", scratch / "tree"
    result = await git(plugin.path, "archive", "--output", str(archive), str(plugin.revision), operator=operator)
    if not result.ok:
        raise ConfigError(f"plugin {plugin.label}: {result.complaint}")
    try:
        with tarfile.open(archive) as files:
            files.extraction_filter = lambda member, _: member  # git made it, from the operator's own repository
            await asyncio.to_thread(files.extractall, tree)
    except tarfile.TarError as error:
        raise ConfigError(f"plugin {plugin.label}: it cannot be unpacked at that commit: {error}") from error
    return tree


def _name(folder: Path) -> str | None:
    for manifest in (path for pattern in _MANIFESTS for path in sorted(folder.glob(pattern))):
        with suppress(ConfigError, AttributeError):
            if isinstance(name := read_json(manifest).get("name"), str) and name.replace("-", "_").isidentifier():
                return name
    return None
