"""Reads a scenario's folder."""

import os
import re
from pathlib import Path
from typing import Any

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.solution import Solution
from quorum_engine.lab.discovery import RUBRIC, STORY
from quorum_engine.lab.rubric import read_rubric
from quorum_engine.lab.story import read_story, read_turns
from quorum_engine.lab.text_file import entries, find, proper_name, read_text
from quorum_engine.lab.yaml_file import load_yaml

DIRECTIVE_LINES = 21

_DIRECTIVE = re.compile(r"\s*#\s*(coding[-_]agents?|os)\s*:(.*)", re.IGNORECASE)


def load_scenario(folder: Path) -> Scenario:
    folder = Path(os.path.abspath(folder))
    present = entries(folder)
    story, rubric, checks, task, setup, solutions = (
        find(folder, name, present) for name in (STORY, RUBRIC, "checks.sh", "task.md", "setup.sh", "solutions")
    )
    if not story and not rubric:
        raise ConfigError(f"{folder}: is not a scenario: it has neither {STORY} nor {RUBRIC}")
    fields = _graded_by(folder, checks, rubric)
    if story:
        told = read_story(story)
        fields |= told | {"tags": (*told.get("tags", ()), *fields.get("tags", ()))}
    turns = read_turns(task) if task else ()
    if not turns and fields.get("driver") == "script":
        raise ConfigError(f"{folder / 'task.md'}: is missing; it holds the messages that the script driver sends")
    return Scenario(
        name=folder.name,
        path=folder.resolve(),
        turns=turns,
        setup=read_text(setup) if setup else None,
        solutions=_solutions(solutions, len(turns)) if solutions else {},
        **fields,
    )


def _graded_by(folder: Path, checks: Path | None, rubric: Path | None) -> dict[str, Any]:
    if checks and rubric:
        raise ConfigError(f"{folder}: has both checks.sh and {RUBRIC}; keep the one that should grade it")
    if rubric:
        return {"driver": "script", **read_rubric(rubric)}
    if not checks:
        raise ConfigError(f"{folder / 'checks.sh'}: is missing; it defines pre() and post()")
    text = read_text(checks)
    return {"checks": text, **_directives(text)}


def _directives(checks: str) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for line in checks.split("\n", DIRECTIVE_LINES)[:DIRECTIVE_LINES]:
        if (match := _DIRECTIVE.fullmatch(line)) and match[2].strip():
            key, listed = ("oses", match[2].lower()) if match[1].lower() == "os" else ("coding_agents", match[2])
            found.setdefault(key, tuple(filter(None, map(str.strip, listed.split(",")))))
    return found


def late_directives(checks: str) -> list[int]:
    """The lines that look like directives but come too late to be any."""
    lines = enumerate(checks.split("\n"), 1)
    return [number for number, line in lines if number > DIRECTIVE_LINES and _DIRECTIVE.fullmatch(line)]


def _solutions(folder: Path, turns: int) -> dict[str, Solution]:
    present = entries(folder)
    names = {proper_name(entry) for entry in present if not entry.startswith(".")}
    paths = (find(folder, name, present) for name in sorted(names) if name.endswith(".yaml"))
    return {path.stem: _solution(path, turns) for path in paths if path}


def _solution(path: Path, turns: int) -> Solution:
    solution = load_yaml(path, Solution)
    if turns and len(solution.turns) != turns:
        raise ConfigError(f"{path}: steps: needs one `reply` per turn of task.md: {turns}, not {len(solution.turns)}")
    return solution
