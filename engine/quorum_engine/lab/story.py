"""story.md and task.md."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.scenario import DriverName, Scope, Tier
from quorum_engine.lab.criteria import HEADING, divide
from quorum_engine.lab.durations import seconds
from quorum_engine.lab.front_matter import items, split_front_matter
from quorum_engine.lab.names import hint, nearest
from quorum_engine.lab.path_globs import matcher
from quorum_engine.lab.text_file import read_text

_TURN = re.compile(r"<!--\s*turn\s*-->", re.IGNORECASE)
_ALMOST_TURN = re.compile(r"<!-+\s*+(next |new )?turn[\s:0-9]*+-+>", re.IGNORECASE)


def read_story(path: Path) -> dict[str, Any]:
    """The fields of a Scenario that its story sets."""
    front, body = split_front_matter(path, read_text(path))
    sections = divide(body)
    if not (front.entries or sections.brief or sections.criteria_text):
        raise ConfigError(f"{path}: is empty")
    fields = {
        "title": front.text("title"),
        "draft": front.value("status", _is_draft),
        "tags": front.value("tags", items),
        "tier": front.value("quorum_tier", _one_of(*get_args(Tier))),
        "driver": front.value("quorum_driver", _one_of(*get_args(DriverName))),
        "max_seconds": front.value("quorum_max_time", seconds),
        "scope": Scope(
            max_changed_files=front.value("quorum_max_changed_files", _count),
            max_diff_lines=front.value("quorum_max_diff_lines", _count),
            allowed_paths=front.value("quorum_allowed_paths", _globs),
        ),
        **vars(sections),
    }
    return {key: value for key, value in fields.items() if value is not None}


def story_omissions(path: Path) -> list[str]:
    """What a story can run without, but `quorum check` asks for."""
    front, body = split_front_matter(path, read_text(path))
    omissions = [f"{path}: the front matter has no `{key}`" for key in ("id", "title") if not front.text(key)]
    if not divide(body).criteria_text:
        omissions.append(f"{path}: there are no criteria under a `{HEADING}` heading")
    return omissions


def _is_draft(text: str) -> bool:
    status = text.lower()
    if status != "draft" and (status.startswith("draft") or nearest(status, ["draft"])):
        raise ValueError(f"{text[:40]!r} would count as ready; did you mean draft?")
    return status == "draft"


def _one_of(*choices: str) -> Callable[[str], str]:
    def choose(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"unknown value {text[:40]!r}{hint(text, choices)}")
        return text.lower()

    return choose


def _count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise ValueError(f"{text[:40]!r} is not a whole number in plain digits")
    return int(text)


def _globs(text: str) -> tuple[str, ...]:
    globs = tuple(glob.removeprefix("./") for glob in items(text))
    if not globs or not all(globs):
        raise ValueError("lists no path; write globs such as src/**, tests/**")
    for glob in globs:
        if re.search(r"[{};\\]|^\.\./", glob):
            raise ValueError(f"{glob[:60]!r} would match nothing; list globs inside the workdir, with `/` and commas")
    if "[" in text:  # only a range can be wrong, and most stories are read without the library
        matcher(globs)
    return globs


def read_turns(path: Path) -> tuple[str, ...]:
    """The messages of task.md, each exactly as written but for the blank lines around it."""
    parts: list[tuple[int, list[str]]] = [(1, [])]
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if _TURN.fullmatch(line.strip()):
            parts.append((number, []))
        elif _ALMOST_TURN.fullmatch(line.strip()):
            raise ConfigError(f"{path}:{number}: would be sent as text; a turn ends at exactly `<!-- turn -->`")
        else:
            parts[-1][1].append(line)
    turns = [_trimmed(lines) for _, lines in parts]
    for (number, _), turn in zip(parts[1:-1], turns[1:-1], strict=True):
        if not turn:
            raise ConfigError(f"{path}:{number}: the turn after this line is empty")
    if not any(turns):
        raise ConfigError(f"{path}: is empty; write the message that the agent gets")
    return tuple(filter(None, turns))


def _trimmed(lines: list[str]) -> str:
    filled = [index for index, line in enumerate(lines) if line.strip()]
    return "\n".join(lines[filled[0] : filled[-1] + 1]) if filled else ""
