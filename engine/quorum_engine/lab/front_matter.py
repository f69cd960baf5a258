"""The block at the top of story.md. It is `key: value` lines and not YAML, so `title: Fix: now` is a title."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.lab.criteria import HEADING
from quorum_engine.lab.names import hint, nearest

Value = TypeVar("Value")

SETTINGS = (
    "quorum_tier",
    "quorum_driver",
    "quorum_max_time",
    "quorum_max_changed_files",
    "quorum_max_diff_lines",
    "quorum_allowed_paths",
)
KEYS = ("id", "title", "status", "tags", *SETTINGS)
MAX_LINES = 1000

_SLIPS = {key.removeprefix("quorum_"): key for key in SETTINGS} | {"draft": "status"}
_FENCE = re.compile(r"-{3,}|\.{3}")
_FIRST_WORD = re.compile(r"[^\s:=]*")
_BLOCK_INDICATOR = re.compile(r"[|>][-+]?")
_COMMENT = re.compile(r"^#\s.*|\s#.*")
_BRACKETED = re.compile(r"\[((?:[^][]|\[[^][]*\])*+)\]")


@dataclass(frozen=True)
class FrontMatter:
    path: Path
    entries: dict[str, tuple[int, list[str]]]
    """By key: its line's number, then its value and the lines that continue it."""

    def text(self, key: str) -> str:
        return _unquoted(" ".join(self.entries[key][1]).strip()) if key in self.entries else ""

    def value(self, key: str, parse: Callable[[str], Value]) -> Value | None:
        """Without a trailing comment. `parse` refuses a value by raising ValueError."""
        if key not in self.entries:
            return None
        number, lines = self.entries[key]
        parts = (_COMMENT.sub("", line).strip().removeprefix("- ") for line in lines)
        try:
            return parse(_unquoted(", ".join(filter(None, parts))))
        except ValueError as error:
            raise ConfigError(f"{self.path}:{number}: {key}: {error}") from None


def items(text: str) -> tuple[str, ...]:
    """A comma-separated list, with or without brackets and quotes."""
    inner = bracketed[1] if (bracketed := _BRACKETED.fullmatch(text)) else text
    return tuple(filter(None, (_unquoted(item.strip()) for item in inner.split(","))))


def _unquoted(text: str) -> str:
    for quote in "\"'":
        if len(text) > 1 and text[0] == text[-1] == quote and not re.search(f"{quote}, *{quote}", text):
            text = text[1:-1]
    return text


def split_front_matter(path: Path, text: str) -> tuple[FrontMatter, list[str]]:
    """The block, which may be absent, and the lines after it."""
    lines = text.split("\n")
    start = next((index for index, line in enumerate(lines) if line.strip()), 0)
    if not _FENCE.fullmatch(lines[start].strip()):
        _refuse_stray_keys(path, lines, 0, ("status", *SETTINGS))
        return FrontMatter(path, {}), lines
    near_top = range(start + 1, min(len(lines), start + MAX_LINES))
    end = next((index for index in near_top if _FENCE.fullmatch(lines[index].rstrip())), None)
    if end is None or any(_is_prose(lines, index) for index in range(start + 1, end)):
        raise ConfigError(f"{path}:{start + 1}: the front matter is not closed; put a `---` line after its last key")
    _refuse_stray_keys(path, lines, end + 1, SETTINGS)
    return FrontMatter(path, _entries(path, lines, start + 1, end)), lines[end + 1 :]


def _is_prose(lines: list[str], index: int) -> bool:
    """A paragraph inside the block shows that its closing line is really a rule further down the story."""
    line = lines[index]
    sentence = line[:1].isalpha() and (":" not in line or len(line.partition(":")[0].split()) > 2)
    return line.startswith(HEADING) or (sentence and not lines[index - 1].strip() and not _missing_colon(line))


def _key(written: str) -> str:
    return re.sub(r"[-\s]", "_", _unquoted(written.strip()).lower())


def _entries(path: Path, lines: list[str], start: int, end: int) -> dict[str, tuple[int, list[str]]]:
    entries: dict[str, tuple[int, list[str]]] = {}
    current: list[str] = []
    for number, line in enumerate(lines[start:end], start + 1):
        written, colon, value = line.partition(":")
        key, value = _key(written), value.strip()
        if line.lstrip().startswith("#") or not line.strip():
            continue
        if colon and key in KEYS:
            current = [] if _BLOCK_INDICATOR.fullmatch(value) else [value]
            entries[key] = (number, current)
        elif line.startswith((" ", "\t", "- ")) and not (colon and nearest(key.lstrip("_"), SETTINGS)):
            current.append(line.strip())
        elif cause := _slip(key, value) if colon else _missing_colon(line):
            raise ConfigError(f"{path}:{number}: {cause}")
        else:
            current = []
    return entries


def _slip(key: str, value: str) -> str | None:
    """A key of the author's own is ignored, unless it was meant to be one of ours."""
    if key in _SLIPS or key.lstrip("_").startswith("quorum") or nearest(key, SETTINGS):
        return f"{key[:60]}: unknown key{hint(_SLIPS.get(key, key), ('status', *SETTINGS))}"
    if "draft" in value.lower() and nearest(key, ["status"], cutoff=0.7):
        return f"{key}: unknown key; did you mean status?"
    return None


def _missing_colon(line: str) -> str | None:
    word = _key(_FIRST_WORD.findall(line.strip()[:100])[0])
    return f"{word}: write it as `key: value`" if word.startswith(("quorum", "status")) else None


def _refuse_stray_keys(path: Path, lines: list[str], start: int, keys: tuple[str, ...]) -> None:
    for number, line in enumerate(lines[start:], start + 1):
        written, colon, value = line.partition(":")
        key = written.lower()
        if colon and key in keys and (key in SETTINGS or "draft" in value.lower()):
            raise ConfigError(
                f"{path}:{number}: {key}: is outside the front matter, which is between `---` lines at the very top"
            )
