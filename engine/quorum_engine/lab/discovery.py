"""Which folders are scenarios, and which files suites. `quorum list` needs only this, so it imports no parser."""

import os
from pathlib import Path

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.lab.text_file import entries, proper_name

STORY = "story.md"
RUBRIC = "rubric_hidden.json"


def scenarios_folder(lab_root: Path, chosen: Path | None) -> Path:
    return (chosen or lab_root / "scenarios").resolve()


def suite_files(lab_root: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted((lab_root / "suites").glob("*.y*ml"))}


def scenario_names(root: Path) -> list[str]:
    """Drafts included. So is a folder whose story is misnamed, so that loading it says what to mend."""
    if not os.path.isdir(root):
        raise ConfigError(f"{root}: no such folder; name a lab with --lab, or make one with `quorum init DIR`")
    return [name for name in entries(root) if _is_scenario(os.path.join(root, name))]


def _is_scenario(folder: str) -> bool:
    if os.path.lexists(os.path.join(folder, STORY)):
        return True
    return os.path.isdir(folder) and any(proper_name(entry) in (STORY, RUBRIC) for entry in entries(Path(folder)))
