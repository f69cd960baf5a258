"""What adapters share in filling an agent's home."""

import re
import shutil
from pathlib import Path

from quorum_engine.agents.skills import json_in, skills_of
from quorum_engine.contracts.errors import RunError
from quorum_engine.contracts.run import Plugin
from quorum_engine.sandbox.beneath import replace_beneath
from quorum_engine.store.files import pretty


def write_file(home: Path, relative: str, data: bytes) -> None:
    (home / relative).parent.mkdir(parents=True, exist_ok=True)
    replace_beneath(home, relative, data)


def write_json(home: Path, relative: str, value: object) -> None:
    write_file(home, relative, pretty(value))


def installed_name(plugin: Plugin, manifest: str) -> str:
    """The name in a CLI's own manifest, else the plugin's, in characters that suit a folder."""
    return re.sub(r"[^\w-]", "-", str(json_in(plugin.path, manifest).get("name") or plugin.name), flags=re.ASCII)


def copy_plugin(source: Path, target: Path) -> None:
    """Blocks, so call it off the event loop."""
    try:
        shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    except OSError as error:
        raise RunError("setup", "setup-failed", f"the plugin could not be installed: {error}") from error


def missing_skills(plugin: Plugin, installed: Path, *, has_manifest: bool) -> str | None:
    """What the folder `installed` lacks of the plugin's skills. Without a manifest, they are all that it brings."""
    skills = skills_of(plugin)
    if not skills and not has_manifest:
        return "the plugin has no manifest for this CLI, and no skills/NAME/SKILL.md"
    missing = [skill.name for skill in skills if not (installed / skill.name / "SKILL.md").is_file()]
    return f"these skills are not installed: {', '.join(missing)}" if missing else None
