"""The skills of the plugin under test, for a CLI whose own manifest the plugin lacks."""

from collections.abc import Iterable
from pathlib import Path

from quorum_engine.contracts.run import Plugin
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.trace.dialect import Record
from quorum_engine.trace.records import parse_record

NO_PLUGIN = "the run has no plugin"


def skills_of(plugin: Plugin) -> list[Path]:
    return sorted(file.parent for file in plugin.path.glob("skills/*/SKILL.md"))


def link_skills(plugin: Plugin, folder: Path) -> None:
    """Puts each skill into a folder of personal skills, which the agent can still add to."""
    folder.mkdir(parents=True, exist_ok=True)
    for skill in skills_of(plugin):
        (folder / skill.name).symlink_to(skill)


def manifest_of(plugin: Plugin | None, names: Iterable[str]) -> str | None:
    """The first of a CLI's manifests that the plugin has."""
    return next((name for name in names if plugin and (plugin.path / name).is_file()), None)


def loading_problem(plugin: Plugin | None, manifest: str | None, folder: Path) -> str | None:
    """For a CLI that loads the plugin by its manifest, or else finds its skills linked into `folder`."""
    if plugin is None:
        return NO_PLUGIN
    if manifest:
        name = json_in(plugin.path, manifest).get("name")
        is_named = isinstance(name, str) and name.strip()
        return None if is_named else f"the plugin's {manifest} is not a JSON object with a name"
    skills = skills_of(plugin)
    if not skills:
        return "the plugin has no manifest for this CLI, and no skills/NAME/SKILL.md"
    lost = [skill.name for skill in skills if not leads_to(folder / skill.name, skill)]
    return f"skills are missing from {folder.name}/ in the agent's home: {', '.join(lost)}" if lost else None


def leads_to(link: Path, target: Path) -> bool:
    try:
        return link.readlink() == target
    except OSError:
        return False


def json_in(root: Path, relative: str | Path) -> Record:
    """The object in a manifest or a settings file. Empty if there is none."""
    return parse_record(read_beneath(root, relative) or b"") or {}
