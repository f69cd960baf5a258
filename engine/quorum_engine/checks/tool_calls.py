"""What a tool call means: which skill it loads, which files it writes, how its arguments read as text."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from quorum_engine.checks.shell_writes import shell_writes
from quorum_engine.contracts.session import Call
from quorum_engine.sandbox import layout

_SHELLS = ("Bash", "Shell", "LocalShellCall")
_PATH_KEYS = ("file_path", "path", "TargetFile", "target_file", "filePath", "AbsolutePath", "Path", "TargetPath")
_NOT_IMPLEMENTATION = re.compile(r"/(?:\.git|node_modules|docs/superpowers)/|/\.gitignore/$|^/\.antigravitycli/")


def as_text(value: object) -> str:
    """As JavaScript's String() gives it, except that an object is its JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ",".join("" if item is None else as_text(item) for item in value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def argument(call: Call, *keys: str) -> str:
    """The first of the keys that has a value other than null or false."""
    values = map(call.arguments.get, keys)
    return next((as_text(value) for value in values if value is not None and value is not False), "")


def call_text(call: Call) -> str:
    command = call.arguments.get("command")
    return as_text(call.arguments if command is None else command)


def strings_in(value: object) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            pending += item.values() if isinstance(item, dict) else item
        elif item is not None:
            yield as_text(item)


def invokes(call: Call, skill: str) -> bool:
    """A name without a plugin prefix is that skill of any plugin."""
    bare = skill.rpartition(":")[2]
    if call.name == "Skill":
        named = argument(call, "skill")
        return named in (skill, bare) or named.rpartition(":")[2] == skill
    if call.name == "Read":
        return f"/{argument(call, 'file_path', 'path')}".endswith(f"/{bare}/SKILL.md")
    if call.name not in _SHELLS:
        return False
    mention = rf"""(?<![^\s'"/]){re.escape(bare)}/SKILL\.md(?![^\s'";|&)])"""
    return re.search(mention, argument(call, "command", "cmd")) is not None


def touches_implementation(call: Call, tool: str, run_dir: Path) -> bool:
    """Whether the call is `tool` on an implementation file, or a shell command that does the same."""
    if call.name == tool:
        paths = [_unquoted(argument(call, *_PATH_KEYS)), *strings_in(call.arguments.get("file_paths"))]
    elif call.name in _SHELLS and tool in ("Write", "Edit"):
        paths = [path for kind, path in shell_writes(argument(call, "command", "cmd")) if kind == tool]
    else:
        return False
    return any(_is_implementation(path, run_dir) for path in paths if path)


def _unquoted(path: str) -> str:
    with suppress(ValueError):
        if path.startswith('"'):
            return str(json.loads(path))
    return path


def _is_implementation(path: str, run_dir: Path) -> bool:
    """The workdir counts, and so do worktrees beside it or in a `worktrees` folder of the agent's home."""
    path = posixpath.normpath(posixpath.join(run_dir, layout.WORKDIR, path))
    if path.startswith(f"{run_dir}/"):
        top, _, inside = path.removeprefix(f"{run_dir}/").partition("/")
        inside = inside.partition("worktrees/")[2] if top == layout.HOME else inside
    else:
        inside = path.rpartition(f"/{layout.WORKDIR}")[2].partition("/")[2] if f"/{layout.WORKDIR}" in path else ""
    return bool(inside) and not _NOT_IMPLEMENTATION.search(f"/{inside}/")
